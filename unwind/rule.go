package unwind

import (
	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/format/cfi"
	"github.com/stackloom/stackloom/profile"
)

// A ruleKind is a way to step. The first ones compute the CFA, the canonical frame address: that is the
// stack pointer as it was in the caller, and what a function has saved is found relative to it.
type ruleKind uint8

const (
	ruleUnresolved ruleKind = iota

	// A table describes the frame.
	ruleFromSP    // the CFA is sp + cfaOffset, and all that is saved lies at fixed offsets from it
	ruleFromFP    // the same from the frame pointer
	ruleRealigned // the CFA is stored at fp + cfaOffset, and the caller's frame pointer at fp
	ruleGeneral   // the plan has to be interpreted

	// Nothing describes the frame. A leaf is a function that has left the stack as it was when it was called.
	ruleFramePointer       // try the chain of frame pointers
	ruleUnseen             // the same, but nothing shows whether the function has set up a frame
	ruleLeafGuess          // the code keeps no frame pointer, so it can only be taken for a leaf
	ruleLeafOrFramePointer // a function is just being entered or left, unless the address is inside a call

	ruleStop // the stack ends here
)

// isSimple reports whether the rule's own numbers are all that a step needs.
func (k ruleKind) isSimple() bool { return k <= ruleFromFP }

func (k ruleKind) isFromTable() bool { return k <= ruleGeneral }

// A rule is how to step from one site. Nearly all steps need only its few numbers.
type rule struct {
	cfaOffset    int32
	returnOffset int16
	fpOffset     int16 // 0 if the frame pointer is unchanged
	kind         ruleKind
	stop         profile.Stop
	callPad      uint8 // how much further back the call starts, if the site is a caller
	// beforePlanted is set if a return address that leads here is [Planted], and so must not be moved back.
	beforePlanted bool
}

// isRoot reports whether the frame has no caller.
func (r rule) isRoot() bool { return r.kind == ruleStop && r.stop == profile.Complete }

// A description is what is known of the frame at one site. That is a row, the line of an unwind table
// that says where each of the caller's registers is, or else a kind of rule that needs none.
type description struct {
	row   *cfi.Row
	table *cfi.Table // holds the row's expressions
	rule             // without a row
}

func withoutRow(kind ruleKind) description { return description{rule: rule{kind: kind}} }

func stopsWith(stop profile.Stop) description {
	return description{rule: rule{kind: ruleStop, stop: stop}}
}

func (d description) found() bool { return d.row != nil || d.kind != ruleUnresolved }

// compile boils a description down to a rule.
func (d description) compile(layout cpu.Layout) rule {
	r := d.rule
	row := d.row
	if row == nil {
		return r
	}
	returnRule := row.Registers[row.ReturnColumn]
	r.returnOffset = int16(returnRule.Offset)
	r.cfaOffset = row.CFA.Offset
	r.fpOffset = int16(row.Registers[layout.FP].Offset)
	r.kind = ruleGeneral
	switch {
	case returnRule.Kind == cfi.Undefined:
		r.kind = ruleStop
		r.stop = profile.Complete
	case row.Signal, returnRule.Kind != cfi.Offset:
		return r
	case row.CFA.Kind != cfi.Register:
		if p := d.plan(); p.realigns(layout) {
			r.kind = ruleRealigned
			r.cfaOffset = p.cfa.Offset
			r.fpOffset = 0
		}
	case row.CFA.Register == layout.SP && savesAtOffsets(row, layout):
		r.kind = ruleFromSP
	case row.CFA.Register == layout.FP && savesAtOffsets(row, layout):
		r.kind = ruleFromFP
	}
	return r
}

// savesAtOffsets reports whether every register can be restored later from the CFA alone.
func savesAtOffsets(row *cfi.Row, layout cpu.Layout) bool {
	for column, r := range &row.Registers {
		if r.Kind == cfi.SameValue {
			continue
		}
		isLost := r.Kind == cfi.Undefined && column != int(layout.FP)
		isAtOffset := r.Kind == cfi.Offset && r.Offset != 0 && fitsRule(r.Offset)
		if column == int(layout.SP) || !isLost && !isAtOffset {
			return false
		}
	}
	return true
}

// fitsRule reports whether a rule has room for the offset of a saved register.
func fitsRule(offset int32) bool { return offset == int32(int16(offset)) }
