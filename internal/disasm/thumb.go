package disasm

import (
	"encoding/binary"
	"math/bits"
	"strings"
)

// A thumbDecoder reads Thumb instructions in order. It has to, because the instruction IT (if, then) gives up to
// four that follow it a condition, and they do not show that themselves.
type thumbDecoder struct {
	// block is the processor's own state: the next instruction's condition, and four bits for those after it.
	block uint8
}

func (t *thumbDecoder) decode(code []byte, address uint64) decoded {
	if len(code) < 2 || address%2 != 0 {
		return unknownBytes(code[:1])
	}
	word := uint32(binary.LittleEndian.Uint16(code))
	if word&0xff00 == 0xbf00 && word&0xf != 0 {
		t.block = uint8(word)
		return decodeIT(t.block)
	}
	size, table := 2, narrowThumb
	if word >= 0xe800 {
		if len(code) < 4 {
			return unknownBytes(code)
		}
		word = word<<16 | uint32(binary.LittleEndian.Uint16(code[2:]))
		size, table = 4, wideThumb
	}
	condition := t.nextCondition()
	d, ok := decoded{}, false
	if word>>26 == 0b111011 && word>>24 != 0xef { // floating point is encoded as in the main instruction set
		d, ok = nameARM(word, (address+4)&^3)
	} else if m, found := find(table(), word); found {
		m.pc = address + 4
		m.conditional = condition != ""
		d, ok = m.decoded(), true
	}
	if !ok {
		return unknownWord(word, size)
	}
	d.mnemonic = withCondition(d.mnemonic, condition)
	finishARM(&d)
	return d
}

func (t *thumbDecoder) nextCondition() string {
	if t.block&0xf == 0 {
		return ""
	}
	condition := armConditions[t.block>>4]
	t.block = t.block&0xe0 | t.block<<1&0x1f
	return condition
}

// decodeIT adds a t (then) for each further instruction with the same condition, and an e (else) for the opposite.
func decodeIT(block uint8) decoded {
	mnemonic := "it"
	for bit := 3; bit > bits.TrailingZeros8(block); bit-- {
		mnemonic += [...]string{"t", "e"}[(block>>bit^block>>4)&1]
	}
	condition := armConditions[block>>4]
	if condition == "" {
		condition = "al"
	}
	return decoded{size: 2, mnemonic: mnemonic, operands: condition}
}

// withCondition puts the condition before a suffix such as .w or .f64.
func withCondition(mnemonic, condition string) string {
	if dot := strings.IndexByte(mnemonic, '.'); dot >= 0 {
		return mnemonic[:dot] + condition + mnemonic[dot:]
	}
	return mnemonic + condition
}
