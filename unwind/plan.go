package unwind

import (
	"bytes"

	"github.com/stackloom/stackloom/internal/format/cfi"
)

// A plan is a row without its unchanged registers. Few sites ever need one.
type plan struct {
	cfa          recovery
	saved        []recovery
	restores     uint64 // a bit for each of saved
	returnColumn uint8
	signal       bool
	bytecode     []byte // an expression that gives the position of Android's interpreter
}

// A recovery computes one value.
type recovery struct {
	cfi.Rule        // of the kind ValOffset, Register, ValExpression or Undefined
	stored     bool // the rule gives the value's address
	column     uint8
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
		if p.saved, p.restores = append(p.saved, r), p.restores|1<<column; bytes.HasPrefix(r.expression, bytecodeMarker) {
			p.bytecode = r.expression
		}
	}
	return p
}

func (d description) recovery(column int, rule cfi.Rule) recovery {
	r := recovery{Rule: rule, column: uint8(column), stored: rule.Kind == cfi.Offset || rule.Kind == cfi.Expression}
	switch rule.Kind {
	case cfi.Offset:
		r.Kind = cfi.ValOffset
	case cfi.Expression, cfi.ValExpression:
		r.Kind, r.expression = cfi.ValExpression, d.table.Expression(rule)
		if shortcut, loads, ok := cfi.Shortcut(r.expression); ok && (!loads || !r.stored) {
			r.Rule, r.stored = shortcut, r.stored || loads
		}
	}
	return r
}
