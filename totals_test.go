// The sums here do not fit a 32-bit int.
//go:build amd64 || arm64

package stackloom_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	pprof "github.com/google/pprof/profile"

	"github.com/stackloom/stackloom"
	"github.com/stackloom/stackloom/export"
	"github.com/stackloom/stackloom/internal/compare"
	"github.com/stackloom/stackloom/internal/perftest"
	"github.com/stackloom/stackloom/internal/report"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/quality"
)

// foreignPprof returns a file of pprof's own writer. The samples' values are a count, and "cost" in the unit.
// They are in the function work, which a frame without a name has called.
func foreignPprof(unit string, samples ...*pprof.Sample) []byte {
	work := &pprof.Function{ID: 1, Name: "work"}
	mapping := &pprof.Mapping{ID: 1, Start: 0x1000, Limit: 0x2000, File: "/bin/app"}
	stack := []*pprof.Location{
		{ID: 1, Line: []pprof.Line{{Function: work}}},
		{ID: 2, Mapping: mapping, Address: 0x1100},
	}
	for _, s := range samples {
		s.Location = stack
	}
	p := &pprof.Profile{
		SampleType: []*pprof.ValueType{{Type: "samples", Unit: "count"}, {Type: "cost", Unit: unit}},
		Sample:     samples,
		Location:   stack,
		Function:   []*pprof.Function{work},
		Mapping:    []*pprof.Mapping{mapping},
	}
	var out bytes.Buffer
	_ = p.Write(&out)
	return out.Bytes()
}

func counted(count, cost int64) *pprof.Sample { return &pprof.Sample{Value: []int64{count, cost}} }

// asPprofReads exports a profile, and parses the file with pprof's own reader.
func asPprofReads(t *testing.T, p *profile.Profile) *pprof.Profile {
	t.Helper()
	var out bytes.Buffer
	if err := export.Pprof(&out, p, profile.Measure{}); err != nil {
		t.Fatal(err)
	}
	parsed, err := pprof.Parse(&out)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestValuesAddUpInTheirUnits(t *testing.T) {
	units := []struct {
		name, kind string
		factor     int64
	}{
		{"nanoseconds", "nanoseconds", 1}, {"us", "nanoseconds", 1e3}, {"Milliseconds", "nanoseconds", 1e6},
		{"ms", "nanoseconds", 1e6}, {"seconds", "nanoseconds", 1e9}, {"hours", "nanoseconds", 3600e9},
		{"bytes", "bytes", 1}, {"kB", "bytes", 1024}, {"megabytes", "bytes", 1024 * 1024},
		{"count", "count", 1}, {"joules", "joules", 1},
	}
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 2))
		want := map[string]int64{}
		var files [][]byte
		for range 1 + random.IntN(6) {
			unit := units[random.IntN(len(units))]
			cost := 1 + random.Int64N(1000)
			want[unit.kind] += cost * unit.factor
			files = append(files, foreignPprof(unit.name, counted(1, cost)))
		}
		exported := asPprofReads(t, analyzeFiles(t, stackloom.Options{}, files...))
		got := map[string]int64{}
		for _, s := range exported.Sample {
			for column, kind := range exported.SampleType[1:] {
				got[kind.Unit] += s.Value[column+1]
			}
		}
		if diff := cmp.Diff(want, got); diff != "" || len(exported.SampleType) != 1+len(want) {
			t.Fatalf("seed %d: %d sample types, sums (-want +got):\n%s", seed, len(exported.SampleType), diff)
		}
	}
}

func TestOneNameWithTwoKindsOfUnitIsNotCompared(t *testing.T) {
	before := analyzeFiles(t, stackloom.Options{}, foreignPprof("bytes", counted(1, 5)))
	after := analyzeFiles(t, stackloom.Options{}, foreignPprof("ms", counted(1, 5)))
	refusal := compare.Comparable(before, after, compare.Options{})
	if !strings.Contains(fmt.Sprint(refusal), "cost in bytes") {
		t.Errorf("got %v", refusal)
	}
}

func TestAnEventIsSelectedByTheNameThatMergingGivesIt(t *testing.T) {
	files := [][]byte{foreignPprof("ms", counted(1, 5)), foreignPprof("kB", counted(1, 3))}
	name := analyzeFiles(t, stackloom.Options{}, files...).Events[1].Name
	p := analyzeFiles(t, stackloom.Options{Filter: profile.Filter{Event: name}}, files...)
	var out bytes.Buffer
	if err := report.Text(&out, p, report.Options{}); err != nil {
		t.Fatal(err)
	}
	if len(p.Events) != 1 || !strings.HasPrefix(out.String(), "cost: 1 sample, 3,072 bytes") {
		t.Errorf("%s selects %v:\n%s", name, p.Events, &out)
	}
}

func TestLabelsSurviveMergeAndExport(t *testing.T) {
	describe := func(s *pprof.Sample) string {
		return fmt.Sprint(s.Label["tenant"], s.Label["stop"], s.Label["pid"], s.NumLabel["size"], s.NumUnit["size"])
	}
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 3))
		want := map[string][2]int64{}
		var files [][]byte
		for range 1 + random.IntN(3) {
			var samples []*pprof.Sample
			for range 30 {
				s := withRandomLabels(counted(1+random.Int64N(9), 1+random.Int64N(1000)), random)
				sum := want[describe(s)]
				want[describe(s)] = [2]int64{sum[0] + s.Value[0], sum[1] + s.Value[1]}
				samples = append(samples, s)
			}
			file := foreignPprof("count", samples...)
			if random.IntN(2) == 0 {
				file = timedPprof(t, analyzeFiles(t, stackloom.Options{}, file))
			}
			files = append(files, file)
		}
		exported := asPprofReads(t, analyzeFiles(t, stackloom.Options{}, files...))
		got := map[string][2]int64{}
		for _, s := range exported.Sample {
			sum := got[describe(s)]
			got[describe(s)] = [2]int64{sum[0] + s.Value[0], sum[1] + s.Value[1]}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatalf("seed %d (-want +got):\n%s", seed, diff)
		}
	}
}

func withRandomLabels(s *pprof.Sample, random *rand.Rand) *pprof.Sample {
	s.Label = map[string][]string{"tenant": []string{"red", "blue"}[random.IntN(2):][:random.IntN(2)]}
	switch random.IntN(4) {
	case 0: // keys that stackloom uses itself, with other values
		s.Label["stop"] = []string{"Elm Street", "Oak Street"}
		s.Label["pid"] = []string{"none"}
	case 1:
		s.NumLabel = map[string][]int64{"size": {random.Int64N(3) - 1}}
		s.NumUnit = map[string][]string{"size": {[]string{"bytes", "kilobytes"}[random.IntN(2)]}}
	}
	return s
}

func TestASumThatWouldOverflowIsAnError(t *testing.T) {
	const half = 1 << 62
	recorded := perftest.New()
	lossy := perftest.New()
	for time := range 4 {
		recorded.Add(perftest.Sample{Time: int64(time + 1), Period: half, PID: 1, TID: 1, Chain: []uint64{1}})
		lossy.Side(2, 0, time+1, 1, half)
	}
	for name, files := range map[string][][]byte{
		"in one file":      {foreignPprof("count", counted(1, half), counted(1, half))},
		"round to zero":    {foreignPprof("count", slices.Repeat([]*pprof.Sample{counted(1, half)}, 4)...)},
		"in two files":     {foreignPprof("count", counted(1, half)), foreignPprof("count", counted(1, half))},
		"by the unit":      {foreignPprof("seconds", counted(1, 1<<55))},
		"in a large count": {foreignPprof("seconds", counted(1<<40, 1<<55))},
		"in a recording":   {recorded.File()},
		"of lost records":  {lossy.File()},
	} {
		_, err := tryFiles(t, stackloom.Options{}, files...)
		if !strings.Contains(fmt.Sprint(err), "no total can hold") {
			t.Errorf("%s: got %v", name, err)
		}
	}
	p := analyzeFiles(t, stackloom.Options{}, foreignPprof("count", counted(1, half), counted(1, half-1)))
	if p.Events[0].Weight != math.MaxInt64 {
		t.Errorf("the largest sum is %d", p.Events[0].Weight)
	}
}

func TestACountCostsNoMemoryAndIsHonoured(t *testing.T) {
	const count, cost = 1e12 + 1, 7e15 + 3
	var p *profile.Profile
	file := foreignPprof("ns", counted(count, cost))
	if used := perftest.Allocated(func() { p = analyzeFiles(t, stackloom.Options{}, file) }); used > 20 {
		t.Errorf("took %d MiB", used)
	}
	var folded bytes.Buffer
	if err := export.Folded(&folded, p, profile.Measure{Count: true}); err != nil {
		t.Fatal(err)
	}
	if !strings.HasSuffix(folded.String(), ";work 1000000000001\n") {
		t.Errorf("folded as %q", folded.String())
	}
	if got := asPprofReads(t, p).Sample[0].Value; got[0] != count || got[1] != cost {
		t.Errorf("exported as %v", got)
	}
	q := quality.Of(p, 0)
	if q.Samples != count || len(q.Findings) != 1 || q.Findings[0].Samples != count {
		t.Errorf("quality is %+v", q)
	}
}

func TestChromeTracesBeginAtZeroIfTimesAreTooLarge(t *testing.T) {
	const sinceBoot, since1970 = 5e12, 1.8e18
	for start, want := range map[int]float64{sinceBoot: sinceBoot/1000 - 0.5, since1970: 0} {
		r := newPrograms(t)
		r.Sample(start, 1, r.dye)
		r.Sample(start+1000, 1, r.dye)
		var out bytes.Buffer
		if err := export.Chrome(&out, analyzeFiles(t, stackloom.Options{}, r.File()), profile.Measure{}); err != nil {
			t.Fatal(err)
		}
		var trace struct{ TraceEvents []struct{ TS, Dur float64 } }
		if err := json.Unmarshal(out.Bytes(), &trace); err != nil {
			t.Fatal(err)
		}
		if last := trace.TraceEvents[len(trace.TraceEvents)-1]; last.TS != want || last.Dur != 2 {
			t.Errorf("from %d: got %+v, want a slice of 2 µs at %v", start, last, want)
		}
	}
}
