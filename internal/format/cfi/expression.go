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
		op := c.U8()
		switch {
		case op >= opBreg0 && op <= opBreg31:
			value, known = frame.Register(uint64(op - opBreg0))
			s.push(value + uint64(c.SLEB()))
		case op == opBregX:
			value, known = frame.Register(c.ULEB())
			s.push(value + uint64(c.SLEB()))
		case op == opDeref:
			value, known = frame.Load(s.pop(), wordSize)
			s.push(value)
		case op == opDerefSize:
			size := int(c.U8())
			if size > wordSize {
				return 0, ErrUnsupported
			}
			value, known = frame.Load(s.pop(), size)
			s.push(value)
		case op == opSkip, op == opBra:
			distance := int(int16(c.U16()))
			if op == opSkip || s.pop() != 0 {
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
	case op >= opLit0 && op <= opLit31:
		s.push(uint64(op - opLit0))
	case op >= opConst1U && op <= opConst8S:
		s.push(fixedConstant(op, c))
	case op == opConstU:
		s.push(c.ULEB())
	case op == opConstS:
		s.push(uint64(c.SLEB()))
	case op == opDup:
		s.push(s.peek(0))
	case op == opDrop:
		s.pop()
	case op == opOver:
		s.push(s.peek(1))
	case op == opPick:
		s.push(s.peek(int(c.U8())))
	case op == opSwap:
		top := s.pop()
		second := s.pop()
		s.push(top)
		s.push(second)
	case op == opRot:
		top := s.pop()
		second := s.pop()
		third := s.pop()
		s.push(top)
		s.push(third)
		s.push(second)
	case op == opAbs:
		v := s.signed(s.pop())
		s.push(uint64(max(v, -v)))
	case op == opNeg:
		s.push(-s.pop())
	case op == opNot:
		s.push(^s.pop())
	case op == opPlusUConst:
		s.push(s.pop() + c.ULEB())
	case op == opNop:
	default:
		right := s.pop()
		left := s.pop()
		s.push(s.binary(op, left, right))
	}
}

// fixedConstant reads the operand of const1u, const1s, const2u and so on up to const8s.
func fixedConstant(op uint8, c *cursor.Cursor) uint64 {
	size := 1 << ((op - opConst1U) / 2)
	value := c.Uint(size)
	if isSigned := op&1 != 0; !isSigned {
		return value
	}
	unused := 64 - 8*size
	return uint64(int64(value) << unused >> unused)
}

func (s *operands) binary(op uint8, a, b uint64) uint64 {
	x, y := s.signed(a), s.signed(b)
	switch {
	case op == opAnd:
		return a & b
	case op == opDiv && b != 0:
		return uint64(x / y)
	case op == opMinus:
		return a - b
	case op == opMod && b != 0:
		return a % b
	case op == opMul:
		return a * b
	case op == opOr:
		return a | b
	case op == opPlus:
		return a + b
	case op == opShl:
		return a << b
	case op == opShr:
		return a >> b
	case op == opShra:
		return uint64(x >> b)
	case op == opXor:
		return a ^ b
	case op >= opEq && op <= opNe:
		comparisons := [...]bool{x == y, x >= y, x > y, x <= y, x < y, x != y}
		if comparisons[op-opEq] {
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
	op := c.U8()
	offset := c.SLEB()
	rest := c.Rest()
	if c.Failed() || op < opBreg0 || op > opBreg31 || offset != int64(int32(offset)) {
		return Rule{}, false, false
	}
	rule = Rule{Kind: Register, Register: op - opBreg0, Offset: int32(offset)}
	loads = len(rest) == 1 && rest[0] == opDeref
	return rule, loads, loads || len(rest) == 0
}
