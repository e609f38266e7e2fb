package disasm

import (
	"slices"
	"strings"

	"golang.org/x/arch/x86/x86asm"
)

// nameByLibrary believes the library only if it finds the same length, and has a use for the prefix that selects
// the instruction. Many new instructions are old ones with such a prefix.
func (e *x86Encoding) nameByLibrary() (d decoded, ok bool) {
	inst, ok := e.askLibrary()
	if !ok {
		return d, false
	}
	prefixes, name, operands := splitSyntax(x86asm.GNUSyntax(inst, 0, nil))
	mayIgnorePrefixes := e.opcodeMap == mapOneByte || inst.Op == x86asm.NOP || e.form == 'J'
	if !mayIgnorePrefixes && slices.ContainsFunc(prefixes, isSelector) {
		return d, false
	}
	d.mnemonic = e.respellName(name)
	d.operands = e.respellOperands(operands, &inst)
	if e.scheme != legacy && !e.mendVector(&d) {
		return d, false
	}
	e.foldImmediate(&d)
	if inst.Op == x86asm.NOP && strings.HasPrefix(d.operands, "%cs:") { // padding
		prefixes = append(prefixes, "cs")
		d.operands = strings.TrimPrefix(d.operands, "%cs:")
	}
	for _, prefix := range slices.Backward(prefixes) {
		d.mnemonic = e.respellPrefix(prefix, &inst) + " " + d.mnemonic
	}
	return d, true
}

func (e *x86Encoding) askLibrary() (inst x86asm.Inst, ok bool) {
	if e.scheme == xop || e.opcodeMap > map0F3A {
		return inst, false
	}
	inst, err := x86asm.Decode(e.code[:e.size], int(e.mode))
	if e.scheme != legacy { // The library would show the inner bytes of a packed prefix as segments, such as %gs.
		clear(inst.Prefix[min(len(e.prefixes)+1, len(inst.Prefix)):])
	}
	return inst, err == nil && inst.Op != 0 && inst.Len == e.size
}

func splitSyntax(text string) (prefixes []string, name, operands string) {
	text = strings.ReplaceAll(text, " {%", "{%")
	text = strings.ReplaceAll(text, " {z", "{z")
	words := strings.Fields(text)
	if last := words[len(words)-1]; len(words) > 1 && (last[0] < 'a' || last[0] == '{') {
		operands = last
		words = words[:len(words)-1]
	}
	return words[:len(words)-1], words[len(words)-1], operands
}

func isSelector(prefix string) bool {
	return strings.HasPrefix(prefix, "rep") || strings.HasPrefix(prefix, "data")
}
