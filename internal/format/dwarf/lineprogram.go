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

const noLimit = ^uint64(0)

// A lineState is a row, and where the program goes on after it.
type lineState struct {
	address                           uint64
	pos                               int
	file, line, column, discriminator uint32
	flags                             uint32 // with the instruction set in the second byte
}

// A lineProgram is the instructions of a line table and the parameters that give them meaning.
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
	p.lineBase, p.lineRange, p.opcodeBase = uint32(int8(c.U8())), max(uint32(c.U8()), 1), max(c.U8(), 1)
	p.reciprocal = 1<<16/p.lineRange + 1
	p.operandCounts = c.Bytes(uint64(p.opcodeBase - 1))
}

func (p *lineProgram) reset(pos int) lineState {
	return lineState{pos: pos, file: 1, line: 1, flags: p.initialFlags}
}

// advance moves row on by a number of rows, stopping early at the end of a sequence
// or before a row above limit. It reports whether the program had another row.
//
// Line programs are a quarter of what a first analysis reads. The state is kept in
// locals, and the common instructions with a one-byte operand are decoded in place.
func (p *lineProgram) advance(row *lineState, rows int, limit uint64) bool {
	code, start := p.code, row.pos
	pos, address, file, line, column := start, row.address, row.file, row.line, row.column
	flags, discriminator := row.flags&lastingFlags, uint32(0)
	for uint(pos) < uint(len(code)) {
		op := code[pos]
		pos++
		switch {
		case op >= p.opcodeBase:
			adjusted := uint32(op - p.opcodeBase)
			steps := adjusted * p.reciprocal >> 16
			address += uint64(steps) * p.instructionSize
			line += p.lineBase + adjusted - steps*p.lineRange
		case op == opSetColumn && pos < len(code) && code[pos] < 0x80:
			column = uint32(code[pos])
			pos++
			continue
		case op == opNegateStatement:
			flags ^= flagStatement
			continue
		case op == opCopy:
		case op == opAdvanceLine && pos+1 < len(code) && code[pos]&code[pos+1] < 0x80:
			low, high := uint32(code[pos]), uint32(code[pos+1])
			long := low >> 7 // whether the number has a second byte
			unused := 25 - 7*long
			line += uint32(int32(low&0x7f|high<<7) << (unused & 31) >> (unused & 31))
			pos += 1 + int(long)
			continue
		case op == opSetFile && pos < len(code) && code[pos] < 0x80:
			file = uint32(code[pos])
			pos++
			continue
		default:
			s := lineState{address, pos, file, line, column, discriminator, flags}
			p.execute(op, &s)
			address, pos, file, line, column, discriminator, flags = s.address, s.pos, s.file, s.line, s.column, s.discriminator, s.flags
			if flags&flagEndSequence == 0 {
				continue
			}
			rows = 1
		}
		if address > limit {
			break
		}
		row.address, row.pos, row.file, row.line, row.column, row.discriminator, row.flags = address, pos, file, line, column, discriminator, flags
		if rows--; rows == 0 {
			break
		}
		flags, discriminator = flags&lastingFlags, 0
	}
	return row.pos != start
}

// execute runs any standard or extended instruction other than those that advance always decodes itself.
func (p *lineProgram) execute(op uint8, s *lineState) {
	c := cursor.At(p.code, uint64(s.pos))
	switch op {
	case opExtended:
		operands := c.Sub(c.ULEB())
		switch operands.U8() { // DW_LNE_*
		case 1:
			s.flags |= flagEndSequence
		case 2:
			s.address = operands.Uint(min(operands.Len(), 8))
		case 4:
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
		s.address += uint64(uint32(255-p.opcodeBase)*p.reciprocal>>16) * p.instructionSize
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
