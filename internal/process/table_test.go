package process_test

import (
	"math"
	"testing"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/process"
	"github.com/stackloom/stackloom/recording"
	"github.com/stackloom/stackloom/unwind"
)

const (
	shell, child = 10, 20
	page         = 0x1000
)

type noFiles struct{}

func (noFiles) Image() ([]byte, uint64) { return nil, 0 }
func (noFiles) DebugFiles() [][]byte    { return nil }
func (noFiles) Generated() bool         { return false }

// mapCode maps one page of a new module.
func mapCode(table *process.Table, pid int32, path string, start uint64) *unwind.Module {
	module := unwind.NewModule(noFiles{})
	table.Map(pid, &recording.Mapping{Start: start, Size: page, Path: path, Code: true}, module)
	return module
}

func viewOf(table *process.Table, pid int32) *process.View { return table.View(table.Thread(pid, pid)) }

func moduleAt(space unwind.AddressSpace, address uint64) *unwind.Module {
	mapping, _ := space.Find(address)
	return mapping.Module
}

func TestViewKeepsItsMoment(t *testing.T) {
	table := process.NewTable()
	first := mapCode(table, shell, "/first.so", page)
	before := viewOf(table, shell)
	second := mapCode(table, shell, "/second.so", page)
	after := viewOf(table, shell)

	if moduleAt(before.User, page) != first || moduleAt(after.User, page) != second {
		t.Error("each view should have the library that was mapped at its time")
	}
	if before.CodeVersion == after.CodeVersion {
		t.Error("an address has changed its meaning, but the code version is the same")
	}
}

func TestMappingDataKeepsTheCodeVersion(t *testing.T) {
	table := process.NewTable()
	mapCode(table, shell, "/bin/sh", page)
	before := viewOf(table, shell)
	table.Map(shell, &recording.Mapping{Start: 8 * page, Size: page}, nil)
	after := viewOf(table, shell)

	if _, found := after.User.Find(8 * page); !found || after.CodeVersion != before.CodeVersion {
		t.Errorf("found: %v; version %d became %d", found, before.CodeVersion, after.CodeVersion)
	}
}

func TestForkCopiesAndThreadShares(t *testing.T) {
	const worker = shell + 1
	table := process.NewTable()
	table.Rename(shell, shell, &recording.Comm{Name: "sh"})
	program := mapCode(table, shell, "/bin/sh", page)
	table.Fork(child, child, &recording.Fork{ParentPID: shell, ParentTID: shell})
	table.Fork(shell, worker, &recording.Fork{ParentPID: shell, ParentTID: shell})
	late := mapCode(table, shell, "/late.so", 2*page)

	if name := table.Thread(child, child).Name; name != "sh" {
		t.Errorf("the child is named %q, want its parent's name", name)
	}
	if space := viewOf(table, child).User; moduleAt(space, page) != program || moduleAt(space, 2*page) != nil {
		t.Error("the child should have what was mapped before the fork, and no more")
	}
	if moduleAt(table.View(table.Thread(shell, worker)).User, 2*page) != late {
		t.Error("a thread lacks what its process mapped after it started")
	}
}

func TestListedProcessInheritsNothing(t *testing.T) {
	table := process.NewTable()
	mapCode(table, shell, "/bin/sh", page)
	own := mapCode(table, child, "/bin/cat", 2*page)
	table.Fork(child, child, &recording.Fork{ParentPID: shell, ParentTID: shell, Listed: true})

	if space := viewOf(table, child).User; moduleAt(space, page) != nil || moduleAt(space, 2*page) != own {
		t.Error("a process that ran before the recording should have only the mappings that were listed for it")
	}
}

func TestReusedPidIsAnotherProcess(t *testing.T) {
	const worker = child + 1
	table := process.NewTable()
	mapCode(table, child, "/bin/old", page)
	old := table.Thread(child, worker)
	table.Fork(child, child, &recording.Fork{ParentPID: shell, ParentTID: shell})

	current := table.Thread(child, worker)
	if current == old || moduleAt(table.View(current).User, page) != nil {
		t.Error("a thread of the new process has the entry or the mappings of the old one")
	}
}

func TestOnlyAnotherNameMakesAnotherThread(t *testing.T) {
	table := process.NewTable()
	table.Rename(shell, shell, &recording.Comm{Name: "sh"})
	first := table.Thread(shell, shell)
	table.Rename(shell, shell, &recording.Comm{Name: "sh"})
	if table.Thread(shell, shell) != first {
		t.Error("the same name made another thread")
	}
	table.Rename(shell, shell, &recording.Comm{Name: "make"})
	if renamed := table.Thread(shell, shell); renamed.Name != "make" || first.Name != "sh" {
		t.Errorf("the names are %q and then %q, want sh and then make", first.Name, renamed.Name)
	}
	if name := table.Thread(0, 0).Name; name != "swapper" {
		t.Errorf("the idle task is named %q, want swapper, as in perf", name)
	}
}

func TestKernelIsInEveryView(t *testing.T) {
	const start = math.MaxUint64 - 4*page + 1
	table := process.NewTable()
	before := viewOf(table, shell)
	kernel := unwind.NewModule(noFiles{})
	table.Map(-1, &recording.Mapping{Start: start, Size: 8 * page, Code: true, Kernel: true}, kernel)

	if moduleAt(viewOf(table, shell).Kernel, start+page) != kernel {
		t.Error("a process lacks the kernel, whose size passes the end of memory")
	}
	if moduleAt(before.Kernel, start+page) != nil {
		t.Error("an earlier view has changed")
	}
}

// Both programs are linked for the same addresses, so only the order of the records tells them apart.
func TestSampleInExecIsOfTheOldProgram(t *testing.T) {
	table := process.NewTable()
	old := mapCode(table, shell, "/bin/sh", page)
	mapCode(table, shell, "[vdso]", 9*page)
	inKernel := &recording.Stack{Kernel: cpu.NewChain(math.MaxUint64 - page), User: cpu.NewChain(page)}
	inUser := &recording.Stack{User: cpu.NewChain(page)}

	table.Rename(shell, shell, &recording.Comm{Name: "cat", Exec: true})
	mapCode(table, shell, "/bin/cat", page)
	loading := viewOf(table, shell)
	if !loading.InExec(inKernel) || moduleAt(loading.BeforeExec, page) != old {
		t.Error("while the program loads, a sample in the kernel should be of the one before")
	}
	if loading.InExec(inUser) {
		t.Error("a sample in user code cannot be in exec")
	}

	mapCode(table, shell, "[vdso]", 9*page)
	if loaded := viewOf(table, shell); loaded.InExec(inKernel) || !loaded.MayBeStarting() {
		t.Error("once the vDSO is mapped, the new program should be starting")
	}
	mapCode(table, shell, "/libc.so", 4*page)
	if viewOf(table, shell).MayBeStarting() {
		t.Error("a program that has mapped a library has started")
	}
}
