package unwind

import (
	"bytes"

	"github.com/stackloom/stackloom/internal/format/cfi"
)

// A plan is how to restore all of a caller's registers: a row without those that are unchanged.
// Few sites ever need one.
type plan struct {
	cfa          recovery
	saved        []recovery
	restores     registerSet // those of saved
	returnColumn uint8       // the register that gets the return address
	signal       bool        // the caller was interrupted, and made no call
	bytecode     []byte      // an expression that gives the position of Android's interpreter
}

// A registerSet has a bit for each DWARF register number.
type registerSet uint64

func (s registerSet) has(register uint8) bool         { return s>>register&1 != 0 }
func (s registerSet) with(register uint8) registerSet { return s | 1<<register }

// A recovery computes one value.
type recovery struct {
	cfi.Rule         // of the kind ValOffset, Register, ValExpression or Undefined
	stored     bool  // the rule gives the value's address
	column     uint8 // the register that gets the value
	expression []byte
}

// bytecodeMarker pushes "DEX1" and drops it again.
var bytecodeMarker = []byte("\x0cDEX1\x13")

func (d description) plan() *plan {
	if d.row == nil { // the file has become unreadable since its rule was made
		return &plan{}
	}
	p := &plan{cfa: d.recovery(0, d.row.CFA), returnColumn: d.row.ReturnColumn, signal: d.row.Signal}
	for column, rule := range &d.row.Registers {
		if rule.Kind == cfi.SameValue {
			continue
		}
		r := d.recovery(column, rule)
		p.saved = append(p.saved, r)
		p.restores = p.restores.with(r.column)
		if bytes.HasPrefix(r.expression, bytecodeMarker) {
			p.bytecode = r.expression
		}
	}
	return p
}

func (d description) recovery(column int, rule cfi.Rule) recovery {
	r := recovery{Rule: rule, column: uint8(column)}
	r.stored = rule.Kind == cfi.Offset || rule.Kind == cfi.Expression
	switch rule.Kind {
	case cfi.Offset:
		r.Kind = cfi.ValOffset
	case cfi.Expression, cfi.ValExpression:
		r.Kind = cfi.ValExpression
		r.expression = d.table.Expression(rule)
		r.simplify()
	}
	return r
}

// simplify replaces an expression that only adds to a register, and perhaps loads from there, by a plain rule.
func (r *recovery) simplify() {
	shortcut, loads, ok := cfi.Shortcut(r.expression)
	loadsTwice := loads && r.stored
	if ok && !loadsTwice {
		r.Rule = shortcut
		r.stored = r.stored || loads
	}
}
