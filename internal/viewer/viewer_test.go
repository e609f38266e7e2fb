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

func BenchmarkTenMillionSamples(b *testing.B) {
	p, round := varied(10_000_000), 0
	var v *shown
	ask := func(question, parameters string) {
		values, _ := url.ParseQuery(parameters + "&width=1400&bottom=56")
		_ = json.NewEncoder(io.Discard).Encode(questions[question](v, v.parse(values)))
	}
	b.Run("first picture", func(b *testing.B) {
		for b.Loop() {
			v = newShown(p, "", Options{})
			ask("overview", "")
			ask("activity", "threads=0.1.2.3.4.5.6.7")
			ask("flame", "")
		}
		var memory runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&memory)
		b.ReportMetric(float64(memory.HeapAlloc)/1e7, "B/sample")
	})
	for _, c := range [][3]string{
		{"zoom", "chart", "item=1&from=%d&to=9e11"}, {"selection", "flame", "from=%d&to=9e11"}, {"search", "flame", "search=function%d"},
		{"bottom-up", "flame", "tab=bottomup&round=%d"}, {"functions", "functions", "from=%d&to=9e11"},
		{"function", "function", "item=1&from=%d&to=9e11"},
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
