package disasm

import (
	"encoding/binary"
	"fmt"
	"strings"
)

// decodeData takes the widest value that is aligned.
func decodeData(code []byte, address uint64) decoded {
	d := decoded{kind: Data}
	switch {
	case len(code) >= 4 && address%4 == 0:
		d.size, d.mnemonic = 4, ".word"
		d.operands = fmt.Sprintf("0x%08x", binary.LittleEndian.Uint32(code))
	case len(code) >= 2 && address%2 == 0:
		d.size, d.mnemonic = 2, ".short"
		d.operands = fmt.Sprintf("0x%04x", binary.LittleEndian.Uint16(code))
	default:
		d.size, d.mnemonic = 1, ".byte"
		d.operands = fmt.Sprintf("0x%02x", code[0])
	}
	return d
}

// unknownBytes stands for an instruction that has no name, or that is cut off.
func unknownBytes(code []byte) decoded {
	values := make([]string, len(code))
	for i, b := range code {
		values[i] = fmt.Sprintf("0x%02x", b)
	}
	return decoded{size: len(code), kind: Unknown, mnemonic: ".byte", operands: strings.Join(values, ",")}
}

// unknownWord stands for one of Arm's instructions that has no name.
func unknownWord(word uint32, size int) decoded {
	return decoded{size: size, kind: Unknown, mnemonic: ".inst", operands: fmt.Sprintf("0x%0*x", 2*size, word)}
}
