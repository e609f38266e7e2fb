package pprofin

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"
	pprof "github.com/google/pprof/profile"

	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/quality"
)

func foreign() []byte {
	f := &pprof.Function{ID: 1, Name: "main.work", Filename: "main.go"}
	l := &pprof.Location{ID: 1, Line: []pprof.Line{{Function: f, Line: 3}}}
	var out bytes.Buffer
	_ = (&pprof.Profile{
		SampleType: []*pprof.ValueType{{Type: "samples", Unit: "count"}, {Type: "cpu", Unit: "nanoseconds"}},
		Sample:     []*pprof.Sample{{Location: []*pprof.Location{l}, Value: []int64{3, 10}}}, Location: []*pprof.Location{l}, Function: []*pprof.Function{f},
	}).WriteUncompressed(&out)
	return out.Bytes()
}

func TestAnEntryBecomesOneCountedSample(t *testing.T) {
	p, err := Read(bytes.NewReader(foreign()))
	if err != nil {
		t.Fatal(err)
	}
	got := ""
	for _, s := range p.Samples {
		got += fmt.Sprint(p.Events[s.Event].Name, p.Names(s.Stack), s.Count(), s.Weight)
	}
	if got != "cpu[main.work] 3 10" {
		t.Error(got)
	}
}

func FuzzOpen(f *testing.F) {
	f.Add(foreign())
	f.Fuzz(func(t *testing.T, plain []byte) {
		p, err := Read(bytes.NewReader(plain))
		if err != nil {
			return
		}
		// All that follows indexes the tables with what the file said.
		p, err = profile.Merge(p.Select(profile.Filter{From: 1}), p)
		if err == nil && quality.Of(p, 0).Samples < 0 {
			t.Error("the count of samples has overflowed")
		}
	})
}

func TestSamplesAreThoseThatPprofReads(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	from := &pprof.Profile{SampleType: []*pprof.ValueType{{Type: "cpu", Unit: "nanoseconds"}}}
	for i, id := range random.Perm(300)[:200] {
		from.Function = append(from.Function, &pprof.Function{ID: uint64(i + 1), Name: fmt.Sprint("f", i)})
		from.Location = append(from.Location, &pprof.Location{ID: uint64(id + 1), Line: []pprof.Line{{Function: from.Function[i]}}})
	}
	var want []string
	for time := range int64(500) {
		s, names := &pprof.Sample{Value: []int64{1 + random.Int64N(1<<40)}}, []string{}
		for range random.IntN(6) { // short lists are not packed
			l := from.Location[random.IntN(len(from.Location))]
			s.Location, names = append(s.Location, l), append(names, l.Line[0].Function.Name)
		}
		thread := profile.Thread{PID: -1, TID: random.Int32N(5), Name: fmt.Sprint("t", random.IntN(3))}
		thread.Recorder = profile.RecorderPprof
		s.Label = map[string][]string{"thread": {thread.Name}, "other": {"a", "b"}}
		s.NumLabel = map[string][]int64{"time": {time - 3}, "pid": {-1}, "tid": {int64(thread.TID)}}
		from.Sample, want = append(from.Sample, s), append(want, fmt.Sprint(time-3, s.Value[0], thread, names))
	}
	random.Shuffle(len(from.Sample), reflect.Swapper(from.Sample))
	var data bytes.Buffer
	_ = from.Write(&data)
	var got []string
	p := mustOpen(t, data.Bytes())
	for _, s := range p.Samples {
		got = append(got, fmt.Sprint(s.Time, s.Weight, p.Threads[s.Thread], p.Names(s.Stack)))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestDamagedSamplesAreRefused(t *testing.T) {
	for name, sample := range map[string]string{
		"a missing value":     "\x10\x01",
		"an unknown location": "\x10\x01\x10\x01\x08\x07",
		"a cut list":          "\x10\x01\x10\x01\x0a\x01\x81",
		"a label's key":       "\x10\x01\x10\x01\x1a\x02\x08\x7f",
		"a cut field":         "\x10\x01\x10\x01\x1a\x09",
	} {
		if _, err := Read(bytes.NewReader(append(append(foreign(), 0x12, byte(len(sample))), sample...))); !errors.Is(err, errDamaged) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
