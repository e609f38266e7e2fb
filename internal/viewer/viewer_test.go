package viewer

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stackloom/stackloom/profile"
)

// The page is tested in a browser, in e2e.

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
	const outOfRange = "?event=9&threads=99.-1.0&processes=99.0&path=9999999&item=1e9&width=NaN&from=1e30&to=-1e30"
	for question := range questions {
		expect(s.URL+"api/"+question+outOfRange, "", "200 OK")
	}
}

func answerTo(v *shownProfile, question, parameters string) any {
	values, _ := url.ParseQuery(parameters)
	return v.ask(question, values)
}

// steps has two threads of one process. Each millisecond the first is in main, at line 1 and 2 by turns,
// and the second in its callee. A thread of another process sleeps in the callee, from the start
// until 10 ms after the others' last sample.
func steps(milliseconds int64) *shownProfile {
	p := &profile.Profile{
		Events:  []profile.Event{{Name: "wall-clock", Unit: "nanoseconds"}},
		Threads: []profile.Thread{{PID: 1, TID: 1}, {PID: 1, TID: 2}, {PID: 3, TID: 3}},
		Functions: []profile.Function{
			{Name: "main", Module: profile.NoModule},
			{Name: "callee", Module: profile.NoModule},
		},
	}
	for _, line := range []profile.Line{{Line: 1}, {Line: 2}, {Function: 1}} {
		p.Frames = append(p.Frames, profile.Frame{Module: profile.NoModule, Lines: []profile.Line{line}})
	}
	inMain := []profile.StackID{p.Stacks.Push(0, 0), p.Stacks.Push(0, 1)}
	inCallee := p.Stacks.Push(inMain[0], 2)
	for i := range milliseconds {
		p.Samples = append(p.Samples,
			profile.Sample{Time: i * 1e6, Weight: 1e6, Stack: inMain[i%2]},
			profile.Sample{Time: i * 1e6, Weight: 1e6, Thread: 1, Stack: inCallee})
	}
	sleep := profile.Sample{Weight: uint64(milliseconds+9) * 1e6, Thread: 2, Stack: inCallee, Flags: profile.Asleep}
	p.Samples = append(p.Samples, sleep)
	return newShownProfile(p, "", Options{})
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
		parameters := fmt.Sprintf("from=%de6&to=%de6&threads=%s", c.from, c.to, c.threads)
		got := fmt.Sprint(answerTo(v, "flame", parameters).(*picture).Boxes)
		want := fmt.Sprintf("[[0 %d 0 0 0] [0 %d 1 1 0]]", (c.main+c.callee)*1e6, c.callee*1e6)
		if got != want {
			t.Errorf("%+v: got %s, want %s", c, got, want)
		}
	}
}

func TestActivityAddsUpProcessesAndLeavesOutSleeps(t *testing.T) {
	const none = "[0 0 0 0 0]"
	got := fmt.Sprint(answerTo(steps(5), "activity", "from=-2e6&to=8e6&width=5&processes=0&threads=0.2"))
	want := fmt.Sprint([][]string{{"[0 4 4 2 0]", none, none}, {"[0 2 2 1 0]", none, none}, {none, none, none}})
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestOnlyTheWantedRowsAreSent(t *testing.T) {
	for parameters, name := range map[string]string{"bottom=1": "main", "top=1": "callee"} {
		p := answerTo(steps(5), "chart", "item=1&to=5e6&"+parameters).(*chart)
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
