package stackloom_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stackloom/stackloom"
	"github.com/stackloom/stackloom/internal/perftest"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/quality"
)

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
	r.Side(recordExit, 0, 7, int32(1), int32(1), int32(1), int32(1), 7) // the main thread exits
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
	r := newPrograms(t)
	fromKernel := func(time int) { r.Sample(time, 1, perftest.Kernel, kernelText, perftest.User, r.dye, r.dye) }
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
	r := newPrograms(t)
	mapKernel(r.Recording)
	r.Mmap(1, 2, 0x7f0000000000, 0x1000, 0, "[vdso]")
	r.Exec(2, 1, "first")
	r.Sample(3, 1, perftest.Kernel, kernelText, perftest.User, r.dye)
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
