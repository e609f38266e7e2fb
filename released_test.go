package stackloom_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	pprof "github.com/google/pprof/profile"

	"github.com/stackloom/stackloom"
	"github.com/stackloom/stackloom/internal/testenv"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/symbol/model"
)

// released returns the path of a file that testdata/released.sh had the first release write.
func released(name string) string { return testenv.Path("testdata", "released", "v1", name) }

func analyzeReleased(t *testing.T, source stackloom.Source) *profile.Profile {
	t.Helper()
	return analyzeSource(t, source, stackloom.Options{Symbols: []string{released("doze")}})
}

// expectDoze checks a profile of testdata/src/doze.c against the samples that perf read in its recording.
func expectDoze(t *testing.T, p *profile.Profile, byPerf string) {
	t.Helper()
	var got, want []string
	for line := range strings.Lines(string(testenv.Read(t, released(byPerf)))) {
		want = append(want, strings.Join(strings.Fields(line), " "))
	}
	inStitch := 0
	for _, s := range p.Samples {
		event := p.Events[s.Event].Name
		if event == "wall-clock" {
			continue
		}
		got = append(got, fmt.Sprintf("%d.%09d: %d %s:", s.Time/1e9, s.Time%1e9, s.Weight, event))
		stack := strings.Join(p.Names(s.Stack), " ")
		if s.Stop != profile.Complete || !strings.HasSuffix(stack, " _start") {
			t.Errorf("a stack is %s, and %v", stack, s.Stop)
		}
		if stack == "stitch sew main _start" {
			inStitch++
		}
	}
	slices.Sort(got)
	slices.Sort(want)
	if diff := cmp.Diff(want, got); diff != "" || inStitch == 0 {
		t.Errorf("%d samples are in the inlined function; samples (-want +got):\n%s", inStitch, diff)
	}
}

// timeAsleep returns the nanoseconds off the CPU.
func timeAsleep(t *testing.T, p *profile.Profile) (asleep uint64) {
	t.Helper()
	p, wall, err := p.WithWallClock()
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range p.Samples {
		if s.Event == wall && s.Flags&profile.Asleep != 0 {
			asleep += s.Weight
		}
	}
	return asleep
}

func TestReleasedRecordingsOpenWhole(t *testing.T) {
	p := analyzeReleased(t, stackloom.File(released("doze.data")))
	expectDoze(t, p, "doze.samples")
	if asleep := timeAsleep(t, p); asleep < 5*20e6 {
		t.Errorf("five sleeps of 20 ms add up to %d ns", asleep)
	}

	raw, err := gzip.NewReader(bytes.NewReader(testenv.Read(t, released("raw.data.gz"))))
	if err != nil {
		t.Fatal(err)
	}
	expectDoze(t, analyzeReleased(t, stackloom.Stream("raw", raw)), "raw.samples")
}

func TestAReleasedTimedPprofFileOpensWhole(t *testing.T) {
	p := analyzeReleased(t, stackloom.File(released("timed.pprof")))
	expectDoze(t, p, "doze.samples")

	byLibrary, err := pprof.ParseData(testenv.Read(t, released("timed.pprof")))
	if err != nil {
		t.Fatal(err)
	}
	var want uint64
	for _, s := range byLibrary.Sample {
		if s.NumLabel["asleep"] != nil {
			want += uint64(s.Value[len(s.Value)-1])
		}
	}
	if asleep := timeAsleep(t, p); asleep != want || want == 0 {
		t.Errorf("asleep for %d ns, want %d", asleep, want)
	}
}

func TestReleasedSymbolJSONOpensWhole(t *testing.T) {
	original := testenv.Read(t, released("symbols.json"))
	symbols, err := model.ReadJSON(bytes.NewReader(original))
	if err != nil {
		t.Fatal(err)
	}
	var again bytes.Buffer
	if err := model.WriteJSON(&again, symbols, false); err != nil {
		t.Fatal(err)
	}
	parse := func(data []byte) (list []any) {
		if err := json.Unmarshal(data, &list); err != nil || len(list) != 4 {
			t.Fatalf("%d of the program's 4 functions: %v", len(list), err)
		}
		return list
	}
	if diff := cmp.Diff(parse(original), parse(again.Bytes())); diff != "" {
		t.Errorf("(-written +read):\n%s", diff)
	}
}
