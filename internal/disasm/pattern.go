package disasm

import (
	"strings"
	"sync"
)

// A pattern describes the instructions of Arm that have some bits in common. In the text of a table, it is one line:
//
//	0001100mmmnnnddd add<S> <rd>, <rn>, <rm>
//
// The first word has a character for each bit, highest first. The bits with one letter make up a field. The rest is
// the instruction's text, where <rd> stands for the field d in the style r: see [match.operand]. The first pattern that
// matches counts, and the mnemonic "?" says that the instruction is none of those that follow.
type pattern struct {
	mask, value uint32
	bits        string
	text        string
}

// patternTable parses its text when it is first used, which keeps that from the program's start.
func patternTable(text string) func() []pattern {
	return sync.OnceValue(func() []pattern { return parsePatterns(text) })
}

func parsePatterns(text string) (table []pattern) {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			table = append(table, parsePattern(line))
		}
	}
	return table
}

func parsePattern(line string) (p pattern) {
	bits, text, _ := strings.Cut(line, " ")
	p.bits = strings.ReplaceAll(bits, "_", "")
	p.text = text
	for _, bit := range p.bits {
		p.mask <<= 1
		p.value <<= 1
		if bit == '0' || bit == '1' {
			p.mask |= 1
			p.value |= uint32(bit - '0')
		}
	}
	return p
}

// A match is an instruction with the pattern that describes it.
type match struct {
	*pattern
	word uint32

	pc          uint64 // what the instruction reads from the program counter
	conditional bool   // it is in one of Thumb's IT blocks
	result      decoded
}

func find(table []pattern, word uint32) (m match, ok bool) {
	for i := range table {
		if p := &table[i]; word&p.mask == p.value {
			return match{pattern: p, word: word}, p.text != "?"
		}
	}
	return m, false
}

// field returns the bits that have a letter, or 0 if there are none.
func (m *match) field(letter byte) (value uint32) {
	for i := range len(m.bits) {
		if m.bits[i] == letter {
			value = value<<1 | m.word>>(len(m.bits)-1-i)&1
		}
	}
	return value
}

// decoded fills in the pattern's text.
func (m *match) decoded() decoded {
	var text strings.Builder
	for rest := m.text; rest != ""; {
		var literal, placeholder string
		literal, rest, _ = strings.Cut(rest, "<")
		placeholder, rest, _ = strings.Cut(rest, ">")
		text.WriteString(literal)
		if placeholder != "" {
			text.WriteString(m.operand(placeholder[0], placeholder[len(placeholder)-1]))
		}
	}
	m.result.size = len(m.bits) / 8
	m.result.mnemonic, m.result.operands, _ = strings.Cut(text.String(), " ")
	return m.result
}

func signExtend(value uint32, width int) int64 {
	return int64(int32(value<<(32-width)) >> (32 - width))
}
