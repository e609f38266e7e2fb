package elf

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"math/bits"
	"strings"
	"sync"

	"github.com/stackloom/stackloom/internal/format/cursor"
)

// A Stub is an entry of a procedure linkage table (PLT): a jump to a function in another file.
type Stub struct {
	Section    *Section
	Start, End uint64
	Code       []byte
}

var pltSections = []string{".plt", ".plt.sec", ".plt.got", ".iplt"}

// StubAt returns the PLT entry that holds address.
func (f *File) StubAt(address uint64) (Stub, bool) {
	for _, s := range f.stubs {
		if s.Contains(address) {
			from, to := f.stubBounds(s, address-s.Address)
			code, ok := cursor.Slice(f.Raw(s), from, to-from)
			return Stub{Section: s, Start: s.Address + from, End: s.Address + to, Code: code}, ok
		}
	}
	return Stub{}, false
}

// Prefixes that x86 stubs may start with.
var (
	endBranch64 = []byte{0xf3, 0x0f, 0x1e, 0xfa}
	endBranch32 = []byte{0xf3, 0x0f, 0x1e, 0xfb}
)

// stubBounds returns the entry around an offset. Linkers do not state entry sizes
// reliably, and on Arm the sizes vary, so there an entry ends with its jump.
func (f *File) stubBounds(s *Section, offset uint64) (from, to uint64) {
	code := f.Raw(s)
	if f.Machine == elf.EM_ARM || f.Machine == elf.EM_AARCH64 {
		const longest = 48
		from = offset &^ 3
		to = from + 4
		for from > 0 && offset-from < longest && !isArmStubJump(code, from-4) {
			from -= 4
		}
		for to < s.Size && to-from < longest && !isArmStubJump(code, to-4) {
			to += 4
		}
		return from, to
	}
	size := uint64(16)
	if bytes.HasPrefix(code, []byte{0xff}) && len(code) >= 8 && code[6] == 0x66 && code[7] == 0x90 {
		size = 8 // a jump and two bytes of padding
	}
	from = offset &^ (size - 1)
	return from, min(from+size, s.Size)
}

func isArmStubJump(code []byte, at uint64) bool {
	c := cursor.At(code, at)
	word := c.U32()
	return word == 0xd61f0220 || // br x17
		word&0xffdff000 == 0xe59cf000 || // ldr pc, [ip]
		word == 0xe5bef008 // ldr pc, [lr]
}

// An Import is the target of a stub: a name, or the address of an indirect function's resolver.
type Import struct {
	Name     []byte
	Resolver uint64
}

// Imports knows what each slot is bound to. A slot is the word of the global offset table (GOT) through
// which a stub jumps, and which the loader fills in. Goroutines may share it.
type Imports struct {
	file *File
	// The PLT's own relocations serve nearly all stubs. The others can be a hundred times as many.
	own    bindings
	others func() bindings
}

type bindings struct {
	bySlot map[uint64]binding
	slots  []uint64 // in the order of the relocations
}

type binding struct {
	symbols *Section
	symbol  uint32
	addend  uint64
}

// Imports reads the dynamic relocations.
func (f *File) Imports() *Imports {
	others := sync.OnceValue(func() bindings { return f.bindings(false) })
	return &Imports{file: f, own: f.bindings(true), others: others}
}

func (f *File) bindings(ofPLT bool) bindings {
	b := bindings{bySlot: map[uint64]binding{}}
	got, gotPLT := f.Section(".got"), f.Section(".got.plt")
	for i := range f.Sections {
		s := &f.Sections[i]
		if !s.isRelocations() || s.Flags&elf.SHF_ALLOC == 0 || ofPLT != strings.HasSuffix(s.Name, ".plt") {
			continue
		}
		for r := range f.relocations(s) {
			if ofPLT || got.Contains(r.offset) || gotPLT.Contains(r.offset) {
				b.bySlot[r.offset] = binding{symbols: f.sectionAt(s.Link), symbol: r.symbol, addend: r.addend}
				b.slots = append(b.slots, r.offset)
			}
		}
	}
	return b
}

// Target returns what a stub jumps to. The table's first entry, which calls the loader, has none.
func (x *Imports) Target(stub Stub) (Import, bool) {
	var slot uint64
	switch x.file.Machine {
	case elf.EM_AARCH64:
		slot = arm64Slot(stub)
	case elf.EM_ARM:
		slot = armSlot(stub)
	default:
		slot = x.x86Slot(stub)
	}
	b, ok := x.own.bySlot[slot]
	if !ok {
		b, ok = x.others().bySlot[slot]
	}
	if symbols := x.file.table(b.symbols); b.symbol != 0 && uint64(b.symbol) < uint64(symbols.Len()) {
		return Import{Name: symbols.At(int(b.symbol)).Name}, true
	}
	if b.addend == 0 { // without explicit addends, the slot holds it
		c := cursor.New(x.file.BytesAt(slot))
		b.addend = c.Uint(x.file.WordSize)
	}
	return Import{Resolver: b.addend}, ok
}

func (x *Imports) x86Slot(stub Stub) uint64 {
	code := bytes.TrimPrefix(bytes.TrimPrefix(stub.Code, endBranch64), endBranch32)
	switch {
	case len(code) >= 6 && code[0] == 0x41 && code[1] == 0xbb: // mold: mov $index, %r11d
		code = code[6:]
	case len(code) >= 5 && code[0] == 0xb9: // mold: mov $offset, %ecx
		code = code[5:]
	case len(code) >= 5 && code[0] == 0x68: // the lazy half of a split stub: push $index
		index := uint64(binary.LittleEndian.Uint32(code[1:]))
		if x.file.WordSize == 4 {
			index /= 8
		}
		if index < uint64(len(x.own.slots)) {
			return x.own.slots[index]
		}
	}
	return x.x86JumpSlot(code, stub.End)
}

// x86JumpSlot returns the slot of the jump that code starts with. The code reaches up to the address end.
func (x *Imports) x86JumpSlot(code []byte, end uint64) uint64 {
	code = bytes.TrimPrefix(code, []byte{0xf2}) // bnd
	if len(code) < 6 || code[0] != 0xff {
		return 0
	}
	operand := uint64(int32(binary.LittleEndian.Uint32(code[2:])))
	switch {
	case code[1] == 0x25 && x.file.WordSize == 8: // jmp *offset(%rip)
		return end - uint64(len(code)) + 6 + operand
	case code[1] == 0x25: // jmp *address
		return uint64(uint32(operand))
	case code[1] == 0xa3: // jmp *offset(%ebx)
		for _, name := range []string{".got.plt", ".got"} {
			if got := x.file.Section(name); got != nil {
				return got.Address + operand
			}
		}
	}
	return 0
}

func arm64Slot(stub Stub) (slot uint64) {
	for c := cursor.New(stub.Code); c.More(); {
		at := stub.Start + uint64(c.Pos())
		word := uint64(c.U32())
		switch {
		case word&0x9f00001f == 0x90000010: // adrp x16, page
			pages := int64(word>>5&0x7ffff<<2|word>>29&3) << 43 >> 43
			slot = at&^0xfff + uint64(pages<<12)
		case word&0xffc003ff == 0xf9400211: // ldr x17, [x16, offset]
			return slot + word>>10&0xfff*8
		}
	}
	return 0
}

func armSlot(stub Stub) uint64 {
	var slot uint32
	for c := cursor.New(stub.Code); c.More(); {
		at := uint32(stub.Start) + uint32(c.Pos())
		word := c.U32()
		immediate := bits.RotateLeft32(word&0xff, -2*int(word>>8&0xf))
		switch word & 0xfffff000 {
		case 0xe28fc000: // add ip, pc, #immediate
			slot = at + 8 + immediate
		case 0xe28cc000: // add ip, ip, #immediate
			slot += immediate
		case 0xe5bcf000: // ldr pc, [ip, #offset]!
			return uint64(slot + word&0xfff)
		}
	}
	return 0
}
