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
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/stackloom/stackloom/export"
	"github.com/stackloom/stackloom/internal/profiletest"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/quality"
)

// foreign returns a file as another profiler writes it, with one entry for three samples in main.work.
func foreign() []byte {
	function := &pprof.Function{ID: 1, Name: "main.work", Filename: "main.go"}
	location := &pprof.Location{ID: 1, Line: []pprof.Line{{Function: function, Line: 3}}}
	return encode(&pprof.Profile{
		SampleType: []*pprof.ValueType{{Type: "samples", Unit: "count"}, {Type: "cpu", Unit: "nanoseconds"}},
		Sample:     []*pprof.Sample{{Location: []*pprof.Location{location}, Value: []int64{3, 10}}},
		Location:   []*pprof.Location{location},
		Function:   []*pprof.Function{function},
	})
}

func encode(p *pprof.Profile) []byte {
	var out bytes.Buffer
	_ = p.WriteUncompressed(&out) // a buffer cannot fail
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
		function := &pprof.Function{ID: uint64(i + 1), Name: fmt.Sprint("f", i)}
		location := &pprof.Location{ID: uint64(id + 1), Line: []pprof.Line{{Function: function}}}
		from.Function = append(from.Function, function)
		from.Location = append(from.Location, location)
	}
	var want []string
	for time := range int64(500) {
		s := &pprof.Sample{Value: []int64{1 + random.Int64N(1<<40)}}
		var names []string
		for range random.IntN(6) { // short lists are not packed
			l := from.Location[random.IntN(len(from.Location))]
			s.Location = append(s.Location, l)
			names = append(names, l.Line[0].Function.Name)
		}
		thread := profile.Thread{PID: -1, TID: random.Int32N(5), Name: fmt.Sprint("t", random.IntN(3))}
		thread.Recorder = profile.RecorderPprof
		s.Label = map[string][]string{"thread": {thread.Name}, "other": {"a", "b"}}
		s.NumLabel = map[string][]int64{"time": {time - 3}, "pid": {-1}, "tid": {int64(thread.TID)}}
		from.Sample = append(from.Sample, s)
		want = append(want, fmt.Sprint(time-3, s.Value[0], thread, names))
	}
	random.Shuffle(len(from.Sample), reflect.Swapper(from.Sample))
	var got []string
	p := mustRead(t, encode(from))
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
		data := protowire.AppendTag(foreign(), profileSample, protowire.BytesType)
		data = protowire.AppendString(data, sample)
		if _, err := Read(bytes.NewReader(data)); !errors.Is(err, errDamaged) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func BenchmarkRead(b *testing.B) {
	var packed bytes.Buffer
	if err := export.PprofWithTimes(&packed, profiletest.Random(1, profiletest.Large), profile.Measure{}); err != nil {
		b.Fatal(err)
	}
	b.Run("own", func(b *testing.B) {
		for b.Loop() {
			if _, err := Read(bytes.NewReader(packed.Bytes())); err != nil {
				b.Fatal(err)
			}
		}
	})
	// The library is spared the work of turning its result into a profile.
	b.Run("pprof", func(b *testing.B) {
		for b.Loop() {
			if _, err := pprof.ParseData(packed.Bytes()); err != nil {
				b.Fatal(err)
			}
		}
	})
}
