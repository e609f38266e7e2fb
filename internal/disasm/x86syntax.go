package disasm

import (
	"slices"
	"strings"

	"golang.org/x/arch/x86/x86asm"
)

// The library writes as objdump did many years ago. This file brings its text up to date.

func (e *x86Encoding) respellPrefix(prefix string, inst *x86asm.Inst) string {
	switch {
	case prefix == "data32":
		return "data16"
	case prefix == "repn":
		return "repnz"
	case prefix == "rep" && !movesString(inst.Op):
		return "repz"
	case prefix == "ds" && e.opcode == 0xff && e.kind() != Plain:
		return "notrack"
	}
	return prefix
}

func movesString(op x86asm.Op) bool {
	name := op.String()
	return slices.Contains([]string{"MOVS", "STOS", "LODS", "INS", "OUTS"}, name[:len(name)-1])
}

// withoutSize drops the letter for the size of the operands where that goes without saying.
func (e *x86Encoding) withoutSize(name string) string {
	stem := name[:len(name)-1]
	switch stem {
	case "call", "jmp", "ret", "push", "pop", "leave", "enter", "pushf", "popf", "xbegin":
		if name == stem+"q" || name == stem+"l" {
			return stem
		}
	case "andn", "bextr", "blsi", "blsmsk", "blsr", "bzhi", "mulx", "pdep", "pext", "rorx", "sarx", "shlx", "shrx":
		if e.scheme == vex {
			return stem
		}
	case "crc32":
		if e.mod() == 3 {
			return stem
		}
	}
	return name
}

// takesShortInteger reports whether this is one of the x87's instructions for an integer of two bytes in memory.
func (e *x86Encoding) takesShortInteger() bool {
	return e.opcodeMap == mapOneByte && e.mod() != 3 && (e.opcode == 0xde || e.opcode == 0xdf && e.reg() < 4)
}

func (e *x86Encoding) respellName(name string) string {
	switch {
	case name == "movsxd" && e.rex&rexW != 0:
		return "movslq"
	case name == "cdqe":
		return "cltq"
	case e.takesShortInteger() && !strings.HasSuffix(name, "s"):
		return name + "s"
	case name == "lretq" && e.rex&rexW == 0, name == "lcallq", name == "ljmpq":
		return strings.TrimSuffix(name, "q")
	case name == "icebp":
		return "int1"
	case name == "mov" && e.immediateSize() == 8:
		return "movabs"
	}
	return e.withoutSize(name)
}
