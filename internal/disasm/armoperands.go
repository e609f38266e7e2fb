package disasm

import (
	"fmt"
	"math/bits"
	"strconv"
	"strings"
)

var (
	armRegisters = [16]string{
		"r0", "r1", "r2", "r3", "r4", "r5", "r6", "r7", "r8", "r9", "sl", "fp", "ip", "sp", "lr", "pc",
	}
	armConditions = [16]string{"eq", "ne", "cs", "cc", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le"}
	armShifts     = [4]string{"lsl", "lsr", "asr", "ror"}
	armBarriers   = [16]string{
		"#0", "oshld", "oshst", "osh", "#4", "nshld", "nshst", "nsh",
		"#8", "ishld", "ishst", "ish", "#12", "ld", "st", "sy",
	}
)

// operand writes the field with a letter in a style.
func (m *match) operand(style, letter byte) string {
	value := m.field(letter)
	switch style {
	case 'r':
		return armRegisters[value]
	case 'W', 'X': // a register of arm64
		return arm64Register(style, value)
	case 'Y':
		return strings.Replace(arm64Register('X', value), "xzr", "sp", 1)
	case 'F', 'D', 'V':
		return m.floatRegisters(style, letter)
	case 'l':
		return registerList(value | m.field('L')<<14 | m.field('P')<<15)
	case 'c':
		return armConditions[value]
	case 'k':
		return armShifts[value]
	case 'y':
		return armBarriers[value]
	case 'S', 's', '!', 'B', '-', 'A', 'R':
		return m.mark(style)
	case 'H':
		return shiftText(m.field('k'), m.field('i'))
	case 'O': // an offset that is left out if it is 0
		return strings.TrimSuffix(fmt.Sprint(", #", value), ", #0")
	case 'j', 'p':
		m.noteAddress(style, letter)
		return ""
	}
	return strconv.FormatUint(uint64(m.number(style, value)), 10)
}

// number decodes the styles that are numbers.
func (m *match) number(style byte, value uint32) uint32 {
	switch style {
	case 'h': // counts halfwords
		return value * 2
	case 'w': // counts words
		return value * 4
	case 'o': // counts from one
		return value + 1
	case 'n': // a distance to shift, which is never 0
		return (value+31)%32 + 1
	case 'b': // the width of a bit field whose last bit this is
		return value + 1 - m.field('i')
	case 'v': // the highest four bits come from the field h
		return m.field('h')<<12 | value
	case 'x':
		return expandConstant(value)
	}
	return value
}

// mark returns the letter or sign that one bit stands for.
func (m *match) mark(style byte) string {
	switch {
	case style == 'S' && !m.conditional: // a short instruction sets the flags unless it is in an IT block
		return "s"
	case style == 's' && m.field('s') != 0:
		return "s"
	case style == '!' && m.field('w') != 0: // the base register is updated
		return "!"
	case style == 'B' && m.field('l')>>m.field('n')&1 == 0: // it is updated unless it is loaded
		return "!"
	case style == '-' && m.field('u') == 0:
		return "-"
	case style == 'A' && m.field('a') != 0: // acquire
		return "a"
	case style == 'R' && m.field('r') != 0: // release
		return "l"
	}
	return ""
}

// expandConstant decodes Thumb's twelve bits for a constant: a byte that is repeated or rotated.
func expandConstant(value uint32) uint32 {
	if value < 0x400 {
		return value & 0xff * [...]uint32{1, 0x00010001, 0x01000100, 0x01010101}[value>>8]
	}
	return bits.RotateLeft32(0x80|value&0x7f, -int(value>>7))
}

func shiftText(kind, amount uint32) string {
	switch {
	case amount != 0:
		return fmt.Sprintf(", %s #%d", armShifts[kind], amount)
	case armShifts[kind] == "lsl":
		return ""
	case armShifts[kind] == "ror":
		return ", rrx"
	}
	return fmt.Sprintf(", %s #32", armShifts[kind])
}

func registerList(set uint32) string {
	var names []string
	for i, name := range armRegisters {
		if set>>i&1 != 0 {
			names = append(names, name)
		}
	}
	return "{" + strings.Join(names, ", ") + "}"
}

// floatRegisters writes a single (F) or double (D) register, whose fifth bit has the capital letter, or a list (V).
func (m *match) floatRegisters(style, letter byte) string {
	four, fifth := m.field(letter), m.field(letter-'a'+'A')
	prefix, first := "s", four<<1|fifth
	count := m.field('i')
	if style == 'D' || style == 'V' && m.field('z') != 0 {
		prefix, first = "d", fifth<<4|four
		count /= 2
	}
	switch {
	case style != 'V':
		return fmt.Sprint(prefix, first)
	case count <= 1:
		return fmt.Sprintf("{%s%d}", prefix, first)
	}
	return fmt.Sprintf("{%s%d-%s%d}", prefix, first, prefix, first+count-1)
}

// noteAddress works out a target (j) or a reference (p) of a Thumb instruction. The letter says how it is encoded.
func (m *match) noteAddress(style, letter byte) {
	distance := int64(m.field('i'))
	from := m.pc
	switch letter {
	case 'f': // halfwords forward
		distance *= 2
	case 's': // halfwords, with a sign
		distance = 2 * signExtend(m.field('i'), strings.Count(m.bits, "i"))
	case 'c': // a wide conditional branch
		distance = 2 * signExtend(m.field('S')<<19|m.field('K')<<18|m.field('J')<<17|m.field('i'), 20)
	case 'l', 'x': // a long branch, and one that changes to the main instruction set
		sign := m.field('S')
		low := m.word>>16&0x3ff<<11 | m.word&0x7ff
		distance = 2 * signExtend(sign<<23|(1^sign^m.field('J'))<<22|(1^sign^m.field('K'))<<21|low, 24)
	case 'w': // words forward
		distance *= 4
	case 'u': // bytes up or down
		distance *= 2*int64(m.field('u')) - 1
	}
	if style == 'p' || letter == 'x' {
		from &^= 3
	}
	address := uint64(uint32(from + uint64(distance)))
	if style == 'j' {
		m.result.leadTo(address)
	} else {
		m.result.reference = address
	}
}
