package dwarf

import "github.com/stackloom/stackloom/internal/format/cursor"

// Flags of a row of the line table.
const (
	flagStatement = 1 << iota
	flagBasicBlock
	flagEndSequence
	flagPrologueEnd
	flagEpilogueBegin

	isaShift     = 8
	isaMask      = 0xff << isaShift
	lastingFlags = flagStatement | isaMask // the others hold for one row
)

// The standard instructions, DW_LNS_*.
const (
	opExtended = iota
	opCopy
	opAdvancePC
	opAdvanceLine
	opSetFile
	opSetColumn
	opNegateStatement
	opSetBasicBlock
	opConstAddPC
	opFixedAdvancePC
	opSetPrologueEnd
	opSetEpilogueBegin
	opSetISA
)

// The extended instructions, DW_LNE_*, which follow opExtended and their length.
const (
	extendedEndSequence      = 1
	extendedSetAddress       = 2
	extendedSetDiscriminator = 4
)

const noLimit = ^uint64(0)

// A sourcePosition has four fields at most, so that the compiler keeps it in registers.
type sourcePosition struct{ file, line, column, discriminator uint32 }

// A lineState is a row, and where the program goes on after it.
type lineState struct {
	address uint64
	pos     int // of the next instruction
	sourcePosition
	flags uint32 // with the instruction set in the second byte
}

func (s *lineState) has(flag uint32) bool { return s.flags&flag != 0 }

func (s *lineState) endsSequence() bool { return s.has(flagEndSequence) }

// A lineProgram is the instructions of a line table and the parameters that give them meaning.
// Each opcode from opcodeBase up is a special one: it moves both the address and the line, and makes a row.
type lineProgram struct {
	code            []byte // .debug_line up to the program's end
	instructionSize uint64
	initialFlags    uint32
	lineBase        uint32
	lineRange       uint32
	reciprocal      uint32 // 2^16 / lineRange, rounded up, which is exact for a byte
	opcodeBase      uint8
	operandCounts   []byte
}

func (p *lineProgram) readParameters(c *cursor.Cursor, version uint16) {
	p.instructionSize = uint64(c.U8())
	if version >= 4 {
		c.Skip(1) // operations per instruction
	}
	if c.U8() != 0 {
		p.initialFlags = flagStatement
	}
	p.lineBase = uint32(int8(c.U8()))
	p.lineRange = max(uint32(c.U8()), 1)
	p.opcodeBase = max(c.U8(), 1)
	p.reciprocal = 1<<16/p.lineRange + 1
	p.operandCounts = c.Bytes(uint64(p.opcodeBase - 1))
}

// reset returns the state in which a sequence starts.
func (p *lineProgram) reset(pos int) lineState {
	return lineState{pos: pos, sourcePosition: sourcePosition{file: 1, line: 1}, flags: p.initialFlags}
}

// advance moves row on by a number of rows, stopping early at the end of a sequence
// or before a row above limit. It reports whether the program had another row.
//
// Line programs are a quarter of what a first analysis reads. The state is kept in
// locals, and the common instructions with a one-byte operand are decoded in place.
func (p *lineProgram) advance(row *lineState, rows int, limit uint64) bool {
	code, start := p.code, row.pos
	pos, address := row.pos, row.address
	source := sourcePosition{file: row.file, line: row.line, column: row.column}
	flags := row.flags & lastingFlags
	for uint(pos) < uint(len(code)) {
		op := code[pos]
		pos++
		switch {
		case op >= p.opcodeBase:
			adjusted := uint32(op - p.opcodeBase)
			steps := adjusted * p.reciprocal >> 16
			address += uint64(steps) * p.instructionSize
			source.line += p.lineBase + adjusted - steps*p.lineRange
		case op == opSetColumn && pos < len(code) && code[pos] < 0x80:
			source.column = uint32(code[pos])
			pos++
			continue
		case op == opNegateStatement:
			flags ^= flagStatement
			continue
		case op == opCopy:
		case op == opAdvanceLine && pos+1 < len(code) && code[pos]&code[pos+1] < 0x80:
			change, size := shortSLEB(uint32(code[pos]), uint32(code[pos+1]))
			source.line += change
			pos += size
			continue
		case op == opSetFile && pos < len(code) && code[pos] < 0x80:
			source.file = uint32(code[pos])
			pos++
			continue
		default:
			s := lineState{address, pos, source, flags}
			p.execute(op, &s)
			pos, address = s.pos, s.address
			source, flags = s.sourcePosition, s.flags
			if flags&flagEndSequence == 0 {
				continue
			}
			rows = 1
		}
		if address > limit {
			break
		}
		row.pos, row.address = pos, address
		row.sourcePosition, row.flags = source, flags
		rows--
		if rows == 0 {
			break
		}
		flags &= lastingFlags
		source.discriminator = 0
	}
	return row.pos != start
}

// shortSLEB decodes a signed LEB128 number of one or two bytes without a branch.
func shortSLEB(first, second uint32) (number uint32, size int) {
	hasSecond := first >> 7
	unusedBits := (25 - 7*hasSecond) & 31
	bits := int32(first&0x7f | second<<7)
	return uint32(bits << unusedBits >> unusedBits), 1 + int(hasSecond)
}

// execute runs any standard or extended instruction other than those that advance always decodes itself.
func (p *lineProgram) execute(op uint8, s *lineState) {
	c := cursor.At(p.code, uint64(s.pos))
	switch op {
	case opExtended:
		operands := c.Sub(c.ULEB())
		switch operands.U8() {
		case extendedEndSequence:
			s.flags |= flagEndSequence
		case extendedSetAddress:
			s.address = operands.Uint(min(operands.Len(), 8))
		case extendedSetDiscriminator:
			s.discriminator = uint32(operands.ULEB())
		}
	case opAdvancePC:
		s.address += c.ULEB() * p.instructionSize
	case opAdvanceLine:
		s.line += uint32(c.SLEB())
	case opSetFile:
		s.file = uint32(c.ULEB())
	case opSetColumn:
		s.column = uint32(c.ULEB())
	case opSetBasicBlock:
		s.flags |= flagBasicBlock
	case opConstAddPC:
		steps := uint32(255-p.opcodeBase) * p.reciprocal >> 16 // as the last special opcode
		s.address += uint64(steps) * p.instructionSize
	case opFixedAdvancePC:
		s.address += uint64(c.U16())
	case opSetPrologueEnd:
		s.flags |= flagPrologueEnd
	case opSetEpilogueBegin:
		s.flags |= flagEpilogueBegin
	case opSetISA:
		s.flags = s.flags&^isaMask | uint32(c.ULEB())<<isaShift&isaMask
	default:
		for range p.operandCounts[op-1] {
			c.ULEB()
		}
	}
	s.pos = c.Pos()
}
