// Package process follows threads and their address spaces through a recording.
package process

import (
	"math"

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
	module    func(*recording.Record, *recording.Mapping) *unwind.Module
	threads   map[int32]*Thread
	processes map[int32]*process
	last      *Thread // samples come in runs of one thread
}

// NewTable returns an empty table. It calls module for each mapping of code.
func NewTable(module func(*recording.Record, *recording.Mapping) *unwind.Module) *Table {
	return &Table{module: module, threads: map[int32]*Thread{}, processes: map[int32]*process{}}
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
	p.memory.CodeVersion, p.view = t.versions, nil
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

// Apply makes a record's change.
func (t *Table) Apply(r *recording.Record) {
	switch change := r.Change.(type) {
	case *recording.Mapping:
		t.addMapping(r, change)
	case *recording.Comm:
		if change.Exec {
			p := t.process(r.PID)
			p.memory.beginExec(t.hasVDSO)
			t.changeCode(p)
		}
		if t.Thread(r.PID, r.TID).Name != change.Name {
			t.start(r.PID, r.TID, change.Name)
		}
	case *recording.Fork:
		t.fork(r.PID, r.TID, change)
	}
}

func (t *Table) fork(pid, tid int32, fork *recording.Fork) {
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

func (t *Table) addMapping(r *recording.Record, m *recording.Mapping) {
	if m.Size == 0 {
		return
	}
	mapping := unwind.Mapping{Start: m.Start, End: m.Start + min(m.Size, math.MaxUint64-m.Start), Offset: m.Offset}
	if m.Code {
		mapping.Module = t.module(r, m)
		mapping.Runtime = unwind.RuntimeOf(m.Path)
	}
	if m.Kernel && m.Image == nil || mapping.Module != nil && mapping.Module.Files().Generated() {
		mapping.Offset = m.Start // there is no file, and names go by address
	}
	if m.Kernel {
		t.kernel = t.kernel.With(mapping)
		return
	}
	p := t.process(r.PID)
	if p.memory.User, p.view = p.memory.User.With(mapping), nil; m.Code {
		t.hasVDSO = t.hasVDSO || m.IsVDSO()
		p.memory.advanceExec(m.IsVDSO())
		t.changeCode(p)
	}
}
