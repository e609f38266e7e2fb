package stackloom_test

import (
	"testing"

	"github.com/stackloom/stackloom"
	"github.com/stackloom/stackloom/internal/perftest"
	"github.com/stackloom/stackloom/profile"
)

func TestDeferredChainsAreJoinedByCookie(t *testing.T) {
	r := newPrograms(t)
	r.mapWeave(1, 1)
	mapKernel(r.Recording)
	for time, cookie := range []uint64{7, 8, 7, 9} {
		r.Sample(2+time, 1, perftest.Kernel, kernelText, contextDeferred, cookie)
	}
	for cookie, leaf := range map[uint64]string{7: "dye", 8: "beat_reed"} {
		r.Round()
		addDeferredChain(r.Recording, 10, cookie, r.weave.At(leaf), r.weave.At("main")+1)
	}
	p := analyze(t, r.Recording, stackloom.Options{})
	const inKernel = "unknown: [kernel.kallsyms]"
	expect(t, p, inKernel+" dye main", inKernel+" beat_reed main", inKernel+" dye main", inKernel)
	if p.Samples[0].Stop.Incomplete() || !p.Samples[3].Stop.Incomplete() {
		t.Errorf("stops: %v and %v", p.Samples[0].Stop, p.Samples[3].Stop)
	}
}

// The layouts are those that Linux 7 writes for perf record --call-graph fp,defer.
func TestDeferredChainsOfUserCodeAndOfExec(t *testing.T) {
	r := newPrograms(t)
	r.mapWeave(1, 1)
	mapKernel(r.Recording)
	onlyACookie := []uint64{contextDeferred, 7}
	addRecord(r.Recording, recordSample, miscUser, 1, r.dye, int32(1), int32(1), 2, 1, len(onlyACookie), onlyACookie)
	addDeferredChain(r.Recording, 3, 7, r.dye, r.weave.At("main")+1)

	r.Sample(4, 1, perftest.Kernel, kernelText, contextDeferred, 8)
	r.Exec(5, 1, "new")
	r.mapWeave(6, 1)
	addDeferredChain(r.Recording, 7, 8, r.weave.At("_start"))

	r.Sample(8, 1, perftest.Kernel, kernelText, contextDeferred, 9)
	addDeferredChain(r.Recording, 9, 9, r.dye)

	p := analyze(t, r.Recording, stackloom.Options{})
	expect(t, p, "unknown: dye main", "unknown: [kernel.kallsyms]", "new: [kernel.kallsyms] dye")
	if p.Samples[0].Stop.Incomplete() || p.Samples[1].Stop != profile.InExec {
		t.Errorf("stops: %v and %v", p.Samples[0].Stop, p.Samples[1].Stop)
	}
}

func TestNonsenseInAUserChainIsNoMarker(t *testing.T) {
	r := newPrograms(t)
	r.mapWeave(1, 1)
	for time, nonsense := range []uint64{1<<64 - 1, perftest.Kernel, contextDeferred} {
		r.Sample(2+time, 1, perftest.User, r.dye, nonsense, r.dye)
	}
	expect(t, analyze(t, r.Recording, stackloom.Options{}), "unknown: dye", "unknown: dye", "unknown: dye")
}

func TestBranchCallStacksAreTheStack(t *testing.T) {
	const sampleBranchStack, branchCallStack, branchHardwareIndex = 1 << 11, 1 << 11, 1 << 17
	type branch struct{ From, To, Flags uint64 }
	r := newPrograms(t)
	r.SampleType = sampleBranchStack
	r.BranchType = branchCallStack | branchHardwareIndex
	r.mapWeave(1, 1)
	rowCallsDye := branch{From: r.weave.At("weave_row"), To: r.dye}
	mainCallsRow := branch{From: r.weave.At("main"), To: r.weave.At("weave_row")}
	for time, calls := range [][]branch{{rowCallsDye, mainCallsRow}, {rowCallsDye}} {
		r.Add(perftest.Sample{
			Time: 2 + int64(time), PID: 1, TID: 1,
			Chain: []uint64{perftest.User, r.dye, 0x1234},
			Rest:  perftest.Pack(len(calls), 0, calls),
		})
	}
	p := analyze(t, r.Recording, stackloom.Options{})
	expect(t, p, "unknown: dye weave_row main", "unknown: dye weave_row")
	if p.Samples[0].Stop != profile.Complete || p.Samples[1].Stop != profile.CutByRecorder {
		t.Errorf("stops: %v and %v", p.Samples[0].Stop, p.Samples[1].Stop)
	}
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
