package disasm

import (
	"encoding/binary"
	"fmt"
	"strings"
	"sync"

	"golang.org/x/arch/arm64/arm64asm"
)

// moreARM64 is what the library lacks: the guards of return addresses and branch targets, and atomic instructions.
var moreARM64 = sync.OnceValue(func() []pattern { return parsePatterns(guardPatterns + inEverySize(atomicPatterns)) })

const guardPatterns = `
	0000_0000_0000_0000_iiii_iiii_iiii_iiii udf #<ui>
	1101_0101_0000_0011_0010_0000_1111_1111 xpaclri
	1101_0101_0000_0011_0010_0011_0011_1111 paciasp
	1101_0101_0000_0011_0010_0011_0111_1111 pacibsp
	1101_0101_0000_0011_0010_0011_1011_1111 autiasp
	1101_0101_0000_0011_0010_0011_1111_1111 autibsp
	1101_0101_0000_0011_0010_0100_0001_1111 bti
	1101_0101_0000_0011_0010_0100_0101_1111 bti c
	1101_0101_0000_0011_0010_0100_1001_1111 bti j
	1101_0101_0000_0011_0010_0100_1101_1111 bti jc
	1101_0110_0101_1111_0000_1011_1111_1111 retaa
	1101_0110_0101_1111_0000_1111_1111_1111 retab
`

const atomicPatterns = `
	00_1000_1a1s_ssss_r111_11nn_nnnt_tttt cas<A><R>% <?s>, <?t>, [<Yn>]
	11_1000_ar1s_ssss_1000_00nn_nnnt_tttt swp<A><R>% <?s>, <?t>, [<Yn>]
	11_1000_0r1s_ssss_0000_00nn_nnn1_1111 stadd<R>% <?s>, [<Yn>]
	11_1000_0r1s_ssss_0001_00nn_nnn1_1111 stclr<R>% <?s>, [<Yn>]
	11_1000_0r1s_ssss_0010_00nn_nnn1_1111 steor<R>% <?s>, [<Yn>]
	11_1000_0r1s_ssss_0011_00nn_nnn1_1111 stset<R>% <?s>, [<Yn>]
	11_1000_ar1s_ssss_0000_00nn_nnnt_tttt ldadd<A><R>% <?s>, <?t>, [<Yn>]
	11_1000_ar1s_ssss_0001_00nn_nnnt_tttt ldclr<A><R>% <?s>, <?t>, [<Yn>]
	11_1000_ar1s_ssss_0010_00nn_nnnt_tttt ldeor<A><R>% <?s>, <?t>, [<Yn>]
	11_1000_ar1s_ssss_0011_00nn_nnnt_tttt ldset<A><R>% <?s>, <?t>, [<Yn>]
	11_1000_1011_1111_1100_00nn_nnnt_tttt ldapr% <?t>, [<Yn>]
`

// inEverySize makes four patterns of each, by putting the two bits of the size in front.
// % stands for the size's suffix, and ? for the style of its registers.
func inEverySize(patterns string) (all string) {
	sizes := []struct{ bits, suffix, style string }{
		{"00", "b", "W"}, {"01", "h", "W"}, {"10", "", "W"}, {"11", "", "X"},
	}
	for _, size := range sizes {
		all += strings.NewReplacer("\t", size.bits, "%", size.suffix, "?", size.style).Replace(patterns[1:])
	}
	return all
}

// systemRegisters names those that programs use. The library gives only their numbers.
var systemRegisters = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer(
		"s3_3_c13_c0_2", "tpidr_el0", "s3_3_c4_c4_0", "fpcr", "s3_3_c4_c4_1", "fpsr", "s3_3_c4_c2_0", "nzcv",
		"s3_3_c14_c0_0", "cntfrq_el0", "s3_3_c14_c0_2", "cntvct_el0",
		"s3_3_c0_c0_1", "ctr_el0", "s3_3_c0_c0_7", "dczid_el0",
	)
})

func arm64Register(style byte, number uint32) string {
	prefix := strings.ToLower(string(style))
	if number == 31 {
		return prefix + "zr"
	}
	return fmt.Sprint(prefix, number)
}

func decodeARM64(code []byte, address uint64) decoded {
	if len(code) < 4 {
		return unknownBytes(code)
	}
	word := binary.LittleEndian.Uint32(code)
	var d decoded
	if m, ok := find(moreARM64(), word); ok {
		d = m.decoded()
	} else if d, ok = nameARM64(code, address); !ok {
		return unknownWord(word, 4)
	}
	d.kind = arm64Kind(d.mnemonic)
	return d
}

func nameARM64(code []byte, address uint64) (d decoded, ok bool) {
	armLibraries.Lock()
	defer armLibraries.Unlock()
	inst, err := arm64asm.Decode(code)
	if err != nil {
		return d, false
	}
	d.size = 4
	d.mnemonic, d.operands, _ = strings.Cut(arm64asm.GNUSyntax(inst), " ")
	if inst.Op == arm64asm.MRS || inst.Op == arm64asm.MSR {
		d.operands = systemRegisters().Replace(d.operands)
	}
	for _, arg := range inst.Args {
		distance, isRelative := arg.(arm64asm.PCRel)
		if !isRelative {
			continue
		}
		d.operands = strings.TrimSuffix(d.operands, strings.ToLower(distance.String()))
		switch {
		case inst.Op == arm64asm.ADRP: // The address of a page, which is not that of anything with a name.
			d.operands += describe(address&^0xfff+uint64(distance), nil)
		case arm64Kind(d.mnemonic) != Plain:
			d.leadTo(address + uint64(distance))
		case address+uint64(distance) == 0:
			d.operands += "0x0"
		default:
			d.reference = address + uint64(distance)
		}
	}
	return d, true
}

func arm64Kind(mnemonic string) Kind {
	switch mnemonic {
	case "b", "br":
		return Jump
	case "bl", "blr":
		return Call
	case "cbz", "cbnz", "tbz", "tbnz":
		return Branch
	case "ret", "retaa", "retab":
		return Return
	}
	if strings.HasPrefix(mnemonic, "b.") {
		return Branch
	}
	return Plain
}
