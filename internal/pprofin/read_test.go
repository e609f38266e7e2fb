package pprofin

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	runtimepprof "runtime/pprof"
	"slices"
	"strings"
	"testing"
	"time"

	pprof "github.com/google/pprof/profile"

	"github.com/stackloom/stackloom/export"
	"github.com/stackloom/stackloom/internal/perftest"
	"github.com/stackloom/stackloom/profile"
)

func gzipped(plain []byte) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(plain)
	_ = w.Close()
	return packed.Bytes()
}

// changed returns the usual profile after a change.
func changed(change func(*pprof.Profile)) []byte {
	p, _ := pprof.ParseUncompressed(foreign())
	change(p)
	return encode(p)
}

func mustRead(t *testing.T, data []byte) *profile.Profile {
	t.Helper()
	p, err := Read(bytes.NewReader(data))
	if err != nil || !Detect(data[:min(len(data), 128)]) {
		t.Fatalf("not detected, or %v", err)
	}
	return p
}

func TestGosOwnProfilesAreReadPackedOrNot(t *testing.T) {
	for _, name := range []string{"heap", "allocs", "goroutine", "mutex"} {
		var packed bytes.Buffer
		_ = runtimepprof.Lookup(name).WriteTo(&packed, 0)
		unpacked, _ := gzip.NewReader(bytes.NewReader(packed.Bytes()))
		plain, _ := io.ReadAll(unpacked)
		reference, _ := pprof.ParseData(plain)
		index, _ := reference.SampleIndexByName("")
		for _, data := range [][]byte{packed.Bytes(), plain} {
			if got, want := mustRead(t, data).Events[0].Name, reference.SampleType[index].Type; got != want {
				t.Errorf("%s: the default is %s, want %s", name, got, want)
			}
		}
	}
}

func TestOtherFilesAreNotTakenForPprof(t *testing.T) {
	for kind, start := range map[string]string{
		"an empty file":        "",
		"empty lines":          strings.Repeat("\n", 14),
		"text":                 "Hi",
		"zeros":                "\x00\x00\x00\x00",
		"big-endian perf.data": "2ELIFREP\x00\x00",
		"zip":                  "PK\x03\x04\x14\x00",
		"zstd":                 "\x28\xb5\x2f\xfd\x00",
		"ELF":                  "\x7fELF\x02\x01",
		"pcapng":               "\x0a\x0d\x0d\x0a\x00\x00",
	} {
		if Detect([]byte(start)) {
			t.Errorf("%s is taken for pprof", kind)
		}
	}
}

// withCallee returns the usual file, in which main.work calls malloc, after a change.
func withCallee(change func(*pprof.Profile)) []byte {
	return changed(func(p *pprof.Profile) {
		function := &pprof.Function{ID: 2, Name: "malloc"}
		location := &pprof.Location{ID: 2, Line: []pprof.Line{{Function: function}}}
		p.Function = append(p.Function, function)
		p.Location = append(p.Location, location)
		p.Sample[0].Location = []*pprof.Location{location, p.Location[0]}
		change(p)
	})
}

func TestFramesAreDroppedIfTheFileAsks(t *testing.T) {
	p := mustRead(t, withCallee(func(p *pprof.Profile) { p.DropFrames = "mall.*" }))
	if got := p.Names(p.Samples[0].Stack); !slices.Equal(got, []string{"main.work"}) {
		t.Errorf("the stack is %q", got)
	}
}

func TestAFoldedLocationStaysFolded(t *testing.T) {
	p := mustRead(t, withCallee(func(p *pprof.Profile) { p.Location[0].IsFolded = true }))
	if !p.Functions[0].Shared || p.Functions[1].Shared {
		t.Errorf("the functions are %+v", p.Functions)
	}
	var out bytes.Buffer
	if err := export.Pprof(&out, p, profile.Measure{}); err != nil {
		t.Fatal(err)
	}
	if again, err := pprof.Parse(&out); err != nil || !again.Location[0].IsFolded || again.Location[1].IsFolded {
		t.Errorf("exported as %v (%v)", again, err)
	}
}

func TestABuildIDThatIsTextIsNoID(t *testing.T) {
	mappings := []*pprof.Mapping{{ID: 1, BuildID: "abcd/go-build-id"}}
	p := mustRead(t, changed(func(p *pprof.Profile) { p.Mapping = mappings }))
	if id := p.Modules[0].ID; len(id) != 0 {
		t.Errorf("the id is %x", id)
	}
}

func TestColumnsOfOneNameStayApart(t *testing.T) {
	p := mustRead(t, changed(func(p *pprof.Profile) {
		p.SampleType = append(p.SampleType, &pprof.ValueType{Type: "cpu", Unit: "cycles"})
		p.Sample[0].Value = []int64{1, 2, 3}
	}))
	if got := p.Events[1]; got.Name != "cpu-nanoseconds" || got.Weight != 2 {
		t.Errorf("the second event is %+v", got)
	}
}

func TestTheStartAndThePeriodAreKept(t *testing.T) {
	start := time.Date(2024, 5, 6, 7, 8, 9, 10, time.UTC)
	p := mustRead(t, changed(func(p *pprof.Profile) {
		p.TimeNanos = start.UnixNano()
		p.PeriodType = &pprof.ValueType{Type: "cpu", Unit: "milliseconds"}
		p.Period = 10
	}))
	if got := p.Inputs[0].Start; !got.Equal(start) {
		t.Errorf("the start is %v, want %v", got, start)
	}
	if got := p.Events[0].Sampling; got != (profile.Sampling{Period: 10e6}) {
		t.Errorf("the sampling is %+v, want a period of 10 ms", got)
	}
}

func TestInputPastALimitIsRefusedWithLittleMemory(t *testing.T) {
	const mostMiB = 300
	emptySamples := bytes.Repeat([]byte("\x12\x00"), maxEntries+1)
	for cause, data := range map[string][]byte{
		"no pprof profile":            bytes.Repeat(gzipped(make([]byte, 1<<20)), 4000),
		"expands more than 250 times": bytes.Repeat(gzipped(emptySamples[:1<<20]), 4000),
		"20 million entries":          emptySamples,
		"2^48 samples": changed(func(p *pprof.Profile) {
			p.Sample[0].Value[0] = maxTotalCount/2 + 1
			p.Sample = append(p.Sample, p.Sample[0])
		}),
		"1024 sample types": changed(func(p *pprof.Profile) {
			p.Sample = nil
			p.SampleType = slices.Repeat(p.SampleType, 513)
		}),
		"cut off": gzipped(foreign())[:60],
		"damaged": foreign()[:60],
	} {
		var err error
		usedMiB := perftest.Allocated(func() { _, err = Read(bytes.NewReader(data)) })
		if !strings.Contains(fmt.Sprint(err), cause) || usedMiB > mostMiB {
			t.Errorf("%s: got %v, with %d MiB", cause, err, usedMiB)
		}
	}
	if _, err := unpack(bytes.NewReader(emptySamples), 2<<20); !strings.Contains(fmt.Sprint(err), "more than 2 MiB") {
		t.Errorf("past the size: %v", err)
	}
}
