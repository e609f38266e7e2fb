package cfi

import (
	"errors"

	"github.com/stackloom/stackloom/internal/format/cursor"
)

// Limits far above what compilers write. Expressions can loop.
const (
	maxExpressionSteps = 1000
	maxExpressionStack = 64
)

// ErrUnknownValue reports that an expression needs a register or memory that the frame lacks.
var ErrUnknownValue = errors.New("value not available")

// A Frame supplies the values that an expression reads.
type Frame interface {
	Register(column uint64) (uint64, bool)
	Load(address uint64, size int) (uint64, bool)
}

type operands struct {
	values [maxExpressionStack]uint64
	depth  int
	unused uint // high bits that a word of the target lacks
	broken bool
}

func (s *operands) push(v uint64) {
	if s.depth == len(s.values) {
		s.broken = true
		return
	}
	s.values[s.depth] = v << s.unused >> s.unused
	s.depth++
}

func (s *operands) peek(n int) uint64 {
	if n >= s.depth {
		s.broken = true
		return 0
	}
	return s.values[s.depth-1-n]
}

func (s *operands) pop() uint64 {
	v := s.peek(0)
	s.depth = max(s.depth-1, 0)
	return v
}

func (s *operands) signed(v uint64) int64 { return int64(v) << s.unused >> s.unused }

// Evaluate runs a DWARF expression with cfa on its stack. It does not allocate.
func Evaluate(code []byte, cfa uint64, wordSize int, frame Frame) (uint64, error) {
	s := operands{unused: uint(64 - 8*wordSize)}
	s.push(cfa)
	c := cursor.New(code)
	for steps := 0; c.More(); steps++ {
		value, known := uint64(0), true
		switch op := c.U8(); {
		case op >= 0x70 && op <= 0x8f: // breg0 to breg31
			value, known = frame.Register(uint64(op - 0x70))
			s.push(value + uint64(c.SLEB()))
		case op == 0x92: // bregx
			value, known = frame.Register(c.ULEB())
			s.push(value + uint64(c.SLEB()))
		case op == 0x06: // deref
			value, known = frame.Load(s.pop(), wordSize)
			s.push(value)
		case op == 0x94: // deref_size
			size := int(c.U8())
			if size > wordSize {
				return 0, ErrUnsupported
			}
			value, known = frame.Load(s.pop(), size)
			s.push(value)
		case op == 0x2f, op == 0x28: // skip, bra
			if distance := int(int16(c.U16())); op == 0x2f || s.pop() != 0 {
				c = cursor.At(code, uint64(c.Pos()+distance))
			}
		default:
			s.apply(op, &c)
		}
		if !known {
			return 0, ErrUnknownValue
		}
		if s.broken || c.Failed() || steps == maxExpressionSteps {
			return 0, ErrUnsupported
		}
	}
	if s.depth == 0 {
		return 0, ErrUnsupported
	}
	return s.pop(), nil
}

// apply runs an operation that needs nothing but the stack and its own operands.
func (s *operands) apply(op uint8, c *cursor.Cursor) {
	switch {
	case op >= 0x30 && op <= 0x4f: // lit0 to lit31
		s.push(uint64(op - 0x30))
	case op >= 0x08 && op <= 0x0f: // const1u, const1s, ... const8s
		size := 1 << ((op - 0x08) / 2)
		v := c.Uint(size)
		if unused := 64 - 8*size; op&1 != 0 {
			v = uint64(int64(v) << unused >> unused)
		}
		s.push(v)
	case op == 0x10: // constu
		s.push(c.ULEB())
	case op == 0x11: // consts
		s.push(uint64(c.SLEB()))
	case op == 0x12: // dup
		s.push(s.peek(0))
	case op == 0x13: // drop
		s.pop()
	case op == 0x14: // over
		s.push(s.peek(1))
	case op == 0x15: // pick
		s.push(s.peek(int(c.U8())))
	case op == 0x16: // swap
		top, second := s.pop(), s.pop()
		s.push(top)
		s.push(second)
	case op == 0x17: // rot
		top, second, third := s.pop(), s.pop(), s.pop()
		s.push(top)
		s.push(third)
		s.push(second)
	case op == 0x19: // abs
		v := s.signed(s.pop())
		s.push(uint64(max(v, -v)))
	case op == 0x1f: // neg
		s.push(-s.pop())
	case op == 0x20: // not
		s.push(^s.pop())
	case op == 0x23: // plus_uconst
		s.push(s.pop() + c.ULEB())
	case op == 0x96: // nop
	default:
		b, a := s.pop(), s.pop()
		s.push(s.binary(op, a, b))
	}
}

func (s *operands) binary(op uint8, a, b uint64) uint64 {
	x, y := s.signed(a), s.signed(b)
	switch {
	case op == 0x1a:
		return a & b
	case op == 0x1b && b != 0:
		return uint64(x / y)
	case op == 0x1c:
		return a - b
	case op == 0x1d && b != 0:
		return a % b
	case op == 0x1e:
		return a * b
	case op == 0x21:
		return a | b
	case op == 0x22:
		return a + b
	case op == 0x24:
		return a << b
	case op == 0x25:
		return a >> b
	case op == 0x26:
		return uint64(x >> b)
	case op == 0x27:
		return a ^ b
	case op >= 0x29 && op <= 0x2e:
		if [...]bool{x == y, x >= y, x > y, x <= y, x < y, x != y}[op-0x29] {
			return 1
		}
		return 0
	}
	s.broken = true
	return 0
}

// Shortcut recognises the expressions that compilers write: a register plus an offset, and the word stored there.
func Shortcut(code []byte) (rule Rule, loads, ok bool) {
	c := cursor.New(code)
	op, offset := c.U8(), c.SLEB()
	rest := c.Rest()
	rule, loads = Rule{Register, op - 0x70, int32(offset)}, len(rest) == 1 && rest[0] == 0x06
	return rule, loads, op >= 0x70 && op <= 0x8f && offset == int64(rule.Offset) && !c.Failed() && (loads || len(rest) == 0)
}
