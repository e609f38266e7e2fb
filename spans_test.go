package stackloom_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stackloom/stackloom"
	"github.com/stackloom/stackloom/export"
	"github.com/stackloom/stackloom/internal/perftest"
	"github.com/stackloom/stackloom/profile"
)

// serverLog goes with sampledServer. Its thread 8 is never sampled.
const serverLog = `{"type": "span", "pid": 7, "tid": 7, "name": "request", "start": 1000, "end": 4000}
{"type": "span", "pid": 7, "tid": 8, "name": "flush", "start": 5000, "end": 6000}
{"type": "mark", "pid": 7, "tid": 7, "name": "retry", "ns": 2500}
`

var loggedSpans = []string{"server 7: request 1000-4000", "writer 8: flush 5000-6000", "server 7: retry 2500"}

func sampledServer() *perftest.Recording {
	r := perftest.New()
	r.Comm(1, 9, 9, "other")
	r.Comm(1, 7, 7, "server")
	r.Comm(1, 7, 8, "writer")
	r.Sample(1500, 9, 0x1000)
	r.Sample(2000, 7, 0x1000)
	r.Sample(3000, 7, 0x1000)
	return r
}

func streamOf(name, content string) stackloom.Source {
	return stackloom.Stream(name, strings.NewReader(content))
}

func analyzeWithLog(t *testing.T, log string, filter profile.Filter) *profile.Profile {
	t.Helper()
	source := stackloom.Merge(streamOf("log.jsonl", log), streamOf("perf.data", string(sampledServer().File())))
	return analyzeSource(t, source, stackloom.Options{Filter: filter})
}

func expectSpans(t *testing.T, p *profile.Profile, want ...string) {
	t.Helper()
	var got []string
	for _, s := range p.Spans {
		thread := p.Threads[s.Thread]
		got = append(got, fmt.Sprintf("%s %d: %s %d-%d", thread.Name, thread.TID, p.SpanNames[s.Name], s.Start, s.End))
	}
	for _, m := range p.Marks {
		thread := p.Threads[m.Thread]
		got = append(got, fmt.Sprintf("%s %d: %s %d", thread.Name, thread.TID, p.SpanNames[m.Name], m.Time))
	}
	if !slices.Equal(got, want) {
		t.Errorf("the spans and marks are\n%q, want\n%q", got, want)
	}
}

func TestALogOfSpansJoinsTheThreadsOfItsRecording(t *testing.T) {
	p := analyzeWithLog(t, serverLog, profile.Filter{})
	expectSpans(t, p, loggedSpans...)
	if p.Spans[0].Thread != p.Samples[1].Thread || p.RunCount() != 1 || len(p.Warnings) > 0 {
		t.Errorf("the threads are %v in %d runs, with the warnings %q", p.Threads, p.RunCount(), p.Warnings)
	}
}

func TestFiltersKeepWholeSpans(t *testing.T) {
	whole := analyzeWithLog(t, serverLog, profile.Filter{})
	for _, c := range []struct {
		filter profile.Filter
		want   []string
	}{
		{profile.Filter{Comms: []string{"server"}}, []string{loggedSpans[0], loggedSpans[2]}},
		{profile.Filter{TIDs: []int32{8}}, loggedSpans[1:2]},
		{profile.Filter{From: 2600, To: 5000}, loggedSpans[:1]},
		{profile.Filter{From: 4000}, loggedSpans[1:2]},
	} {
		expectSpans(t, analyzeWithLog(t, serverLog, c.filter), c.want...)
		expectSpans(t, whole.Select(c.filter), c.want...)
	}
	expectSpans(t, whole, loggedSpans...)
}

func TestALogThatCannotBeOfTheRecordingIsWarnedOf(t *testing.T) {
	for log, want := range map[string]string{
		`{"type": "mark", "pid": 7, "tid": 7, "name": "a", "ns": 1800000000000000000}`: "CLOCK_MONOTONIC",
		`{"type": "mark", "pid": 1, "tid": 1, "name": "a", "ns": 2000}`:                "container",
	} {
		if got := analyzeWithLog(t, log, profile.Filter{}).Warnings; len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("%s: the warnings are %q", log, got)
		}
	}
}

func TestMergeRenumbersSpans(t *testing.T) {
	const game = `{"type": "thread", "pid": 7, "tid": 7, "name": "game"}
{"type": "span", "pid": 7, "tid": 7, "name": "flush", "start": 1, "end": 9}
{"type": "sample", "pid": 7, "tid": 7, "ns": 5, "stack": [], "start": "ignored", "end": 1.5}`
	first := analyzeSource(t, streamOf("game.jsonl", game), stackloom.Options{})
	merged, err := profile.Merge(first, analyzeWithLog(t, serverLog, profile.Filter{}))
	if err != nil {
		t.Fatal(err)
	}
	expectSpans(t, merged, append([]string{"game 7: flush 1-9"}, loggedSpans...)...)
	if len(merged.SpanNames) != 3 {
		t.Errorf("the names are %q", merged.SpanNames)
	}
}

func TestTracepointSamplesAreMarks(t *testing.T) {
	const typeTracepoint = 2
	r := sampledServer()
	r.Type = typeTracepoint
	r.Events = []string{"net:xmit"}
	want := []string{"other 9: net:xmit 1500", "server 7: net:xmit 2000", "server 7: net:xmit 3000"}
	expectSpans(t, analyze(t, r, stackloom.Options{}), want...)
	expectSpans(t, analyze(t, sampledServer(), stackloom.Options{}))
}

func TestABadSpanIsNamedByItsLine(t *testing.T) {
	for keys, want := range map[string]string{
		`"type": "span", "start": 5`:             `"end" is missing`,
		`"type": "span", "start": 5, "end": 4`:   `"end" has to be at or after "start"`,
		`"type": "span", "start": 0.5, "end": 4`: `"start" has to be a whole number`,
		`"type": "span", "start": 1, "end": "4"`: `"end" has to be a whole number`,
		`"type": "mark"`:                         `"ns" is missing`,
	} {
		_, err := analyzeJSONLines(t, serverLog+`{"pid": 1, "tid": 1, "name": "a", `+keys+"}\n")
		if err == nil || !strings.Contains(err.Error(), "line 4: "+want) {
			t.Errorf("%s: %v", keys, err)
		}
	}
}

func TestTimedPprofKeepsSpans(t *testing.T) {
	p := analyzeWithLog(t, serverLog, profile.Filter{})
	var file bytes.Buffer
	if err := export.PprofWithTimes(&file, p, profile.Measure{}); err != nil {
		t.Fatal(err)
	}
	expectSpans(t, analyzeSource(t, stackloom.Stream("timed.pb.gz", &file), stackloom.Options{}), loggedSpans...)
}

func TestChromeTraceShowsSpans(t *testing.T) {
	var file bytes.Buffer
	if err := export.Chrome(&file, analyzeWithLog(t, serverLog, profile.Filter{}), profile.Measure{}); err != nil {
		t.Fatal(err)
	}
	var trace struct {
		TraceEvents []struct {
			Ph, Name string
			TID      int
			TS       float64
		}
	}
	if err := json.Unmarshal(file.Bytes(), &trace); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, e := range trace.TraceEvents {
		if e.Ph != "X" && e.Ph != "M" {
			got = append(got, fmt.Sprintf("%s %s %d %v", e.Ph, e.Name, e.TID, e.TS))
		}
	}
	want := []string{"b request 7 1", "e request 7 4", "b flush 8 5", "e flush 8 6", "i retry 7 2.5"}
	if !slices.Equal(got, want) {
		t.Errorf("the events are %q", got)
	}
}
