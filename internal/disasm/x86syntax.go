package disasm

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/arch/x86/x86asm"
)

// nameByLibrary believes the library only if it finds the same length, and has a use for the prefix that selects
// the instruction. Many new instructions are old ones with such a prefix.
func (e *x86Encoding) nameByLibrary() (d decoded, ok bool) {
	if e.scheme == xop || e.scheme != legacy && e.opcodeMap > map0F3A {
		return d, false
	}
	inst, err := x86asm.Decode(e.code[:e.size], int(e.mode))
	if err != nil || inst.Op == 0 || inst.Len != e.size {
		return d, false
	}
	words := strings.Fields(strings.ReplaceAll(x86asm.GNUSyntax(inst, 0, nil), " {", "{"))
	if last := words[len(words)-1]; last[0] < 'a' || last[0] == '{' {
		d.operands = e.respellOperands(last, &inst)
		words = words[:len(words)-1]
	}
	prefixes, name := words[:len(words)-1], words[len(words)-1]
	if e.opcodeMap != mapOneByte && inst.Op != x86asm.NOP && e.form != 'J' && slices.ContainsFunc(prefixes, isSelector) {
		return d, false
	}
	d.mnemonic = e.respellName(name)
	e.foldImmediate(&d)
	if inst.Op == x86asm.NOP && strings.HasPrefix(d.operands, "%cs:") { // padding
		d.mnemonic, d.operands = "cs "+d.mnemonic, strings.TrimPrefix(d.operands, "%cs:")
	}
	for _, prefix := range slices.Backward(prefixes) {
		d.mnemonic = e.respellPrefix(prefix, &inst) + " " + d.mnemonic
	}
	return d, true
}

func isSelector(prefix string) bool {
	return strings.HasPrefix(prefix, "rep") || strings.HasPrefix(prefix, "data")
}

// The library writes as objdump did many years ago. The rest of this file brings its text up to date.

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

func (e *x86Encoding) respellName(name string) string {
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
	}
	switch {
	case name == "movsxd" && e.rex&rexW != 0:
		return "movslq"
	case name == "cdqe":
		return "cltq"
	case name == "icebp":
		return "int1"
	case name == "mov" && e.immediateSize() == 8:
		return "movabs"
	}
	return name
}

func (e *x86Encoding) respellOperands(text string, inst *x86asm.Inst) string {
	if strings.HasPrefix(text, "$-") {
		_, rest, hasRest := strings.Cut(text, ",")
		text = fmt.Sprintf("$%#x", e.unsignedImmediate(inst))
		if hasRest {
			text += "," + rest
		}
	}
	before, rest, _ := strings.Cut(text, "(")
	registers, after, isMemory := strings.Cut(rest, ")")
	if !isMemory || !e.hasModRM() || e.mod() == 3 || e.addressSize() == 2 {
		return text
	}
	if e.displacement == 0 && (e.mod() != 0 || e.isRelative()) && !strings.HasSuffix(before, "0x0") {
		before += "0x0"
	}
	if registers == "%r12,%riz" {
		registers = "%r12"
	}
	if strings.Count(registers, ",") == 1 {
		registers += ",1"
	}
	return before + "(" + registers + ")" + after
}

func (e *x86Encoding) unsignedImmediate(inst *x86asm.Inst) uint64 {
	width := inst.DataSize
	switch {
	case e.opcodeMap != mapOneByte:
		width = 8
	case (e.opcode == 0x68 || e.opcode == 0x6a) && width != 16: // push
		width = int(e.mode)
	case e.immediateSize() == 1 && e.opcode != 0x83 && e.opcode != 0x6b: // only these extend their byte
		width = 8
	}
	return uint64(e.immediate) << (64 - width) >> (64 - width)
}

var (
	integerComparisons = [...]string{"eq", "lt", "le", "", "neq", "nlt", "nle"}
	floatComparisons   = [...]string{
		"eq", "lt", "le", "unord", "neq", "nlt", "nle", "ord", "eq_uq", "nge", "ngt", "false", "neq_oq", "ge", "gt", "true",
		"eq_os", "lt_oq", "le_oq", "unord_s", "neq_us", "nlt_uq", "nle_uq", "ord_s",
		"eq_us", "nge_uq", "ngt_uq", "false_os", "neq_os", "ge_oq", "gt_oq", "true_us",
	}
	quadwordChoices = [...]string{0x00: "lqlq", 0x01: "hqlq", 0x10: "lqhq", 0x11: "hqhq"}
)

// foldImmediate moves into the mnemonic a byte that chooses the operation: vpcmpb $0 is vpcmpeqb.
func (e *x86Encoding) foldImmediate(d *decoded) {
	var choices []string
	var head, tail string
	switch {
	case !strings.HasPrefix(d.operands, "$"):
		return
	case strings.HasSuffix(d.mnemonic, "pclmulqdq"):
		choices, head, tail = quadwordChoices[:], strings.TrimSuffix(d.mnemonic, "qdq"), "dq"
	case strings.HasPrefix(d.mnemonic, "vpcmp") && e.scheme == evex:
		choices, head, tail = integerComparisons[:], "vpcmp", strings.TrimPrefix(d.mnemonic, "vpcmp")
	case strings.HasPrefix(d.mnemonic, "vcmp"):
		choices, head, tail = floatComparisons[:], "vcmp", strings.TrimPrefix(d.mnemonic, "vcmp")
	}
	if choice := int(uint8(e.immediate)); choice < len(choices) && choices[choice] != "" {
		d.mnemonic = head + choices[choice] + tail
		_, d.operands, _ = strings.Cut(d.operands, ",")
	}
}
