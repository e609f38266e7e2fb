// Package disasm turns machine code into instructions that read like objdump's, with AT&T's syntax on x86.
//
// The length of an instruction is worked out apart from its name. One that cannot be named is shown as its bytes, and
// those after it keep their places. Goroutines may decode at the same time.
package disasm

import (
	"fmt"
	"strings"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/object"
)

// An Instruction is one machine instruction, or a piece of the data between instructions.
type Instruction struct {
	Address uint64
	Size    int
	Text    string // such as "call   1040 <puts>"
	Kind    Kind
	// Target is where a Jump, Branch or Call leads. It is 0 if that is read from a register or from memory.
	Target uint64
	// Reference is the address that an operand gives relative to the instruction's own, or 0.
	Reference uint64
}

// A Kind says what an instruction does to the flow of control.
type Kind uint8

// The kinds of instruction.
const (
	Plain   Kind = iota // goes on to the next
	Jump                // always goes elsewhere
	Branch              // goes elsewhere on a condition
	Call                // goes elsewhere and comes back
	Return              // goes back to the caller, perhaps on a condition
	Unknown             // cannot be named: Text shows the bytes
	Data                // is no instruction: Text shows the value
)

// A Namer returns the name of an address, such as "main+0x1c", or "" if it has none.
type Namer func(address uint64) string

// Decode returns instructions that cover all the code, in order and without gaps.
// It asks name, which may be nil, about each Target and Reference, and puts the answer in the text.
func Decode(code object.Code, name Namer) []Instruction {
	var instructions []Instruction
	for _, part := range split(code) {
		decode := decoderFor(code.Arch, part)
		for at := 0; at < len(part.bytes); {
			address := part.address + uint64(at)
			d := decode(part.bytes[at:], address)
			instructions = append(instructions, d.instruction(address, name))
			at += d.size
		}
	}
	return instructions
}

// A part is the bytes of one region. No instruction reaches from one into the next.
type part struct {
	address uint64
	bytes   []byte
	content object.Content
}

func split(code object.Code) (parts []part) {
	rest := part{address: code.Address, bytes: code.Bytes}
	for _, region := range code.Regions {
		if region.Address > rest.address {
			size := min(region.Address-rest.address, uint64(len(rest.bytes)))
			parts = append(parts, part{address: rest.address, bytes: rest.bytes[:size], content: rest.content})
			rest.address += size
			rest.bytes = rest.bytes[size:]
		}
		rest.content = region.Content
	}
	return append(parts, rest)
}

// A decoder reads the instruction that code starts with. It takes at least one byte, and no more than there are.
type decoder func(code []byte, address uint64) decoded

func decoderFor(arch cpu.Arch, p part) decoder {
	switch {
	case p.content == object.Data:
		return decodeData
	case arch == cpu.AMD64:
		return mode64.decode
	case arch == cpu.X86:
		return mode32.decode
	case arch == cpu.ARM64:
		return decodeARM64
	case arch != cpu.ARM:
		return decodeData
	case p.content == object.ThumbInstructions, p.content == object.Unmarked && looksLikeThumb(p.bytes, p.address):
		return withInlineData(new(thumbDecoder).decode)
	}
	return withInlineData(decodeARM)
}

// decoded is an instruction before its addresses are named.
type decoded struct {
	size      int
	mnemonic  string // with its prefixes
	operands  string // without the target, which always comes last
	kind      Kind
	target    uint64
	hasTarget bool
	reference uint64
	comment   string // what starts a comment in the architecture's syntax
}

func (d *decoded) leadTo(target uint64) {
	d.target = target
	d.hasTarget = true
}

func (d *decoded) instruction(address uint64, name Namer) Instruction {
	operands := d.operands
	if d.hasTarget {
		operands += describe(d.target, name)
	}
	if d.reference != 0 {
		operands += d.comment + describe(d.reference, name)
	}
	return Instruction{
		Address:   address,
		Size:      d.size,
		Text:      strings.TrimRight(fmt.Sprintf("%-6s %s", d.mnemonic, operands), " "),
		Kind:      d.kind,
		Target:    d.target,
		Reference: d.reference,
	}
}

func describe(address uint64, name Namer) string {
	if name != nil {
		if known := name(address); known != "" {
			return fmt.Sprintf("%x <%s>", address, known)
		}
	}
	return fmt.Sprintf("%#x", address)
}
