package stackloom_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stackloom/stackloom"
	"github.com/stackloom/stackloom/internal/perftest"
	"github.com/stackloom/stackloom/internal/testenv"
	"github.com/stackloom/stackloom/profile"
)

func TestDeferredChainsAreJoinedByCookie(t *testing.T) {
	const kernel, deferred = 0xffffffff81000000, 1<<64 - 640
	r := newPrograms(t)
	r.mapWeave(1, 1)
	r.Mmap(0, -1, kernel, 0x1000, kernel, "[kernel.kallsyms]_text")
	for time, cookie := range []uint64{7, 8, 7, 9} {
		r.Sample(2+time, 1, perftest.Kernel, kernel, deferred, cookie)
	}
	for cookie, leaf := range map[int]string{7: "dye", 8: "beat_reed"} {
		r.Round()
		r.Records = append(r.Records, perftest.Record(22, 2, cookie, 2, r.weave.At(leaf), r.weave.At("main")+1, int32(1), int32(1), 10, 1))
	}
	p := analyze(t, r.Recording, stackloom.Options{})
	const inKernel = "unknown: [kernel.kallsyms]"
	if expect(t, p, inKernel+" dye main", inKernel+" beat_reed main", inKernel+" dye main", inKernel); p.Samples[0].Stop.Incomplete() || !p.Samples[3].Stop.Incomplete() {
		t.Errorf("stops: %v and %v", p.Samples[0].Stop, p.Samples[3].Stop)
	}
}

// The layouts are those that Linux 7 writes for perf record --call-graph fp,defer.
func TestDeferredChainsOfUserCodeAndOfExec(t *testing.T) {
	const kernel, deferred = 0xffffffff81000000, 1<<64 - 640
	r := newPrograms(t)
	r.mapWeave(1, 1)
	r.Mmap(0, -1, kernel, 0x1000, kernel, "[kernel.kallsyms]_text")
	r.Records = append(r.Records,
		perftest.Record(9, 2, 1, r.dye, int32(1), int32(1), 2, 1, 2, uint64(deferred), 7),
		perftest.Record(22, 2, 7, 2, r.dye, r.weave.At("main")+1, int32(1), int32(1), 3, 1))
	r.Sample(4, 1, perftest.Kernel, kernel, deferred, 8)
	r.Exec(5, 1, "new")
	r.mapWeave(6, 1)
	r.Records = append(r.Records, perftest.Record(22, 2, 8, 1, r.weave.At("_start"), int32(1), int32(1), 7, 1))
	r.Sample(8, 1, perftest.Kernel, kernel, deferred, 9)
	r.Records = append(r.Records, perftest.Record(22, 2, 9, 1, r.dye, int32(1), int32(1), 9, 1))
	p := analyze(t, r.Recording, stackloom.Options{})
	if expect(t, p, "unknown: dye main", "unknown: [kernel.kallsyms]", "new: [kernel.kallsyms] dye"); p.Samples[0].Stop.Incomplete() || p.Samples[1].Stop != profile.InExec {
		t.Errorf("stops: %v and %v", p.Samples[0].Stop, p.Samples[1].Stop)
	}
}

func TestNonsenseInAUserChainIsNoMarker(t *testing.T) {
	r := newPrograms(t)
	r.mapWeave(1, 1)
	for time, nonsense := range []uint64{1<<64 - 1, perftest.Kernel, 1<<64 - 640} {
		r.Sample(2+time, 1, perftest.User, r.dye, nonsense, r.dye)
	}
	expect(t, analyze(t, r.Recording, stackloom.Options{}), "unknown: dye", "unknown: dye", "unknown: dye")
}

func TestBranchCallStacksAreTheStack(t *testing.T) {
	r := newPrograms(t)
	r.SampleType, r.BranchType = 1<<11, 1<<11|1<<17
	r.mapWeave(1, 1)
	row, main := r.weave.At("weave_row"), r.weave.At("main")
	for time, calls := range [][]uint64{{row, r.dye, 0, main, row, 0}, {row, r.dye, 0}} {
		r.Add(perftest.Sample{Time: 2 + int64(time), PID: 1, TID: 1, Chain: []uint64{perftest.User, r.dye, 0x1234}, Rest: perftest.Pack(len(calls)/3, 0, calls)})
	}
	p := analyze(t, r.Recording, stackloom.Options{})
	if expect(t, p, "unknown: dye weave_row main", "unknown: dye weave_row"); p.Samples[0].Stop != profile.Complete || p.Samples[1].Stop != profile.CutByRecorder {
		t.Errorf("stops: %v and %v", p.Samples[0].Stop, p.Samples[1].Stop)
	}
}

func generatedCode(addresses ...uint64) *perftest.Recording {
	r := perftest.New()
	r.Mmap(1, 77, 0x1000, 0x1000, 0x1000, "//anon")
	for i, address := range addresses {
		r.Sample(10*(i+1), 77, address)
	}
	return r
}

func TestMapFiles(t *testing.T) {
	folder := t.TempDir()
	testenv.Write(t, filepath.Join(folder, "perf-77.map"), []byte("\ufeff1000 10 LazyCompile: a b;c\r\n\r\nnonsense\n0x1A00\t0X10 old\n1a00 8 new\n1000 10 LazyCompile: a b;c"))
	p := analyze(t, generatedCode(0x100f, 0x1010, 0x1a00, 0x1a08), stackloom.Options{Symbols: []string{folder}})
	expect(t, p, "unknown: LazyCompile: a b;c", "unknown: [jit]", "unknown: new [or earlier code]", "unknown: old")
}

func TestJitdumpNamesByTime(t *testing.T) {
	record := func(kind uint32, time int, body ...any) []byte {
		return perftest.Pack(kind, uint32(16+len(perftest.Pack(body...))), time, perftest.Pack(body...))
	}
	load := func(time, address, index int, name string) []byte {
		return record(0, time, 0, address, address, 0x10, index, name)
	}
	dump := slices.Concat(perftest.Pack(uint32(0x4a695444), uint32(1), uint32(40), uint32(62), 0, 0, 0),
		record(2, 5, 0x1000, 2, 0x1000, uint32(3), uint32(0), []byte("a.js\x00"), 0x1004, uint32(9), uint32(0), []byte("\xff\x00")),
		load(5, 0x1000, 1, "first"), record(1, 15, 0, 0x1100, 0x1000, 0x1100, 0x10, 1), load(20, 0x1000, 2, "second"), load(35, 0x1000, 3, "third"), []byte{0, 0})
	r := generatedCode(0x1004, 0x1004, 0x1104, 0x1004)
	r.Mmap(2, 77, 0x9000, 0x1000, 0, filepath.ToSlash(testenv.Write(t, filepath.Join(t.TempDir(), "jit-77.dump"), dump)))
	p := analyze(t, r, stackloom.Options{})
	expect(t, p, "unknown: first", "unknown: second", "unknown: first", "unknown: third")
	if _, frame := p.Stacks.Pop(p.Samples[2].Stack); p.Frames[frame].Lines[0].File != "a.js" || p.Frames[frame].Lines[0].Line != 9 || p.Frames[frame].Start != 0x1100 {
		t.Errorf("after moving: %+v", p.Frames[frame])
	}
	if !strings.Contains(findings(p), "-k mono") {
		t.Errorf("no word of the clock: %s", findings(p))
	}
}
