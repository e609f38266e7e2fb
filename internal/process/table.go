// Package process follows threads and their address spaces through a recording.
package process

import (
	"math"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/recording"
	"github.com/stackloom/stackloom/unwind"
)

const (
	defaultName = "unknown"
	idleName    = "swapper"
)

// A Thread is a thread under one name. Renaming it makes a new Thread.
type Thread struct {
	PID, TID int32
	Name     string
	// Label is the caller's to use. It starts as 0.
	Label int

	process *process
}

type process struct {
	memory   View
	view     *View // a copy of memory that samples share, or nil after a change
	replaced bool  // another process has its pid now
}

// A Table is the state of the recorded machine. It has to be given the records in time order.
//
// Nothing is dropped when a thread exits: samples of its last moments follow the
// exit record, and other threads go on without the main one.
type Table struct {
	kernel    unwind.AddressSpace
	versions  uint32
	hasVDSO   bool
	threads   map[int32]*Thread
	processes map[int32]*process
	last      *Thread // samples come in runs of one thread
}

// NewTable returns an empty table.
func NewTable() *Table {
	return &Table{threads: map[int32]*Thread{}, processes: map[int32]*process{}}
}

// ForgetProcesses starts afresh with all but the kernel, so that an id that comes again is of a new thread.
func (t *Table) ForgetProcesses() {
	clear(t.threads)
	clear(t.processes)
	t.last = nil
}

// Thread returns the thread that has a tid now.
func (t *Table) Thread(pid, tid int32) *Thread {
	if t.last == nil || t.last.TID != tid {
		t.last = t.threads[tid]
	}
	switch {
	case t.last != nil && t.last.PID == pid && !t.last.process.replaced:
		return t.last
	case pid == 0:
		return t.start(pid, tid, idleName)
	}
	return t.start(pid, tid, defaultName)
}

// NameOf returns the name of the last thread that had a tid, if it was of that process and its name is known.
func (t *Table) NameOf(pid, tid int32) (name string, isKnown bool) {
	thread := t.threads[tid]
	if thread == nil || thread.PID != pid || thread.Name == defaultName {
		return "", false
	}
	return thread.Name, true
}

// Space returns the mappings that a process has now.
func (t *Table) Space(pid int32) unwind.AddressSpace { return t.process(pid).memory.User }

// View returns what the thread's addresses mean now. Later changes do not affect the result.
func (t *Table) View(thread *Thread) *View {
	p := thread.process
	if p.memory.Kernel != t.kernel {
		p.memory.Kernel = t.kernel
		t.changeCode(p)
	}
	if p.view == nil {
		p.view = new(p.memory)
	}
	return p.view
}

func (t *Table) changeCode(p *process) {
	t.versions++
	p.memory.CodeVersion = t.versions
	p.view = nil
}

func (t *Table) start(pid, tid int32, name string) *Thread {
	t.last = &Thread{PID: pid, TID: tid, Name: name, process: t.process(pid)}
	t.threads[tid] = t.last
	return t.last
}

func (t *Table) process(pid int32) *process {
	p := t.processes[pid]
	if p == nil {
		p = &process{}
		t.processes[pid] = p
	}
	return p
}

// Rename names a thread. After an exec, its process has no mappings.
func (t *Table) Rename(pid, tid int32, comm *recording.Comm) {
	if comm.Exec {
		p := t.process(pid)
		p.memory.beginExec(t.hasVDSO)
		t.changeCode(p)
	}
	if t.Thread(pid, tid).Name != comm.Name {
		t.start(pid, tid, comm.Name)
	}
}

// Fork starts a thread with the name of its parent. A new process gets a copy of its parent's mappings.
func (t *Table) Fork(pid, tid int32, fork *recording.Fork) {
	if fork.Listed {
		return // its name and mappings are listed too, perhaps before this record
	}
	parent := t.Thread(fork.ParentPID, fork.ParentTID)
	if pid != fork.ParentPID {
		if old := t.processes[pid]; old != nil {
			old.replaced = true
		}
		t.processes[pid] = &process{memory: View{User: parent.process.memory.User}}
	}
	t.start(pid, tid, parent.Name)
}

// Map adds a mapping to a process, or to the kernel. The module is nil unless the mapping is of code.
func (t *Table) Map(pid int32, m *recording.Mapping, module *unwind.Module) {
	end := m.Start + min(m.Size, math.MaxUint64-m.Start)
	mapping := unwind.Mapping{Start: m.Start, End: end, Offset: cpu.FileOffset(m.Offset), Module: module}
	if module != nil {
		mapping.Runtime = unwind.RuntimeOf(m.Path)
	}
	if m.Kernel && m.Image == nil || module != nil && module.Files().Generated() {
		mapping.Offset = cpu.FileOffset(m.Start) // there is no file, and names go by address
	}
	if m.Kernel {
		t.kernel = t.kernel.With(mapping)
		return
	}
	p := t.process(pid)
	p.memory.User = p.memory.User.With(mapping)
	p.view = nil
	if module != nil {
		t.hasVDSO = t.hasVDSO || m.IsVDSO()
		p.memory.advanceExec(m.IsVDSO())
		t.changeCode(p)
	}
}
