package disasm

import (
	"encoding/binary"
	"slices"
	"strings"
	"sync"

	"golang.org/x/arch/arm/armasm"
)

// armLibraries guards the library's decoders for Arm, which note each kind of instruction in a global table.
var armLibraries sync.Mutex

// moreARM is what the library lacks or misnames. The field c is the condition.
var moreARM = patternTable(`
	1111_0101_0111_1111_1111_0000_0100_iiii dsb <yi>
	1111_0101_0111_1111_1111_0000_0101_iiii dmb <yi>
	1111_0101_0111_1111_1111_0000_0110_iiii isb <yi>
	1110_0111_1111_iiii_iiii_iiii_1111_iiii udf #<ui>
	1111_...._...._...._...._...._...._.... ?
	cccc_0111_0001_dddd_1111_mmmm_0001_nnnn sdiv <rd>, <rn>, <rm>
	cccc_0111_0011_dddd_1111_mmmm_0001_nnnn udiv <rd>, <rn>, <rm>
	cccc_0111_u0w0_nnnn_tttt_iiii_ikk0_mmmm str <rt>, [<rn>, <-><rm><H>]<!>
	cccc_1100_0100_uuuu_tttt_1011_00M1_mmmm vmov <Dm>, <rt>, <ru>
	cccc_1100_0101_uuuu_tttt_1011_00M1_mmmm vmov <rt>, <ru>, <Dm>
	cccc_110._...._...._...._1011_...._...1 ?
	cccc_1101_0D10_1101_dddd_101z_iiii_iiii vpush <Vd>
	cccc_1100_1D11_1101_dddd_101z_iiii_iiii vpop <Vd>
	cccc_1100_1Dw0_nnnn_dddd_101z_iiii_iiii vstmia <rn><!>, <Vd>
	cccc_1100_1Dw1_nnnn_dddd_101z_iiii_iiii vldmia <rn><!>, <Vd>
	cccc_1101_0D10_nnnn_dddd_101z_iiii_iiii vstmdb <rn>!, <Vd>
	cccc_1101_0D11_nnnn_dddd_101z_iiii_iiii vldmdb <rn>!, <Vd>
	cccc_1110_1D10_nnnn_dddd_1010_N0M0_mmmm vfma.f32 <Fd>, <Fn>, <Fm>
	cccc_1110_1D10_nnnn_dddd_1011_N0M0_mmmm vfma.f64 <Dd>, <Dn>, <Dm>
	cccc_1110_1D10_nnnn_dddd_1010_N1M0_mmmm vfms.f32 <Fd>, <Fn>, <Fm>
	cccc_1110_1D10_nnnn_dddd_1011_N1M0_mmmm vfms.f64 <Dd>, <Dn>, <Dm>
	cccc_1110_aaa1_nnnn_tttt_1111_bbb1_mmmm mrc 15, <ua>, <rt>, cr<un>, cr<um>, {<ub>}
`)

func decodeARM(code []byte, address uint64) decoded {
	if len(code) < 4 {
		return unknownBytes(code)
	}
	word := binary.LittleEndian.Uint32(code)
	d, ok := nameARM(word, address+8)
	if !ok {
		return unknownWord(word, 4)
	}
	finishARM(&d)
	return d
}

// nameARM decodes an instruction that reads pc from the program counter.
func nameARM(word uint32, pc uint64) (d decoded, ok bool) {
	if m, ok := find(moreARM(), word); ok {
		d = m.decoded()
		d.mnemonic = withCondition(d.mnemonic, armConditions[word>>28])
		return d, true
	}
	armLibraries.Lock()
	defer armLibraries.Unlock()
	inst, err := armasm.Decode(binary.LittleEndian.AppendUint32(nil, word), armasm.ModeARM)
	if err != nil {
		return d, false
	}
	d.size = 4
	d.mnemonic, d.operands, _ = strings.Cut(armasm.GNUSyntax(inst), " ")
	for _, arg := range inst.Args {
		switch arg := arg.(type) {
		case armasm.PCRel:
			d.operands = ""
			d.leadTo(uint64(uint32(pc) + uint32(arg)))
		case armasm.Mem:
			if arg.Base == armasm.PC && arg.Mode == armasm.AddrOffset && arg.Sign == 0 {
				d.reference = uint64(uint32(pc) + uint32(arg.Offset))
			}
		}
	}
	return d, true
}

// finishARM fills in what is the same for both instruction sets.
func finishARM(d *decoded) {
	d.comment = "  @ "
	d.kind = armKind(d.mnemonic, d.operands)
}

// armKind goes by the text, because many instructions of Arm can write to the program counter.
func armKind(mnemonic, operands string) Kind {
	name, _, _ := strings.Cut(mnemonic, ".")
	jump := Jump
	if stem := len(name) - 2; stem > 0 && slices.Contains(armConditions[:], name[stem:]) {
		name, jump = name[:stem], Branch
	}
	switch name {
	case "bl", "blx":
		return Call
	case "cbz", "cbnz":
		return Branch
	case "b", "bx", "tbb", "tbh":
		if operands == "lr" {
			return Return
		}
		return jump
	case "pop", "ldm", "ldmia", "ldmdb":
		if strings.HasSuffix(operands, "pc}") {
			return Return
		}
	case "ldr", "mov", "add", "sub":
		if operands == "pc, lr" || strings.HasPrefix(operands, "pc, [sp]") {
			return Return
		}
		if strings.HasPrefix(operands, "pc,") {
			return jump
		}
	}
	return Plain
}
