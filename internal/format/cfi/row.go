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

// A Row says how to get from one instruction's frame to its caller's.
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
	if d.returnColumn >= Columns {
		return fmt.Errorf("%s+%#x: return address in column %d: %w", t.name, d.offset, d.returnColumn, ErrUnsupported)
	}
	// The machine works on copies, as pointers in it would put the originals on the heap.
	m := machine{table: t, cie: d.common, location: d.start, pc: pc}
	m.row.ReturnColumn, m.row.Signal, m.row.Start, m.row.End = uint8(d.returnColumn), d.signal, d.start, d.end
	if err := m.run(d.initial); err != nil {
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
		switch op := c.U8(); op >> 6 {
		case 1: // advance_loc
			m.location += uint64(op&0x3f) * m.cie.codeAlign
		case 2: // offset
			m.set(uint64(op&0x3f), m.scaled(Offset, int64(c.ULEB())))
		case 3: // restore
			m.restore(uint64(op & 0x3f))
		default:
			m.extended(op, &c)
		}
		if m.unsupported {
			return fmt.Errorf("%s+%#x: %w", m.table.name, at, ErrUnsupported)
		}
	}
	return c.Err(m.table.name)
}

func (m *machine) extended(op uint8, c *cursor.Cursor) {
	cfa := &m.row.CFA
	switch op {
	case 0x00, 0x2c, 0x2d: // nop; Arm's negate_ra_state, needless as every return address is stripped
	case 0x01: // set_loc
		m.location = m.table.readAddress(c, &m.cie)
	case 0x02, 0x03, 0x04: // advance_loc1, 2 and 4
		m.location += c.Uint(1<<(op-2)) * m.cie.codeAlign
	case 0x05: // offset_extended
		m.set(c.ULEB(), m.scaled(Offset, int64(c.ULEB())))
	case 0x06: // restore_extended
		m.restore(c.ULEB())
	case 0x07:
		m.set(c.ULEB(), Rule{Kind: Undefined})
	case 0x08:
		m.set(c.ULEB(), Rule{Kind: SameValue})
	case 0x09:
		m.set(c.ULEB(), Rule{Kind: Register, Register: column(c.ULEB())})
	case 0x0a: // remember_state
		if m.depth++; m.depth > 1 {
			m.buried = append(m.buried, m.remembered)
		}
		m.remembered, m.unsupported = state{*cfa, m.cfaOffset, m.row.Registers}, m.depth > maxRemembered
	case 0x0b: // restore_state
		*cfa, m.cfaOffset, m.row.Registers, m.unsupported = m.remembered.cfa, m.remembered.cfaOffset, m.remembered.registers, m.depth == 0
		if m.depth--; m.depth > 0 {
			m.remembered, m.buried = m.buried[m.depth-1], m.buried[:m.depth-1]
		}
	case 0x0c: // def_cfa
		cfa.Kind, cfa.Register = Register, column(c.ULEB())
		m.setCFAOffset(int64(c.ULEB()))
	case 0x0d: // def_cfa_register
		*cfa = Rule{Register, column(c.ULEB()), m.cfaOffset}
	case 0x0e: // def_cfa_offset
		m.setCFAOffset(int64(c.ULEB()))
	case 0x0f: // def_cfa_expression
		*cfa = expression(ValExpression, c)
	case 0x10:
		m.set(c.ULEB(), expression(Expression, c))
	case 0x11: // offset_extended_sf
		m.set(c.ULEB(), m.scaled(Offset, c.SLEB()))
	case 0x12: // def_cfa_sf
		cfa.Kind, cfa.Register = Register, column(c.ULEB())
		m.setCFAOffset(c.SLEB() * m.cie.dataAlign)
	case 0x13: // def_cfa_offset_sf
		m.setCFAOffset(c.SLEB() * m.cie.dataAlign)
	case 0x14:
		m.set(c.ULEB(), m.scaled(ValOffset, int64(c.ULEB())))
	case 0x15:
		m.set(c.ULEB(), m.scaled(ValOffset, c.SLEB()))
	case 0x16:
		m.set(c.ULEB(), expression(ValExpression, c))
	case 0x2b: // Arm's set_ra_state, as needless as negate_ra_state
		c.ULEB()
		c.SLEB()
	case 0x2e: // GNU_args_size
		c.ULEB()
	case 0x2f: // GNU_negative_offset_extended
		m.set(c.ULEB(), m.scaled(Offset, -int64(c.ULEB())))
	default:
		m.unsupported = true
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
	if m.cfaOffset = m.narrow(offset); m.row.CFA.Kind == Register {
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
