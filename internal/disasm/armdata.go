package disasm

import (
	"encoding/binary"
	"strings"
)

// An inlineData finds the data between the instructions of 32-bit Arm where no symbol marks it, as in a stripped file.
// Read as Thumb code, such data could swallow half of the instruction after it.
type inlineData struct {
	instructions decoder
	halfwords    map[uint64]bool // those that are known to be data
}

func withInlineData(instructions decoder) decoder {
	finder := &inlineData{instructions: instructions, halfwords: map[uint64]bool{}}
	return finder.decode
}

func (f *inlineData) decode(code []byte, address uint64) decoded {
	if f.halfwords[address] {
		if !f.halfwords[address+2] {
			code = code[:min(len(code), 2)]
		}
		return decodeData(code, address)
	}
	d := f.instructions(code, address)
	if d.size == 4 && f.halfwords[address+2] { // It is padding before data.
		return decodeData(code[:2], address)
	}
	switch {
	case d.reference != 0:
		f.mark(d.reference, loadSize(&d))
	case strings.HasPrefix(d.mnemonic, "tbb") && strings.HasPrefix(d.operands, "[pc"):
		f.mark(address+4, tableSize(code[4:], 1))
	case strings.HasPrefix(d.mnemonic, "tbh") && strings.HasPrefix(d.operands, "[pc"):
		f.mark(address+4, tableSize(code[4:], 2))
	}
	return d
}

func (f *inlineData) mark(address uint64, size int) {
	for at := 0; at < size; at += 2 {
		f.halfwords[address+uint64(at)] = true
	}
}

// loadSize returns how many bytes an instruction reads at its reference, if those are whole words.
func loadSize(d *decoded) int {
	switch {
	case d.reference%4 != 0:
		return 0
	case strings.HasPrefix(d.mnemonic, "ldrd"), strings.HasPrefix(d.mnemonic, "vldr") && d.operands[0] == 'd':
		return 8
	case strings.HasPrefix(d.mnemonic, "ldr"), strings.HasPrefix(d.mnemonic, "vldr"):
		return 4
	}
	return 0
}

// tableSize measures a switch's table, whose entries count halfwords from its start. It ends by the nearest case.
func tableSize(code []byte, entrySize int) int {
	end := len(code)
	at := 0
	for ; at+entrySize <= end; at += entrySize {
		target := 2 * int(code[at])
		if entrySize == 2 {
			target = 2 * int(binary.LittleEndian.Uint16(code[at:]))
		}
		if target <= at { // padding
			break
		}
		end = min(end, target)
	}
	return at
}

// looksLikeThumb tells the instruction sets apart. In the main one, most words start with the condition "always".
func looksLikeThumb(code []byte, address uint64) bool {
	if address%4 != 0 || len(code) < 4 {
		return true
	}
	always, others := 0, 0
	for at := 3; at < len(code); at += 4 {
		switch top := code[at]; {
		case top < 0xe0 || top > 0xef:
			others++
		case top < 0xec: // The rest is floating point, which looks the same in both.
			always++
		}
	}
	return 3*always < 2*others
}
