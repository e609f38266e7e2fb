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
	var out bytes.Buffer
	p, _ := pprof.ParseUncompressed(foreign())
	change(p)
	_ = p.WriteUncompressed(&out)
	return out.Bytes()
}

func mustOpen(t *testing.T, data []byte) *profile.Profile {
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
			if got, want := mustOpen(t, data).Events[0].Name, reference.SampleType[index].Type; got != want {
				t.Errorf("%s: the default is %s, want %s", name, got, want)
			}
		}
	}
}

func TestOtherFilesAreNotTakenForPprof(t *testing.T) {
	for _, start := range []string{
		"", "\n\n\n\n\n\n\n\n\n\n\n\n\n\n", "Hi", "\x00\x00\x00\x00", "2ELIFREP\x00\x00", "PK\x03\x04\x14\x00", "\x28\xb5\x2f\xfd\x00", "\x7fELF\x02\x01", "\x0a\x0d\x0d\x0a\x00\x00",
	} {
		if Detect([]byte(start)) {
			t.Errorf("%q is", start)
		}
	}
}

func TestWhatAFileSaysOfItsFrames(t *testing.T) {
	p := mustOpen(t, changed(func(p *pprof.Profile) {
		f := &pprof.Function{ID: 2, Name: "malloc"}
		l := &pprof.Location{ID: 2, Line: []pprof.Line{{Function: f}}}
		p.Function, p.Location, p.Sample[0].Location = append(p.Function, f), append(p.Location, l), []*pprof.Location{l, p.Location[0]}
		p.DropFrames, p.Location[0].IsFolded, p.Mapping = "mall.*", true, []*pprof.Mapping{{ID: 1, BuildID: "abcd/go-build-id"}}
		p.SampleType, p.Sample[0].Value = append(p.SampleType, &pprof.ValueType{Type: "cpu", Unit: "cycles"}), []int64{1, 2, 3}
	}))
	if got := fmt.Sprintf("%s %v %x %s", p.Names(p.Samples[0].Stack), p.Functions[0].Shared, p.Modules[0].ID, p.Events[1].Name); got != "[main.work] true  cpu-nanoseconds" {
		t.Error(got)
	}
	var out bytes.Buffer
	if err := export.Pprof(&out, p, profile.Measure{}); err != nil {
		t.Fatal(err)
	}
	if again, err := pprof.Parse(&out); err != nil || !again.Location[0].IsFolded || again.Location[1].IsFolded {
		t.Errorf("exported as %v (%v)", again, err)
	}
}

func TestInputPastALimitIsRefusedWithLittleMemory(t *testing.T) {
	emptySamples := bytes.Repeat([]byte("\x12\x00"), maxEntries+1)
	for cause, data := range map[string][]byte{
		"no pprof profile":            bytes.Repeat(gzipped(make([]byte, 1<<20)), 4000),
		"expands more than 250 times": bytes.Repeat(gzipped(emptySamples[:1<<20]), 4000),
		"20 million entries":          emptySamples,
		"2^48 samples": changed(func(p *pprof.Profile) {
			p.Sample[0].Value[0] = maxTotalCount/2 + 1
			p.Sample = append(p.Sample, p.Sample[0])
		}),
		"1024 sample types": changed(func(p *pprof.Profile) { p.Sample, p.SampleType = nil, slices.Repeat(p.SampleType, 513) }),
		"cut off":           gzipped(foreign())[:60],
		"damaged":           foreign()[:60],
	} {
		var err error
		if used := perftest.Allocated(func() { _, err = Read(bytes.NewReader(data)) }); !strings.Contains(fmt.Sprint(err), cause) || used > 300 {
			t.Errorf("%s: got %v, with %d MiB", cause, err, used)
		}
	}
	if _, err := unpack(bytes.NewReader(emptySamples), 2<<20); !strings.Contains(fmt.Sprint(err), "more than 2 MiB") {
		t.Errorf("past the size: %v", err)
	}
}
