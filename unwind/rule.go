package unwind

import (
	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/format/cfi"
	"github.com/stackloom/stackloom/profile"
)

type ruleKind uint8

const (
	ruleUnresolved         ruleKind = iota
	ruleFromSP                      // the CFA is sp + cfaOffset, and all that is saved lies at fixed offsets from it
	ruleFromFP                      // the same from the frame pointer
	ruleRealigned                   // the CFA is stored at fp + cfaOffset, and the caller's frame pointer at fp
	ruleGeneral                     // the plan has to be interpreted
	ruleFramePointer                // nothing describes the code: try the chain of frame pointers
	ruleUnseen                      // the same, but nothing shows whether the function has set up a frame
	ruleLeafGuess                   // nothing describes the code, and it keeps no frame pointer
	ruleLeafOrFramePointer          // a function is just being entered or left, unless the address is inside a call
	ruleStop                        // the stack ends here
)

// A rule is how to step from one site. Nearly all steps need only its few numbers.
type rule struct {
	cfaOffset    int32
	returnOffset int16
	fpOffset     int16 // 0 if the frame pointer is unchanged
	kind         ruleKind
	stop         profile.Stop
	callPad      uint8 // how much further back the call starts, if the site is a caller
	// beforePlanted is set if a return address that leads here really is the start of a signal
	// trampoline or of a coroutine. No call put it on the stack, so it must not be moved back.
	beforePlanted bool
}

// A description is what is known of the frame at one site: a row, or else a kind of rule that needs none.
type description struct {
	row   *cfi.Row
	table *cfi.Table // holds the row's expressions
	rule             // without a row
}

func stopsWith(stop profile.Stop) description {
	return description{rule: rule{kind: ruleStop, stop: stop}}
}

func (d description) found() bool { return d.row != nil || d.kind != ruleUnresolved }

// compile boils a description down to a rule.
func (d description) compile(layout cpu.Layout) rule {
	r, row := d.rule, d.row
	if row == nil {
		return r
	}
	returnRule := row.Registers[row.ReturnColumn]
	switch {
	case returnRule.Kind == cfi.Undefined:
		r.kind, r.stop = ruleStop, profile.Complete
	case row.Signal, returnRule.Kind != cfi.Offset:
		r.kind = ruleGeneral
	case row.CFA.Kind != cfi.Register:
		if p := d.plan(); p.realigns(layout) {
			r.kind, r.cfaOffset, r.returnOffset = ruleRealigned, p.cfa.Offset, int16(returnRule.Offset)
			return r
		}
		r.kind = ruleGeneral
	case !savesAtOffsets(row, layout):
		r.kind = ruleGeneral
	case row.CFA.Register == layout.SP:
		r.kind = ruleFromSP
	case row.CFA.Register == layout.FP:
		r.kind = ruleFromFP
	default:
		r.kind = ruleGeneral
	}
	r.cfaOffset, r.returnOffset, r.fpOffset = row.CFA.Offset, int16(returnRule.Offset), int16(row.Registers[layout.FP].Offset)
	return r
}

// savesAtOffsets reports whether every register can be restored later from the CFA alone.
func savesAtOffsets(row *cfi.Row, layout cpu.Layout) bool {
	for column, r := range &row.Registers {
		switch {
		case r.Kind == cfi.SameValue:
		case column == int(layout.SP):
			return false
		case r.Kind == cfi.Undefined && column != int(layout.FP):
		case r.Kind != cfi.Offset || r.Offset == 0 || r.Offset != int32(int16(r.Offset)):
			return false
		}
	}
	return true
}
