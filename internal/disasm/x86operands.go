package disasm

import (
	"fmt"
	"strings"

	"golang.org/x/arch/x86/x86asm"
)

// respellOperands writes afresh the operands that the library gets wrong: it leaves out an address of 0,
// for one, and the (%rip) of vector instructions.
func (e *x86Encoding) respellOperands(text string, inst *x86asm.Inst) string {
	if text == "" && !e.hasMemoryOperand() {
		return ""
	}
	operands := splitOperands(text)
	for i, operand := range operands {
		switch {
		case strings.HasPrefix(operand, "$"):
			if e.immediate < 0 && strings.Count(text, "$") == 1 {
				operands[i] = fmt.Sprintf("$%#x", e.unsignedImmediate(inst))
			}
		case e.hasMemoryOperand():
			operands[i] = e.respellIfMemory(operand, inst)
		}
	}
	if operands[0] == "%st" && e.rm() == 0 && operands[len(operands)-1] == "%st" {
		e.numberTopOfStack(operands)
	}
	if len(operands) > 1 && strings.HasSuffix(operands[0], "sae}") && operands[1][0] == '$' {
		operands[0], operands[1] = operands[1], operands[0]
	}
	return strings.Join(operands, ",")
}

// splitOperands splits at the commas that are not in parentheses.
func splitOperands(text string) (operands []string) {
	start, inside := 0, false
	for i, c := range text {
		switch {
		case c == '(' || c == ')':
			inside = c == '('
		case c == ',' && !inside:
			operands = append(operands, text[start:i])
			start = i + 1
		}
	}
	return append(operands, text[start:])
}

// numberTopOfStack writes the x87 register that ModRM names with its number, although that is 0.
func (e *x86Encoding) numberTopOfStack(operands []string) {
	if e.opcode == 0xdc || e.opcode == 0xde {
		operands[len(operands)-1] = "%st(0)"
	} else {
		operands[0] = "%st(0)"
	}
}

func (e *x86Encoding) unsignedImmediate(inst *x86asm.Inst) uint64 {
	width := inst.DataSize
	switch {
	case e.opcodeMap != mapOneByte:
		width = 8
	case e.form == 'w':
		width = 16
	case e.opcode == 0x68 || e.opcode == 0x6a: // push
		if width != 16 {
			width = int(e.mode)
		}
	case e.immediateSize() == 1 && e.opcode != 0x83 && e.opcode != 0x6b: // only these extend their byte
		width = 8
	}
	return uint64(e.immediate) << (64 - width) >> (64 - width)
}

func (e *x86Encoding) hasMemoryOperand() bool {
	return e.form == 'a' || e.hasModRM() && e.form != 'r' && e.mod() != 3 && e.addressSize() > 2
}

// respellIfMemory keeps what is before the address, such as "*%fs:", and after it, such as "{1to8}{%k1}".
func (e *x86Encoding) respellIfMemory(operand string, inst *x86asm.Inst) string {
	start := strings.LastIndexAny(operand, "*:") + 1
	address, _, _ := strings.Cut(operand[start:], "{")
	before, after := operand[:start], operand[start+len(address):]
	switch {
	case strings.HasPrefix(address, "%"): // a register
		return operand
	case e.form == 'a':
		return fmt.Sprintf("%s%#x", before, e.mode.wrap(uint64(e.immediate)))
	case inst.Broadcast && inst.MemBytes > 0 && !strings.Contains(after, "{1to"): // as when the result is a mask
		after = fmt.Sprintf("{1to%d}", e.vectorSize/inst.MemBytes) + after
	}
	displacement, vectorIndex := e.displacement, ""
	for _, arg := range inst.Args {
		memory, ok := arg.(x86asm.Mem)
		if ok && e.scheme == evex && e.mod() == 1 { // The byte counts in units that depend on the instruction.
			displacement = memory.Disp
		}
	}
	parts := strings.Split(strings.TrimSuffix(address, ")"), ",")
	if len(parts) > 1 && strings.Contains(parts[1], "mm") {
		vectorIndex = parts[1] // of a gather or scatter
	}
	return before + e.memoryOperand(displacement, vectorIndex) + after
}

func (e *x86Encoding) memoryOperand(displacement int64, vectorIndex string) string {
	base, index := e.rm(), ""
	if e.rm() == 4 {
		base, index = e.sib&7, e.indexText(vectorIndex)
	}
	baseName := generalRegister(e.extend(base, rexB), e.addressSize())
	switch {
	case e.isRelative():
		baseName = "%rip"
	case e.mod() == 0 && base == 5 && index == "":
		return fmt.Sprintf("%#x", e.mode.wrap(uint64(displacement)))
	case e.mod() == 0 && base == 5:
		baseName = ""
	case e.mod() == 0:
		return "(" + baseName + index + ")"
	}
	return fmt.Sprintf("%#x(%s%s)", displacement, baseName, index)
}

func (e *x86Encoding) indexText(vectorIndex string) string {
	number, base := e.extend(e.sib>>3&7, rexX), e.sib&7
	name := generalRegister(number, e.addressSize())
	switch {
	case vectorIndex != "":
		name = vectorIndex
	case number == 4 && (base == 4 || base == 5 && e.mod() == 0):
		return ""
	case number == 4: // There is no index, and no need for this byte: objdump calls that "index zero".
		name = name[:2] + "iz"
	}
	return fmt.Sprintf(",%s,%d", name, 1<<(e.sib>>6))
}

func (e *x86Encoding) extend(register, rexBit byte) byte {
	if e.rex&rexBit != 0 {
		return register + 8
	}
	return register
}

func generalRegister(number byte, size int) string {
	oldNames := [...]string{"ax", "cx", "dx", "bx", "sp", "bp", "si", "di"}
	switch {
	case number < 8 && size == 8:
		return "%r" + oldNames[number]
	case number < 8:
		return "%e" + oldNames[number]
	case size == 8:
		return fmt.Sprintf("%%r%d", number)
	}
	return fmt.Sprintf("%%r%dd", number)
}
