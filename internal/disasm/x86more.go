package disasm

import (
	"fmt"
	"strings"
)

// wholeInstructions have no operands, or always the same. The library lacks them.
var wholeInstructions = [...]struct{ code, text string }{
	{"\xf3\x0f\x1e\xfa", "endbr64"},
	{"\xf3\x0f\x1e\xfb", "endbr32"},
	{"\x66\x90", "xchg %ax,%ax"},
	{"\x0f\x01\xca", "clac"},
	{"\x0f\x01\xcb", "stac"},
	{"\x0f\x01\xc1", "vmcall"},
	{"\x0f\x01\xd9", "vmmcall"},
	{"\x0f\x01\xe8", "serialize"},
	{"\x0f\x01\xee", "rdpkru"},
	{"\x0f\x01\xef", "wrpkru"},
}

// An x86Opcode is a legacy instruction with ModRM that the library lacks.
type x86Opcode struct {
	selector, opcodeMap, opcode byte
	name                        string
	// operands has a letter for each: see [x86Encoding.operand].
	operands string
	// group is the value of ModRM's register field, if no operand takes that.
	group byte
}

var moreX86 = [...]x86Opcode{
	{selector: 0x66, opcodeMap: map0F38, opcode: 0xf6, name: "adcx", operands: "EG"},
	{selector: 0xf3, opcodeMap: map0F38, opcode: 0xf6, name: "adox", operands: "EG"},
	{opcodeMap: map0F38, opcode: 0xc8, name: "sha1nexte", operands: "WV"},
	{opcodeMap: map0F38, opcode: 0xc9, name: "sha1msg1", operands: "WV"},
	{opcodeMap: map0F38, opcode: 0xca, name: "sha1msg2", operands: "WV"},
	{opcodeMap: map0F38, opcode: 0xcb, name: "sha256rnds2", operands: "0WV"},
	{opcodeMap: map0F38, opcode: 0xcc, name: "sha256msg1", operands: "WV"},
	{opcodeMap: map0F38, opcode: 0xcd, name: "sha256msg2", operands: "WV"},
	{opcodeMap: map0F3A, opcode: 0xcc, name: "sha1rnds4", operands: "IWV"},
	{selector: 0x66, opcodeMap: map0F38, opcode: 0xcf, name: "gf2p8mulb", operands: "WV"},
	{selector: 0x66, opcodeMap: map0F3A, opcode: 0xce, name: "gf2p8affineqb", operands: "IWV"},
	{selector: 0x66, opcodeMap: map0F3A, opcode: 0xcf, name: "gf2p8affineinvqb", operands: "IWV"},
	{opcodeMap: map0F, opcode: 0xc7, group: 7, name: "rdseed", operands: "R"},
	{selector: 0x66, opcodeMap: map0F, opcode: 0xae, group: 6, name: "clwb", operands: "M"},
	{selector: 0x66, opcodeMap: map0F, opcode: 0xae, group: 7, name: "clflushopt", operands: "M"},
}

func (e *x86Encoding) nameByTables() (d decoded, ok bool) {
	for _, whole := range &wholeInstructions {
		if string(e.code[:e.size]) == whole.code {
			d.mnemonic, d.operands, _ = strings.Cut(whole.text, " ")
			return d, true
		}
	}
	// Any prefix but the selector would have to show in the text.
	if e.scheme != legacy || e.opcodeMap == mapOneByte || len(e.prefixes) > 1 || e.prefixes != "" && e.selector == 0 {
		return d, false
	}
	for i := range moreX86 {
		if known := &moreX86[i]; e.is(known) {
			var operands []string
			for _, letter := range known.operands {
				operands = append(operands, e.operand(letter))
			}
			return decoded{mnemonic: known.name, operands: strings.Join(operands, ",")}, true
		}
	}
	return d, false
}

func (e *x86Encoding) is(known *x86Opcode) bool {
	if e.opcode != known.opcode || e.opcodeMap != known.opcodeMap || e.selector != known.selector {
		return false
	}
	switch known.operands {
	case "R":
		return e.reg() == known.group && e.mod() == 3
	case "M":
		return e.reg() == known.group && e.mod() != 3
	}
	return true
}

// operand takes the letters of Intel's manual. G is a general register and V a vector register; E and W are the same
// or memory; R is only a register and M only memory. I is the immediate byte, and 0 is %xmm0.
func (e *x86Encoding) operand(letter rune) string {
	size := 4
	if e.rex&rexW != 0 {
		size = 8
	}
	switch {
	case letter == 'I':
		return fmt.Sprintf("$%#x", uint8(e.immediate))
	case letter == '0':
		return "%xmm0"
	case letter == 'G':
		return generalRegister(e.extend(e.reg(), rexR), size)
	case letter == 'V':
		return fmt.Sprintf("%%xmm%d", e.extend(e.reg(), rexR))
	case e.mod() != 3:
		return e.memoryOperand(e.displacement, "")
	case letter == 'W':
		return fmt.Sprintf("%%xmm%d", e.extend(e.rm(), rexB))
	}
	return generalRegister(e.extend(e.rm(), rexB), size)
}
