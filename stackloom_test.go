package stackloom_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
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

func analyze(t *testing.T, r *perftest.Recording, options stackloom.Options) *profile.Profile {
	t.Helper()
	options.NoInline = true
	p, err := stackloom.Analyze(t.Context(), stackloom.Stream("test", bytes.NewReader(r.File())), options)
	if err != nil {
		t.Fatal(err)
	}
	return p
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

// Two programs are mapped at the same place, so that one address is dye in one and in nothing in the other.
type programs struct {
	*perftest.Recording
	weave *testenv.Program
	dye   uint64
}

func newPrograms(t *testing.T) programs {
	weave := testenv.Load(t, testenv.Path("internal/demo/weave"))
	r := perftest.New()
	r.BuildIDs[weave.Path] = weave.ID
	return programs{r, weave, weave.At("dye")}
}

func (r programs) mapWeave(time int, pid int32) {
	r.Mmap(time, pid, r.weave.Start, r.weave.Size, r.weave.Offset, r.weave.Path)
}

func (r programs) mapOther(time int, pid int32) {
	r.Mmap(time, pid, r.weave.Start, r.weave.Size, 0, "/no/such/other")
}

func TestASampleSeesTheMappingsOfItsTime(t *testing.T) {
	r := newPrograms(t)
	r.Comm(1, 7, 7, "app")
	for _, time := range []int{5, 15, 25, 35} { // one CPU's buffer is written before the other's
		r.Sample(time, 7, r.dye)
	}
	r.Round()
	r.mapWeave(10, 7)
	r.mapOther(20, 7)
	r.mapWeave(30, 7)
	r.Mmap(31, 7, r.weave.Start, 0, 0, "/empty")
	r.Round()
	expect(t, analyze(t, r.Recording, stackloom.Options{}), "app: [unknown]", "app: dye", "app: [other]", "app: dye")
}

func TestForkExecAndPidReuse(t *testing.T) {
	r := newPrograms(t)
	r.Comm(1, 1, 1, "parent")
	r.mapWeave(2, 1)
	r.Fork(3, 2, 2, 1)
	r.Fork(4, 1, 9, 1)
	r.mapOther(5, 1) // the child keeps its copy; the thread shares the change
	r.Sample(6, 2, r.dye)
	r.Side(4, 0, 7, int32(1), int32(1), int32(1), int32(1), 7) // the main thread exits
	r.Add(perftest.Sample{Time: 8, PID: 1, TID: 9, Chain: []uint64{r.dye}})
	r.Exec(9, 2, "child")
	r.Sample(10, 2, r.dye)
	r.mapWeave(11, 2)
	r.Fork(12, 2, 2, 1) // the pid is used again
	r.Sample(13, 2, r.dye)
	r.Add(perftest.Sample{Time: 14, PID: 3, TID: 9, Chain: []uint64{r.dye}})
	expect(t, analyze(t, r.Recording, stackloom.Options{}),
		"parent: dye", "parent: [other]", "child: [unknown]", "parent: [other]", "unknown: [unknown]")
}

func TestSamplesInsideExecBelongToTheOldProgram(t *testing.T) {
	const contextKernel, contextUser, inKernel = 1<<64 - 128, 1<<64 - 512, 0xffffffff81000000
	r := newPrograms(t)
	fromKernel := func(time int) { r.Sample(time, 1, contextKernel, inKernel, contextUser, r.dye, r.dye) }
	mapVDSO := func(time int) { r.Mmap(time, 1, 0x7f0000000000, 0x1000, 0, "[vdso]") }
	r.mapWeave(1, 1)
	mapVDSO(2)
	r.Exec(3, 1, "new")
	fromKernel(4)
	r.mapOther(5, 1) // at the same address
	fromKernel(6)
	mapVDSO(7)
	fromKernel(8)
	p := analyze(t, r.Recording, stackloom.Options{})
	expect(t, p, "new: [unknown] dye", "new: [unknown] dye", "new: [unknown] [other] [other]")
	if stops := quality.Of(p, 0).Stops; stops[profile.InExec] != 2 {
		t.Errorf("the stop reasons are %v", stops)
	}
}

func TestTheFirstExecIsNotTakenForLostMappings(t *testing.T) {
	const kernel = 0xffffffff81000000
	r := newPrograms(t)
	r.Mmap(0, -1, kernel, 0x1000, kernel, "[kernel.kallsyms]_text")
	r.Mmap(1, 2, 0x7f0000000000, 0x1000, 0, "[vdso]")
	r.Exec(2, 1, "first")
	r.Sample(3, 1, perftest.Kernel, kernel, perftest.User, r.dye)
	q := quality.Of(analyze(t, r.Recording, stackloom.Options{}), 0)
	if q.Stops[profile.InExec] != 1 || strings.Contains(fmt.Sprint(q.Findings), "outside all recorded mappings") {
		t.Errorf("stops %v, findings %v", q.Stops, q.Findings)
	}
}

func TestListedForksDoNotInheritMappings(t *testing.T) {
	r := newPrograms(t)
	r.Comm(0, 1, 1, "init")
	r.mapOther(0, 1)
	for pid := int32(2); pid <= 3; pid++ {
		r.Fork(0, pid, pid, 1)
		r.Comm(0, pid, pid, "daemon")
		r.Sample(5, pid, r.dye)
	}
	r.mapWeave(0, 3)
	r.Fork(0, 3, 4, 3)
	r.Comm(0, 3, 4, "worker")
	r.Add(perftest.Sample{Time: 6, PID: 3, TID: 4, Chain: []uint64{r.dye}})
	expect(t, analyze(t, r.Recording, stackloom.Options{}), "daemon: [unknown]", "daemon: dye", "worker: dye")
}

func TestCallersPointIntoTheirCalls(t *testing.T) {
	r := newPrograms(t)
	r.mapWeave(1, 1)
	endOfMain := r.weave.At("main") + r.weave.Symbols["main"].Size
	r.Sample(2, 1, perftest.User, r.dye, endOfMain)
	r.Sample(3, 1, perftest.User, r.dye, 0x1234, endOfMain)
	p := analyze(t, r.Recording, stackloom.Options{})
	expect(t, p, "unknown: dye main", "unknown: dye")
	if p.Samples[0].Stop.Incomplete() || !p.Samples[1].Stop.Incomplete() {
		t.Errorf("stops: %v and %v", p.Samples[0].Stop, p.Samples[1].Stop)
	}
}

func TestKernelSymbols(t *testing.T) {
	const text, module, bpf = 0xffffffff81000000, 0xffffffffc0000000, 0xffffffffc1000000
	list := func(text, end, module uint64) string {
		return fmt.Sprintf("%x T _text\n%x T read\n%x t __pfx_irq\n%x T irq\n%x T _etext\n%x t probe [snd_pcm]\n", text, text+0x100, text+0x1f0, text+0x200, end, module)
	}
	const named, unnamed = "unknown: bpf_prog_f probe irq read", "unknown: bpf_prog_f [snd-pcm.ko.xz] [kernel.kallsyms] [kernel.kallsyms]"
	for name, c := range map[string]struct{ list, want, finding string }{
		"the same boot":         {list(text, text+0x1000, module), named, ""},
		"another boot":          {list(text+0x4200000, text+0x4201000, module+0x7000), named, ""},
		"another kernel":        {list(text, text+0x2000, module), unnamed, "another kernel"},
		"hidden addresses":      {"0000000000000000 T _text\n", unnamed, "kptr_restrict"},
		"not a list":            {"hello\n", unnamed, "no kernel symbols"},
		"this machine's kernel": {"", unnamed, "another kernel 0.1-test"},
	} {
		r := perftest.New()
		r.Mmap(0, -1, text, 0x1000, text, "[kernel.kallsyms]_text")
		r.Mmap(0, -1, module, 0x1000, 0, "/lib/modules/0.1-test/snd-pcm.ko.xz")
		r.Side(17, 0, 1, uint64(bpf), uint32(0x40), uint16(1), uint16(0), "bpf_prog_f")
		r.Sample(2, 1, perftest.Kernel, bpf+1, module+9, text+0x200, text+0x105)
		var options stackloom.Options
		if c.list != "" {
			options.Kallsyms = testenv.Write(t, filepath.Join(t.TempDir(), "kallsyms"), []byte(c.list))
		}
		p := analyze(t, r, options)
		if expect(t, p, c.want); !strings.Contains(findings(p), c.finding) {
			t.Errorf("%s: findings lack %q: %s", name, c.finding, findings(p))
		}
	}
}

func TestEventsAndWeights(t *testing.T) {
	r := perftest.New()
	r.Events = []string{"cpu_core/cycles/u", "cpu_atom/cycles/u", "dummy:HG", "instructions"}
	for time, s := range []perftest.Sample{{Event: 3, Period: 5}, {Event: 0, Period: 1}, {Event: 1, Period: 1_000_000}} {
		s.Time = int64(time)
		r.Add(s)
	}
	want := []profile.Event{{Name: "cycles:u", Unit: "count", Samples: 2, Weight: 1_000_001}, {Name: "instructions", Unit: "count", Samples: 1, Weight: 5}}
	if p := analyze(t, r, stackloom.Options{}); !slices.Equal(p.Events, want) || p.Samples[0].Event != 1 {
		t.Errorf("got %+v, want %+v", p.Events, want)
	}
	if p := analyze(t, r, stackloom.Options{Filter: profile.Filter{Event: "cycles"}}); !slices.Equal(p.Events, want[:1]) {
		t.Errorf("with a filter: got %+v", p.Events)
	}
}

func TestLossesAreCountedOnceAndShown(t *testing.T) {
	r := perftest.New()
	r.ReadFormat = 16 // PERF_FORMAT_LOST
	r.Side(2, 0, 1, 1, 30)
	r.Side(13, 0, 2, 5)
	r.Side(13, 0, 0, 32) // perf's closing total, which includes the 30
	r.Side(5, 0, 3, 3, 1, 1)
	r.Side(6, 0, 4, 4, 1, 1)
	p := analyze(t, r, stackloom.Options{})
	if shown := findings(p); p.Lost != 37 || p.Throttled != 1 || !strings.Contains(shown, "lost 37") || !strings.Contains(shown, "throttled") {
		t.Errorf("lost %d, throttled %d: %s", p.Lost, p.Throttled, shown)
	}
}

func TestOneBadSampleSpoilsNoOther(t *testing.T) {
	r := newPrograms(t)
	r.mapWeave(1, 1)
	r.Records = append(r.Records, perftest.Record(9, 2, 1, r.dye, int32(1), int32(1), 2, 1, uint64(1<<60)), perftest.Record(9, 2))
	r.Sample(3, 1, r.dye)
	p := analyze(t, r.Recording, stackloom.Options{})
	if expect(t, p, "unknown: dye", "unknown: dye"); p.Samples[0].Stop.String() != "bad_sample" || len(p.Warnings) != 1 {
		t.Errorf("stop %v, warnings %q", p.Samples[0].Stop, p.Warnings)
	}
}

func TestForeignFilesAreRefusedByName(t *testing.T) {
	for start, want := range map[string]string{
		"2ELIFREP\x00": "big-endian", "PERFFILE": "PERFFILE", "\x1f\x8b": "gzip", "\x7fELF": "ELF", "python 12 1.0: cycles:\n": "text", "": "empty",
		"PERFILE2\x68\x00\x00\x00\x00\x00\x00\x00": "header", "PERFILE2\x10\x00\x00\x00\x00\x00\x00\x00": "event",
	} {
		_, err := stackloom.Analyze(t.Context(), stackloom.Stream("the.file", strings.NewReader(start)), stackloom.Options{})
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
	if _, err := stackloom.Analyze(ctx, stackloom.Stream("pipe", reader), stackloom.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestSleepsWithoutSamplesMakeAWallClock(t *testing.T) {
	const switchRecord, out = 14, 1 << 13
	r := perftest.New()
	r.Records = append(r.Records, perftest.Record(switchRecord, out, int32(1), int32(1), 10, 1), perftest.Record(switchRecord, 0, int32(1), int32(1), 40, 1))
	p := analyze(t, r, stackloom.Options{})
	p, wall, err := p.WithWallClock()
	if err != nil {
		t.Fatal(err)
	}
	if p.Events[wall].Weight != 30 {
		t.Errorf("got %+v", p.Events)
	}
}
