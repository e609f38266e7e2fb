package stackloom_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stackloom/stackloom"
	"github.com/stackloom/stackloom/internal/perftest"
	"github.com/stackloom/stackloom/internal/testenv"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/quality"
)

func analyzeSource(t testing.TB, source stackloom.Source, options stackloom.Options) *profile.Profile {
	t.Helper()
	p, err := stackloom.Analyze(t.Context(), source, options)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// analyze reads a constructed recording, and leaves out inlined functions.
func analyze(t *testing.T, r *perftest.Recording, options stackloom.Options) *profile.Profile {
	t.Helper()
	options.NoInline = true
	return analyzeSource(t, stackloom.Stream("test", bytes.NewReader(r.File())), options)
}

// expect compares the samples, as "thread: innermost … outermost".
func expect(t *testing.T, p *profile.Profile, want ...string) {
	t.Helper()
	var got []string
	for _, s := range p.Samples {
		got = append(got, p.Threads[s.Thread].Name+": "+strings.Join(p.Names(s.Stack), " "))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("samples (-want +got):\n%s", diff)
	}
}

func findings(p *profile.Profile) string { return fmt.Sprint(quality.Of(p, 0).Findings) }

// programs is a recording in which either of two programs can be mapped at one place: the demo program weave,
// and another whose file is missing.
type programs struct {
	*perftest.Recording
	weave *testenv.Program
	dye   uint64 // the address of weave's function dye
}

func newPrograms(t *testing.T) programs {
	weave := testenv.Load(t, testenv.Path("internal/demo/weave"))
	r := perftest.New()
	r.BuildIDs[weave.Path] = weave.ID
	return programs{Recording: r, weave: weave, dye: weave.At("dye")}
}

func (r programs) mapWeave(time int, pid int32) {
	r.Mmap(time, pid, r.weave.Start, r.weave.Size, r.weave.Offset, r.weave.Path)
}

func (r programs) mapOther(time int, pid int32) {
	r.Mmap(time, pid, r.weave.Start, r.weave.Size, 0, "/no/such/other")
}

func TestEventsAndWeights(t *testing.T) {
	r := perftest.New()
	r.Events = []string{"cpu_core/cycles/u", "cpu_atom/cycles/u", "dummy:HG", "instructions"}
	r.Add(perftest.Sample{Time: 0, Event: 3, Period: 5})
	r.Add(perftest.Sample{Time: 1, Event: 0, Period: 1})
	r.Add(perftest.Sample{Time: 2, Event: 1, Period: 1_000_000})
	everyEvent := profile.Sampling{Period: 1}
	want := []profile.Event{
		{Name: "cycles:u", Unit: "count", Samples: 2, Weight: 1_000_001, Sampling: everyEvent},
		{Name: "instructions", Unit: "count", Samples: 1, Weight: 5, Sampling: everyEvent},
	}
	p := analyze(t, r, stackloom.Options{})
	if !slices.Equal(p.Events, want) || p.Samples[0].Event != 1 {
		t.Errorf("got %+v, want %+v", p.Events, want)
	}
	p = analyze(t, r, stackloom.Options{Filter: profile.Filter{Event: "cycles"}})
	if !slices.Equal(p.Events, want[:1]) {
		t.Errorf("with a filter: got %+v", p.Events)
	}
}

func TestLossesAreCountedOnceAndShown(t *testing.T) {
	r := perftest.New()
	r.ReadFormat = 16 // PERF_FORMAT_LOST
	r.Side(recordLost, 0, 1, 1, 30)
	r.Side(recordLostSamples, 0, 2, 5)
	r.Side(recordLostSamples, 0, 0, 32) // perf's closing total, which includes the 30
	r.Side(recordThrottle, 0, 3, 3, 1, 1)
	r.Side(recordUnthrottle, 0, 4, 4, 1, 1)
	p := analyze(t, r, stackloom.Options{})
	if p.Lost != 37 || p.Throttled != 1 {
		t.Errorf("lost %d, throttled %d", p.Lost, p.Throttled)
	}
	if shown := findings(p); !strings.Contains(shown, "lost 37") || !strings.Contains(shown, "throttled") {
		t.Errorf("the findings are %s", shown)
	}
}

func TestOneBadSampleSpoilsNoOther(t *testing.T) {
	r := newPrograms(t)
	r.mapWeave(1, 1)
	const chainLength = uint64(1 << 60)
	addRecord(r.Recording, recordSample, miscUser, 1, r.dye, int32(1), int32(1), 2, 1, chainLength)
	addRecord(r.Recording, recordSample, miscUser) // without a body
	r.Sample(3, 1, r.dye)
	p := analyze(t, r.Recording, stackloom.Options{})
	expect(t, p, "unknown: dye", "unknown: dye")
	if p.Samples[0].Stop.String() != "bad_sample" || len(p.Warnings) != 1 {
		t.Errorf("stop %v, warnings %q", p.Samples[0].Stop, p.Warnings)
	}
}

func TestForeignFilesAreRefusedByName(t *testing.T) {
	for start, want := range map[string]string{
		"2ELIFREP\x00":             "big-endian",
		"PERFFILE":                 "PERFFILE",
		"\x1f\x8b":                 "gzip",
		"\x7fELF":                  "ELF",
		"python 12 1.0: cycles:\n": "text",
		"":                         "empty",

		"PERFILE2\x68\x00\x00\x00\x00\x00\x00\x00": "header",
		"PERFILE2\x10\x00\x00\x00\x00\x00\x00\x00": "event",
	} {
		source := stackloom.Stream("the.file", strings.NewReader(start))
		_, err := stackloom.Analyze(t.Context(), source, stackloom.Options{})
		if err == nil || !strings.HasPrefix(err.Error(), "the.file: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want an error about %s", start, err, want)
		}
	}
}

func TestCancellingInterruptsABlockedStream(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	reader, writer := io.Pipe()
	defer writer.Close()
	go func() {
		_, _ = writer.Write(perftest.New().Pipe())
		cancel()
	}()
	_, err := stackloom.Analyze(ctx, stackloom.Stream("pipe", reader), stackloom.Options{})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
