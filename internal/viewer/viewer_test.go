package viewer

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"runtime"
	"strings"
	"testing"

	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/timeline"
)

// The page is tested in a browser, in e2e.

// varied has 8 threads that wander through about half a million stacks of 20 to 60 frames.
func varied(samples int) *profile.Profile {
	const functions, threads = 20_000, 8
	p, random := &profile.Profile{Events: []profile.Event{{Name: "cpu-clock", Unit: "nanoseconds"}}}, rand.New(rand.NewPCG(1, 2))
	for id := range profile.FunctionID(functions) {
		p.Functions = append(p.Functions, profile.Function{Name: fmt.Sprint("function", id), Module: profile.NoModule})
		p.Frames = append(p.Frames, profile.Frame{Module: profile.NoModule, Lines: []profile.Line{{Function: id}}})
	}
	stacks, path := make([]profile.StackID, samples/100+1), []profile.StackID{0}
	for i := range stacks {
		path = path[:max(1, len(path)-1-int(random.ExpFloat64()*5))]
		for depth := 20 + random.IntN(40); len(path) <= 20 || len(path) < depth && random.IntN(6) > 0; {
			path = append(path, p.Stacks.Push(path[len(path)-1], profile.FrameID(random.IntN(functions))))
		}
		stacks[i] = path[len(path)-1]
	}
	var at [threads]int
	for tid := range int32(threads) {
		p.Threads, at[tid] = append(p.Threads, profile.Thread{PID: 1, TID: tid + 1, Name: "worker"}), random.IntN(len(stacks))
	}
	p.Samples = make([]profile.Sample, samples)
	for i := range p.Samples {
		at[i%threads] = (at[i%threads] + random.IntN(4) - 1 + len(stacks)) % len(stacks)
		p.Samples[i] = profile.Sample{Time: int64(i) * 1e6 / threads, Weight: 1e6, Thread: profile.ThreadID(i % threads), Stack: stacks[at[i%threads]]}
	}
	return p
}

func TestOnlyThePrintedAddressIsServed(t *testing.T) {
	s, err := Listen(t.Context(), 0, "test")
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	expect := func(address, host, want string) {
		t.Helper()
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
		request.Host = host
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		if body, _ := io.ReadAll(response.Body); !strings.Contains(response.Status+string(body), want) {
			t.Errorf("%s: %s: %.200s", address, response.Status, body)
		}
	}
	expect(s.URL, "", "<title>")
	expect(s.URL+"api/progress", "", `"stage":"reading"`)
	expect(s.URL, "rebound.example:80", "403")
	expect(s.URL[:len(s.URL)-2]+"/api/flame", "", "403")
	s.Show(varied(8000), Options{})
	expect(s.URL+"api/flame?threads=0.1&from=0&to=100000000", "", `"total":200000000,`)
	for question := range questions {
		expect(s.URL+"api/"+question+"?event=9&threads=99.-1.0&processes=99.0&path=9999999&item=1e9&width=NaN&from=1e30&to=-1e30", "", "200 OK")
	}
}

func answerTo(v *shown, question, parameters string) any {
	values, _ := url.ParseQuery(parameters)
	return questions[question](v, v.parse(values))
}

// steps has two threads of one process. Each millisecond the first is in main, at line 1 and 2 by turns, and the second in
// its callee. Then a thread of another process sleeps in the callee, from the start until 10 ms after the others' last sample.
func steps(milliseconds int64) *shown {
	p := &profile.Profile{
		Events:    []profile.Event{{Name: "wall-clock", Unit: "nanoseconds"}},
		Threads:   []profile.Thread{{PID: 1, TID: 1}, {PID: 1, TID: 2}, {PID: 3, TID: 3}},
		Functions: []profile.Function{{Name: "main", Module: profile.NoModule}, {Name: "callee", Module: profile.NoModule}},
	}
	for _, line := range []profile.Line{{Line: 1}, {Line: 2}, {Function: 1}} {
		p.Frames = append(p.Frames, profile.Frame{Module: profile.NoModule, Lines: []profile.Line{line}})
	}
	inMain := []profile.StackID{p.Stacks.Push(0, 0), p.Stacks.Push(0, 1)}
	inCallee := p.Stacks.Push(inMain[0], 2)
	for i := range milliseconds {
		p.Samples = append(p.Samples, profile.Sample{Time: i * 1e6, Weight: 1e6, Stack: inMain[i%2]}, profile.Sample{Time: i * 1e6, Weight: 1e6, Thread: 1, Stack: inCallee})
	}
	p.Samples = append(p.Samples, profile.Sample{Weight: uint64(milliseconds+9) * 1e6, Thread: 2, Stack: inCallee, Flags: profile.Asleep})
	return newShown(p, "", Options{})
}

func TestSelectionsAcrossBlocks(t *testing.T) {
	const length, edge = 2 * blockSize, blockSize / 2 // in milliseconds
	v := steps(length)
	for _, c := range []struct {
		from, to     int64
		threads      string
		main, callee int64 // their self times
	}{
		{0, length + 10, "", length, 2*length + 9},
		{3, length - 2, "", length - 5, 2 * (length - 5)},
		{-5, length + 2, "", length, 2*length + 2},
		{edge - 1, edge, "", 1, 2},
		{edge, edge + 1, "", 1, 2},
		{edge - 3, 3*edge + 3, "0.2", 2*edge + 6, 2*edge + 6},
		{length + 1, length + 100, "", 0, 8},
	} {
		boxes := answerTo(v, "flame", fmt.Sprintf("from=%de6&to=%de6&threads=%s", c.from, c.to, c.threads)).(*picture).Boxes
		if got, want := fmt.Sprint(boxes), fmt.Sprintf("[[0 %d 0 0 0] [0 %d 1 1 0]]", (c.main+c.callee)*1e6, c.callee*1e6); got != want {
			t.Errorf("%+v: got %s, want %s", c, got, want)
		}
	}
}

func TestActivityAddsUpProcessesAndLeavesOutSleeps(t *testing.T) {
	got := fmt.Sprint(answerTo(steps(5), "activity", "from=-2e6&to=8e6&width=5&processes=1&threads=0.2"))
	if want := "[[0 4 4 2 0] [0 2 2 1 0] [0 0 0 0 0]]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestOnlyTheWantedRowsAreSent(t *testing.T) {
	for parameters, name := range map[string]string{"bottom=1": "main", "top=1": "callee"} {
		p := answerTo(steps(5), "chart", "item=1&to=5e6&"+parameters).(*picture)
		if len(p.Boxes) != 1 || len(p.Labels) != 1 || p.Labels[0][0] != name || p.Rows != 2 {
			t.Errorf("%s: got %+v, want only %s, of 2 rows", parameters, p, name)
		}
	}
}

func TestAZoomIsFollowedAsFarAsTheSelectionHasIt(t *testing.T) {
	got := fmt.Sprint(answerTo(steps(5), "flame", "tab=bottomup&threads=0&path=1.0").(*picture).Boxes)
	if want := "[[0 5000000 0 0 0]]"; got != want { // the first thread is never in the callee
		t.Errorf("got %s, want %s", got, want)
	}
}

func BenchmarkTenMillionSamples(b *testing.B) {
	p, round := varied(10_000_000), 0
	var v *shown
	ask := func(question, parameters string) {
		_ = json.NewEncoder(io.Discard).Encode(answerTo(v, question, parameters+"&width=1400&bottom=56"))
	}
	b.Run("first picture", func(b *testing.B) {
		for b.Loop() {
			v = newShown(p, "", Options{})
			ask("overview", "")
			ask("activity", "threads=0.1.2.3.4.5.6.7")
			ask("flame", "")
		}
		v.wholeLines[0]()
		var memory runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&memory)
		b.ReportMetric(float64(memory.HeapAlloc)/1e7, "B/sample")
	})
	// Just under half of the time is the selection that reads the most samples.
	for _, c := range [][3]string{
		{"zoom", "chart", "item=1&from=%d&to=9e11"}, {"selection", "flame", "from=%d&to=6e11"}, {"thread", "flame", "from=%d&threads=1"}, {"search", "flame", "search=function%d"},
		{"bottom-up", "flame", "tab=bottomup&round=%d"}, {"functions", "functions", "from=%d&to=6e11"},
		{"function", "function", "item=1&from=%d&to=6e11"},
	} {
		b.Run(c[0], func(b *testing.B) {
			for b.Loop() {
				round++
				ask(c[1], fmt.Sprintf(c[2], round))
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
