package unwind

import (
	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/format/cfi"
	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/profile"
)

// A Chain is addresses that were collected while recording, innermost first.
type Chain struct {
	Addresses []uint64
	Space     AddressSpace
	Arch      cpu.Arch
	Adjusted  bool // the callers point into their calls already
	// KeepUnmapped is for chains that can be trusted beyond code that is not listed, as the kernel's own can.
	KeepUnmapped bool
}

// Place appends a frame for each address of a chain. It ends at the first caller
// that lies in no code, and then returns MapMissing. The frames have no SP.
func (u *Unwinder) Place(dst []Frame, chain *Chain) ([]Frame, profile.Stop) {
	back := uint64(1)
	if a := archOf(chain.Arch); a != nil {
		back = a.CallBack
	}
	if chain.Adjusted {
		back = 0
	}
	u.recent.use(chain.Space)
	code := &noCode
	for i, address := range chain.Addresses {
		if i > 0 {
			if address == 0 {
				break
			}
			address -= back
		}
		if code == nil || address-code.start >= code.size {
			code = u.recent.find(address)
		}
		switch {
		case code != nil:
			dst = append(dst, Frame{PC: address, Site: u.table.intern(code.module, address+code.toOffset)})
		case i == 0 || chain.KeepUnmapped:
			dst = append(dst, Frame{PC: address, Site: u.table.intern(nil, address)})
		default:
			return dst, profile.MapMissing
		}
	}
	return dst, profile.Complete
}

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
func (m *Module) Linkage(offset uint64) (linkage Linkage) {
	_ = workers.Guard(func() error { // a file that cannot be read leaves it unknown
		im, address, stop := m.locate(offset)
		if stop != proceed || archOf(im.arch) == nil {
			return nil
		}
		a := archOf(im.arch)
		if f, isGo := im.goFunction(address); isGo {
			linkage = goLinkage(f, address)
			return nil
		}
		// Only .eh_frame is asked: old Go describes frames by sp in .debug_frame, and keeps the pointer too.
		var row cfi.Row
		d := fromTable(im.tables.EHFrame, address, &row)
		switch r := d.compile(a.Layout); {
		case r.kind == ruleStop && r.stop == profile.Complete, !d.found() && im.isEntryCode(address):
			linkage = LinkageRoot
		case r.kind == ruleFromFP, r.kind == ruleRealigned,
			r.kind == ruleFromSP && a == arm64 && r.returnOffset == r.fpOffset+8: // gcc describes arm64 frames by sp
			linkage = LinkageKept
		case r.kind == ruleFromSP, r.kind == ruleGeneral && (row.Signal || row.Registers[a.FP].Kind == cfi.SameValue || row.Registers[row.ReturnColumn].Kind != cfi.Offset):
			linkage = LinkageOmitted
		}
		return nil
	})
	return linkage
}
