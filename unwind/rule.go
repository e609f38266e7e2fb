package unwind

import (
	"math"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/format/cfi"
)

type ruleKind uint8

const (
	ruleUnresolved         ruleKind = iota
	ruleFromSP                      // the CFA is sp + cfaOffset, and all that is saved lies at fixed offsets from it
	ruleFromFP                      // the same from the frame pointer
	ruleGeneral                     // the plan has to be interpreted
	ruleFramePointer                // nothing describes the code: try the chain of frame pointers
	ruleLeafGuess                   // nothing describes the code, and it keeps no frame pointer
	ruleLeafOrFramePointer          // a function is just being entered or left, unless the address is inside a call
	ruleStop                        // the stack ends here
)

// A rule is how to step from one site. Nearly all steps need only its few numbers.
type rule struct {
	plan         *plan
	cfaOffset    int32
	returnOffset int16
	fpOffset     int16 // 0 if the frame pointer is unchanged
	kind         ruleKind
	stop         Stop
	// beforeSignalReturn is set if a return address that leads here really is the start
	// of a signal trampoline. No call put it on the stack, so it must not be moved back.
	beforeSignalReturn bool
}

// A plan is a row of call frame information without its unchanged registers.
type plan struct {
	table        *cfi.Table // holds the expressions
	cfa          cfi.Rule
	saved        []recovery
	returnColumn uint8
	signal       bool
}

// A recovery restores one register.
type recovery struct {
	cfi.Rule
	column uint8
}

func stopRule(stop Stop) rule { return rule{kind: ruleStop, stop: stop} }

// compile boils a row down to a rule. The table supplies the row's expressions.
func compile(row *cfi.Row, table *cfi.Table, layout cpu.Layout) rule {
	returnRule := row.Registers[row.ReturnColumn]
	if returnRule.Kind == cfi.Undefined {
		return stopRule(Complete)
	}
	var saved [cfi.Columns]recovery
	count, simple := 0, !row.Signal && row.CFA.Kind == cfi.Register && returnRule.Kind == cfi.Offset
	for column, r := range &row.Registers {
		if r.Kind == cfi.SameValue {
			continue
		}
		saved[count] = recovery{r, uint8(column)}
		count++
		simple = simple && column != int(layout.SP) &&
			(r.Kind == cfi.Offset && r.Offset != 0 && r.Offset >= math.MinInt16 && r.Offset <= math.MaxInt16 ||
				r.Kind == cfi.Undefined && column != int(layout.FP))
	}
	r := rule{kind: ruleGeneral, plan: &plan{
		cfa: row.CFA, saved: append([]recovery(nil), saved[:count]...),
		returnColumn: row.ReturnColumn, signal: row.Signal, table: table,
	}}
	if simple && (row.CFA.Register == layout.SP || row.CFA.Register == layout.FP) {
		r.kind, r.cfaOffset = ruleFromSP, row.CFA.Offset
		r.returnOffset, r.fpOffset = int16(returnRule.Offset), int16(row.Registers[layout.FP].Offset)
		if row.CFA.Register == layout.FP {
			r.kind = ruleFromFP
		}
	}
	return r
}
