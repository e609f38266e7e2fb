package pprofin

import (
	"bytes"
	"fmt"
	"testing"

	pprof "github.com/google/pprof/profile"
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

func TestCountsBecomeSamples(t *testing.T) {
	r, err := Open(bytes.NewReader(foreign()))
	if err != nil {
		t.Fatal(err)
	}
	got := ""
	for _, s := range r.profile.Samples {
		got += fmt.Sprint(r.profile.Events[s.Event].Name, r.profile.Names(s.Stack), s.Weight, " ")
	}
	if got != "cpu[main.work] 3 cpu[main.work] 3 cpu[main.work] 4 " {
		t.Error(got)
	}
}

func FuzzOpen(f *testing.F) {
	f.Add(foreign())
	f.Fuzz(func(t *testing.T, plain []byte) {
		if r, err := Open(bytes.NewReader(plain)); err == nil && r.profile.Quality().Samples > len(r.profile.Samples) {
			t.Error("more samples are counted than there are")
		}
	})
}
