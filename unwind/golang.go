package unwind

import (
	"github.com/stackloom/stackloom/internal/format/cfi"
	"github.com/stackloom/stackloom/internal/format/gopclntab"
	"github.com/stackloom/stackloom/profile"
)

func (im *image) goFunction(address uint64) (gopclntab.Function, bool) {
	if table := im.GoTable(); table != nil {
		return table.Find(address)
	}
	return gopclntab.Function{}, false
}

// isGoRoot reports whether a function starts a goroutine or a thread.
// The table also calls the signal handler outermost, though what it interrupted is on another stack.
func isGoRoot(f gopclntab.Function) bool {
	return f.IsOutermost() && string(f.Name()) != "runtime.sigtramp"
}

// fromGoTable uses the table that Go's runtime unwinds by. Unlike .debug_frame it
// is never stripped, and it knows where goroutines begin and stacks are switched.
func (q *query) fromGoTable() description {
	f, isGo := q.image.goFunction(q.address)
	if !isGo {
		return description{}
	}
	return describeGo(f, q.address, q.arch, q.row)
}

func describeGo(f gopclntab.Function, address uint64, a *arch, row *cfi.Row) description {
	size, ok := f.FrameSize(address)
	switch {
	case isGoRoot(f):
		return stopsWith(profile.Complete)
	case f.IsOutermost(), f.SwitchesStack():
		return stopsWith(profile.StackSwitch)
	case !ok:
		return stopsWith(profile.NoUnwindInfo)
	}
	*row = a.leafRow(size)
	row.Start, row.End = f.Start, f.End
	if a.hasLinkRegister() && size > 0 {
		row.Registers[a.LR] = cfi.Rule{Kind: cfi.Offset, Offset: -size}
	}
	// A signal handler makes it look as if the interrupted instruction had called this function.
	row.Signal = string(f.Name()) == "runtime.asyncPreempt"
	if row.Signal && a.hasLinkRegister() {
		if size == 0 {
			return stopsWith(profile.NoUnwindInfo)
		}
		row.CFA.Offset += a.goPushSize
		row.ReturnColumn = a.PC
		row.Registers[a.PC] = cfi.Rule{Kind: cfi.Offset, Offset: -size - a.goPushSize}
		row.Registers[a.LR] = cfi.Rule{Kind: cfi.Offset, Offset: -a.goPushSize}
	}
	return description{row: row}
}

// goLinkage relies on Go keeping the frame pointer in every function that has a frame.
func goLinkage(f gopclntab.Function, address uint64) Linkage {
	size, _ := f.FrameSize(address)
	switch {
	case isGoRoot(f):
		return LinkageRoot
	case f.IsOutermost(), f.SwitchesStack():
		return LinkageSwitch
	case size == 0:
		return LinkageOmitted
	}
	return LinkageKept
}
