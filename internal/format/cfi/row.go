package cfi

import (
	"fmt"
	"math"

	"github.com/stackloom/stackloom/internal/format/cursor"
)

// Columns is the number of registers tracked: enough for the general ones of every architecture.
const Columns = 33

// maxRemembered limits the nesting of DW_CFA_remember_state.
const maxRemembered = 64

// A Kind says how a value of the caller is recovered.
type Kind uint8

// The register rules of DWARF 5, section 6.4.1.
const (
	SameValue     Kind = iota // also what an unmentioned register has
	Undefined                 // for the return address: this is the outermost frame
	Offset                    // stored at CFA + Offset
	ValOffset                 // is CFA + Offset
	Register                  // is Register + Offset
	Expression                // stored at the address that the expression gives
	ValExpression             // is what the expression gives
)

// A Rule recovers one value. For expressions, Offset locates the bytes: see Table.Expression.
type Rule struct {
	Kind     Kind
	Register uint8
	Offset   int32
}

// A Row says how to get from one instruction's frame to its caller's. Its rules count from the CFA,
// the canonical frame address, which is the value that the stack pointer had just before the call.
type Row struct {
	CFA          Rule // Register or ValExpression
	Registers    [Columns]Rule
	ReturnColumn uint8
	Start, End   uint64 // of the code that the description covers
	Signal       bool   // the caller was interrupted, so its pc is not a return address
}

// Row fills row with the rules in force at pc.
func (t *Table) Row(pc uint64, row *Row) error {
	var d description
	if err := t.find(pc, &d); err != nil {
		return err
	}
	if d.cie.returnColumn >= Columns {
		return fmt.Errorf("%s+%#x: return address in column %d: %w",
			t.name, d.cie.offset, d.cie.returnColumn, ErrUnsupported)
	}
	// The machine works on copies, as pointers in it would put the originals on the heap.
	m := machine{table: t, cie: d.cie, location: d.start, pc: pc}
	m.row.ReturnColumn = uint8(d.cie.returnColumn)
	m.row.Signal = d.cie.signal
	m.row.Start, m.row.End = d.start, d.end
	if err := m.run(d.cie.initial); err != nil {
		return err
	}
	m.initial = m.row.Registers
	err := m.run(d.program)
	*row = m.row
	return err
}

// Expression returns the bytes of an expression rule.
func (t *Table) Expression(rule Rule) []byte {
	c := cursor.At(t.Data, uint64(uint32(rule.Offset)))
	return c.Bytes(c.ULEB())
}

// A machine runs call frame instructions until its location passes pc.
type machine struct {
	table        *Table
	cie          common
	row          Row
	location, pc uint64
	initial      [Columns]Rule
	cfaOffset    int32 // outlasts an expression, as hand-written code expects when it goes back to a register
	depth        int   // of remembered states, of which compilers need one at a time
	remembered   state
	buried       []state
	unsupported  bool
}

// A state is what DW_CFA_remember_state keeps.
type state struct {
	cfa       Rule
	cfaOffset int32
	registers [Columns]Rule
}

func (m *machine) run(c cursor.Cursor) error {
	for c.More() && m.location <= m.pc {
		at := c.Pos()
		op := c.U8()
		operand := uint64(op &^ cfaHighBits)
		switch op & cfaHighBits {
		case cfaAdvanceLoc:
			m.location += operand * m.cie.codeAlign
		case cfaOffset:
			m.set(operand, m.scaled(Offset, int64(c.ULEB())))
		case cfaRestore:
			m.restore(operand)
		default:
			m.extended(op, &c)
		}
		if m.unsupported {
			return fmt.Errorf("%s+%#x: %w", m.table.name, at, ErrUnsupported)
		}
	}
	return c.Err(m.table.name)
}

// extended runs an instruction whose operands all follow its first byte.
func (m *machine) extended(op uint8, c *cursor.Cursor) {
	cfa := &m.row.CFA
	switch op {
	case cfaNop:
	case cfaSetLoc:
		m.location = m.table.readAddress(c, &m.cie)
	case cfaAdvanceLoc1, cfaAdvanceLoc2, cfaAdvanceLoc4:
		m.location += c.Uint(1<<(op-cfaAdvanceLoc1)) * m.cie.codeAlign
	case cfaRememberState:
		m.rememberState()
	case cfaRestoreState:
		m.restoreState()
	case cfaDefCFA:
		*cfa = Rule{Kind: Register, Register: column(c.ULEB())}
		m.setCFAOffset(int64(c.ULEB()))
	case cfaDefCFASF:
		*cfa = Rule{Kind: Register, Register: column(c.ULEB())}
		m.setCFAOffset(c.SLEB() * m.cie.dataAlign)
	case cfaDefCFARegister:
		*cfa = Rule{Kind: Register, Register: column(c.ULEB()), Offset: m.cfaOffset}
	case cfaDefCFAOffset:
		m.setCFAOffset(int64(c.ULEB()))
	case cfaDefCFAOffsetSF:
		m.setCFAOffset(c.SLEB() * m.cie.dataAlign)
	case cfaDefCFAExpression:
		*cfa = expression(ValExpression, c)
	case cfaNegateRAState, cfaNegateRAStateWithPC: // needless, as every return address is stripped of its signature
	case cfaSetRAState: // likewise
		c.ULEB()
		c.SLEB()
	case cfaGNUArgsSize:
		c.ULEB()
	default:
		m.defineRegister(op, c)
	}
}

// defineRegister runs an instruction that changes the rule of one register.
func (m *machine) defineRegister(op uint8, c *cursor.Cursor) {
	register := c.ULEB()
	switch op {
	case cfaRestoreExtended:
		m.restore(register)
	case cfaUndefined:
		m.set(register, Rule{Kind: Undefined})
	case cfaSameValue:
		m.set(register, Rule{Kind: SameValue})
	case cfaRegister:
		m.set(register, Rule{Kind: Register, Register: column(c.ULEB())})
	case cfaOffsetExtended:
		m.set(register, m.scaled(Offset, int64(c.ULEB())))
	case cfaOffsetExtendedSF:
		m.set(register, m.scaled(Offset, c.SLEB()))
	case cfaGNUNegativeOffsetExtended:
		m.set(register, m.scaled(Offset, -int64(c.ULEB())))
	case cfaValOffset:
		m.set(register, m.scaled(ValOffset, int64(c.ULEB())))
	case cfaValOffsetSF:
		m.set(register, m.scaled(ValOffset, c.SLEB()))
	case cfaExpression:
		m.set(register, expression(Expression, c))
	case cfaValExpression:
		m.set(register, expression(ValExpression, c))
	default:
		m.unsupported = true
	}
}

func (m *machine) rememberState() {
	if m.depth == maxRemembered {
		m.unsupported = true
		return
	}
	if m.depth > 0 {
		m.buried = append(m.buried, m.remembered)
	}
	m.remembered = state{cfa: m.row.CFA, cfaOffset: m.cfaOffset, registers: m.row.Registers}
	m.depth++
}

func (m *machine) restoreState() {
	if m.depth == 0 {
		m.unsupported = true
		return
	}
	m.row.CFA = m.remembered.cfa
	m.row.Registers = m.remembered.registers
	m.cfaOffset = m.remembered.cfaOffset
	m.depth--
	if m.depth > 0 {
		m.remembered = m.buried[m.depth-1]
		m.buried = m.buried[:m.depth-1]
	}
}

// column maps every register that is not tracked to one that is never known.
func column(register uint64) uint8 { return uint8(min(register, Columns)) }

func expression(kind Kind, c *cursor.Cursor) Rule {
	at := c.Pos()
	c.Skip(c.ULEB())
	return Rule{Kind: kind, Offset: int32(at)}
}

func (m *machine) set(register uint64, rule Rule) {
	if register < Columns {
		m.row.Registers[register] = rule
	}
}

func (m *machine) restore(register uint64) {
	if register < Columns {
		m.row.Registers[register] = m.initial[register]
	}
}

func (m *machine) setCFAOffset(offset int64) {
	m.cfaOffset = m.narrow(offset)
	if m.row.CFA.Kind == Register {
		m.row.CFA.Offset = m.cfaOffset
	}
}

func (m *machine) scaled(kind Kind, factor int64) Rule {
	return Rule{Kind: kind, Offset: m.narrow(factor * m.cie.dataAlign)}
}

func (m *machine) narrow(offset int64) int32 {
	// 32-bit producers write negative offsets as their unsigned value.
	if m.table.wordSize == 8 && (offset < math.MinInt32 || offset > math.MaxInt32) {
		m.unsupported = true
	}
	return int32(offset)
}
