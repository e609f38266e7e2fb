package unwind

import (
	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/format/cfi"
)

// A Linkage is how code at one site takes part in the chain of frame pointers.
type Linkage uint8

// The kinds of linkage.
const (
	LinkageUnknown Linkage = iota
	LinkageKept            // the chain leads to its caller
	LinkageOmitted         // the chain skips its caller, or ends
	LinkageSwitch          // it may have moved to another stack
	LinkageRoot            // it has no caller
)

// Linkage says what a chain of frame pointers can be trusted for at a file offset.
func (m *Module) Linkage(offset cpu.FileOffset) (linkage Linkage) {
	tryReading(func() { linkage = m.linkage(offset) })
	return linkage
}

func (m *Module) linkage(offset cpu.FileOffset) Linkage {
	im, address, stop := m.locate(offset)
	if stop != proceed {
		return LinkageUnknown
	}
	a := archOf(im.arch)
	if a == nil {
		return LinkageUnknown
	}
	if f, isGo := im.goFunction(address); isGo {
		return goLinkage(f, address)
	}
	// Only .eh_frame is asked: old Go describes frames by sp in .debug_frame, and keeps the pointer too.
	d := fromTable(im.tables.EHFrame, address, new(cfi.Row))
	if !d.found() && im.isEntryCode(address) {
		return LinkageRoot
	}
	return d.linkage(a)
}

func (d description) linkage(a *arch) Linkage {
	r := d.compile(a.Layout)
	if r.isRoot() {
		return LinkageRoot
	}
	switch r.kind {
	case ruleFromFP, ruleRealigned:
		return LinkageKept
	case ruleFromSP:
		if a == arm64 && r.returnOffset == r.fpOffset+8 { // gcc describes arm64 frames by sp
			return LinkageKept
		}
		return LinkageOmitted
	case ruleGeneral:
		savesFP := d.row.Registers[a.FP].Kind != cfi.SameValue
		savesReturnAddress := d.row.Registers[d.row.ReturnColumn].Kind == cfi.Offset
		if d.row.Signal || !savesFP || !savesReturnAddress {
			return LinkageOmitted
		}
	}
	return LinkageUnknown
}
