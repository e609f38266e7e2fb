package disasm

import (
	"strings"

	"golang.org/x/arch/x86/x86asm"
)

func (mode x86Mode) decode(code []byte, address uint64) decoded {
	e, ok := mode.parse(code)
	if !ok {
		return unknownBytes(code[:1])
	}
	code = code[:e.size]
	d, ok := e.nameByLibrary()
	if !ok {
		return unknownBytes(code)
	}
	d.size = e.size
	d.kind = e.kind()
	end := address + uint64(e.size)
	if e.form == 'j' || e.form == 'J' {
		d.operands = ""
		d.leadTo(mode.wrap(end + uint64(e.immediate)))
	}
	if e.isRelative() {
		d.reference = end + uint64(e.displacement)
		d.comment = "  # "
	}
	return d
}

func (mode x86Mode) wrap(address uint64) uint64 {
	if mode == mode32 {
		return uint64(uint32(address))
	}
	return address
}

func (e *x86Encoding) kind() Kind {
	if e.opcodeMap != mapOneByte {
		if e.form == 'J' {
			return Branch
		}
		return Plain
	}
	switch e.opcode {
	case 0xe8, 0x9a:
		return Call
	case 0xe9, 0xea, 0xeb:
		return Jump
	case 0xc2, 0xc3, 0xca, 0xcb, 0xcf:
		return Return
	case 0xff:
		return [8]Kind{2: Call, 3: Call, 4: Jump, 5: Jump}[e.reg()]
	}
	if e.form == 'j' {
		return Branch
	}
	return Plain
}

// nameByLibrary believes the library only if it finds the same length.
func (e *x86Encoding) nameByLibrary() (d decoded, ok bool) {
	inst, err := x86asm.Decode(e.code[:e.size], int(e.mode))
	if err != nil || inst.Op == 0 || inst.Len != e.size {
		return d, false
	}
	text := strings.ReplaceAll(x86asm.GNUSyntax(inst, 0, nil), " {", "{")
	d.mnemonic = text
	if last := strings.LastIndexByte(text, ' '); last >= 0 && !isLetter(text[last+1]) {
		d.mnemonic, d.operands = text[:last], text[last+1:]
	}
	return d, true
}

func isLetter(c byte) bool { return 'a' <= c && c <= 'z' }
