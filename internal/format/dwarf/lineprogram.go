package dwarf

import "github.com/stackloom/stackloom/internal/format/cursor"

// Flags of a row of the line table.
const (
	flagStatement = 1 << iota
	flagBasicBlock
	flagEndSequence
	flagPrologueEnd
	flagEpilogueBegin
)

const noLimit = ^uint64(0)

// A lineState is a row, and where the program goes on after it.
type lineState struct {
	address                           uint64
	pos                               int
	file, line, column, discriminator uint32
	isa, flags                        uint8
}

// A lineProgram is the instructions of a line table and the parameters that give them meaning.
type lineProgram struct {
	code            []byte // .debug_line up to the program's end
	instructionSize uint64
	initialFlags    uint8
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
func (p *lineProgram) advance(row *lineState, rows int, limit uint64) bool {
	s, moved := *row, false
	s.discriminator, s.flags = 0, s.flags&flagStatement
	for c := cursor.At(p.code, uint64(s.pos)); c.More(); {
		op := c.U8()
		if op >= p.opcodeBase {
			adjusted := uint32(op - p.opcodeBase)
			steps := adjusted * p.reciprocal >> 16
			s.address += uint64(steps) * p.instructionSize
			s.line += p.lineBase + adjusted - steps*p.lineRange
		} else {
			switch op { // DW_LNS_*
			case 1: // copy
			case 0:
				if p.extended(&c, &s); s.flags&flagEndSequence == 0 {
					continue
				}
				rows = 1
			case 2: // advance_pc
				s.address += c.ULEB() * p.instructionSize
				continue
			case 3: // advance_line
				s.line += uint32(c.SLEB())
				continue
			case 4:
				s.file = uint32(c.ULEB())
				continue
			case 5:
				s.column = uint32(c.ULEB())
				continue
			case 6:
				s.flags ^= flagStatement
				continue
			default:
				p.rare(op, &c, &s)
				continue
			}
		}
		if s.address > limit {
			break
		}
		s.pos = c.Pos()
		*row, moved = s, true
		if rows--; rows == 0 {
			break
		}
		s.discriminator, s.flags = 0, s.flags&flagStatement
	}
	return moved
}

func (p *lineProgram) rare(op uint8, c *cursor.Cursor, s *lineState) {
	switch op {
	case 7:
		s.flags |= flagBasicBlock
	case 8: // const_add_pc
		s.address += uint64(uint32(255-p.opcodeBase)*p.reciprocal>>16) * p.instructionSize
	case 9: // fixed_advance_pc
		s.address += uint64(c.U16())
	case 10:
		s.flags |= flagPrologueEnd
	case 11:
		s.flags |= flagEpilogueBegin
	case 12:
		s.isa = uint8(c.ULEB())
	default:
		for range p.operandCounts[op-1] {
			c.ULEB()
		}
	}
}

func (p *lineProgram) extended(c *cursor.Cursor, s *lineState) {
	operands := cursor.New(c.Bytes(c.ULEB()))
	switch operands.U8() { // DW_LNE_*
	case 1:
		s.flags |= flagEndSequence
	case 2:
		s.address = operands.Uint(min(operands.Len(), 8))
	case 4:
		s.discriminator = uint32(operands.ULEB())
	}
}
