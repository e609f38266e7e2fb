package viewer

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/timeline"
)

// wanderingStacks returns stacks of 20 to 60 frames, each of which shares most of its callers with the one before.
func wanderingStacks(p *profile.Profile, random *rand.Rand, count int) []profile.StackID {
	stacks := make([]profile.StackID, count)
	path := []profile.StackID{0}
	for i := range stacks {
		returns := 1 + int(random.ExpFloat64()*5)
		path = path[:max(1, len(path)-returns)]
		depth := 20 + random.IntN(40)
		for len(path) <= 20 || len(path) < depth && random.IntN(6) > 0 {
			frame := profile.FrameID(random.IntN(len(p.Frames)))
			path = append(path, p.Stacks.Push(path[len(path)-1], frame))
		}
		stacks[i] = path[len(path)-1]
	}
	return stacks
}

// varied has 8 threads that are each sampled every millisecond, and a distinct stack for every 100 samples.
func varied(samples int) *profile.Profile {
	const functions, threads = 20_000, 8
	p := &profile.Profile{Events: []profile.Event{{Name: "cpu-clock", Unit: profile.Nanoseconds}}}
	for id := range profile.FunctionID(functions) {
		p.Functions = append(p.Functions, profile.Function{Name: fmt.Sprint("function", id), Module: profile.NoModule})
		p.Frames = append(p.Frames, profile.Frame{Module: profile.NoModule, Lines: []profile.Line{{Function: id}}})
	}
	random := rand.New(rand.NewPCG(1, 2))
	stacks := wanderingStacks(p, random, samples/100+1)
	var stackOf [threads]int
	for thread := range int32(threads) {
		p.Threads = append(p.Threads, profile.Thread{PID: 1, TID: thread + 1, Name: "worker"})
		stackOf[thread] = random.IntN(len(stacks))
	}
	p.Samples = make([]profile.Sample, samples)
	for i := range p.Samples {
		thread := i % threads
		move := random.IntN(4) - 1
		stackOf[thread] = (stackOf[thread] + move + len(stacks)) % len(stacks)
		p.Samples[i] = profile.Sample{
			Time:   int64(i) * 1e6 / threads,
			Weight: 1e6,
			Thread: profile.ThreadID(thread),
			Stack:  stacks[stackOf[thread]],
		}
	}
	return p
}

func BenchmarkTenMillionSamples(b *testing.B) {
	p := varied(10_000_000)
	var v *shownProfile
	ask := func(question, parameters string) {
		_ = json.NewEncoder(io.Discard).Encode(answerTo(v, question, parameters+"&width=1400&bottom=56"))
	}
	b.Run("first picture", func(b *testing.B) {
		for b.Loop() {
			v = newShownProfile(p, "", Options{})
			ask("overview", "")
			ask("activity", "threads=0.1.2.3.4.5.6.7")
			ask("flame", "")
		}
		v.byEvent[0].lineWeights()
		var memory runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&memory)
		b.ReportMetric(float64(memory.HeapAlloc)/1e7, "B/sample")
	})
	round := 0 // goes into each question, so that no answer is a remembered one
	// Just under half of the time is the selection that reads the most samples.
	for _, c := range []struct{ name, question, parameters string }{
		{"zoom", "chart", "item=1&from=%d&to=9e11"},
		{"time of a call", "call", "item=1&node=1&from=%d"},
		{"activity", "activity", "families=0&threads=0.1.2.3.4.5.6.7&from=%d&to=125e10"},
		{"selection", "flame", "from=%d&to=6e11"},
		{"thread", "flame", "from=%d&threads=1"},
		{"search", "flame", "search=function%d"},
		{"bottom-up", "flame", "tab=bottomup&round=%d"},
		{"call tree", "tree", "from=%d&to=6e11"},
		{"call tree bottom-up", "tree", "tab=bottomup&from=%d&to=6e11"},
		{"call tree search", "tree", "tab=bottomup&search=function%d"},
		{"call tree scroll", "tree", "tab=bottomup&round=%d"},
		{"hottest path", "hottest", "tab=bottomup&round=%d"},
		{"functions", "functions", "from=%d&to=6e11"},
		{"instructions", "instructions", "from=%d&to=6e11&function=" + fmt.Sprint(hashToID("function1"))},
		{"function", "function", "from=%d&to=6e11&function=" + fmt.Sprint(hashToID("function1"))},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				round++
				ask(c.question, fmt.Sprintf(c.parameters, round))
			}
		})
	}
	b.Run("timelines", func(b *testing.B) {
		for b.Loop() {
			tracks := timeline.Tracks(p, 0)
			_ = workers.Each(len(tracks), func(i int) error {
				timeline.Slices(p, v.tree, tracks[i].Samples, 1e6, func(timeline.Slice) {})
				return nil
			})
		}
	})
}
