package unwind

import (
	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/interval"
)

// A Mapping is a range of a process's memory.
type Mapping struct {
	Start, End uint64
	Offset     cpu.FileOffset // of Start in the module's file
	Module     *Module        // nil if the range holds no code, as a stack does
	Runtime    Runtime        // if the module is one; the address space keeps it, and Find does not return it
}

// An AddressSpace is the mappings of a process at one moment. It is an immutable
// value that is cheap to copy and to derive from, and that goroutines may share. The zero value is empty.
type AddressSpace struct {
	ranges       interval.Map[backing]
	highest      uint64 // address of code
	hasGenerated bool
	runtime      Runtime
}

// backing does not change when a range is cut, as an offset would.
type backing struct {
	toOffset uint64 // added to an address, gives the file offset
	module   *Module
}

// With returns an address space in which m replaces whatever it overlaps.
func (s AddressSpace) With(m Mapping) AddressSpace {
	s.ranges = s.ranges.With(m.Start, m.End, backing{toOffset: uint64(m.Offset) - m.Start, module: m.Module})
	if m.Module != nil && m.Start < m.End {
		s.highest = max(s.highest, m.End-1)
		s.hasGenerated = s.hasGenerated || m.Module.generated
		s.runtime = max(s.runtime, m.Runtime)
	}
	return s
}

// Find returns what remains of the mapping that holds address.
func (s AddressSpace) Find(address uint64) (Mapping, bool) {
	e := s.ranges.Find(address)
	if e == nil {
		return Mapping{}, false
	}
	offset := cpu.FileOffset(e.Start + e.Value.toOffset)
	return Mapping{Start: e.Start, End: e.End, Offset: offset, Module: e.Value.module}, true
}

// recentCode remembers the last few executable mappings hit in one address
// space. A stack passes through only a handful, so this spares most tree walks.
type recentCode struct {
	space AddressSpace
	slots [8]codeRange
	next  int
}

// A codeRange is an executable mapping.
type codeRange struct {
	start, size uint64
	moduleID    uint32
	backing
}

// noCode holds no address.
var noCode codeRange

func (c *codeRange) holds(address cpu.InstructionAddress) bool {
	return uint64(address)-c.start < c.size
}

func (c *codeRange) offsetOf(address cpu.InstructionAddress) cpu.FileOffset {
	return cpu.FileOffset(uint64(address) + c.toOffset)
}

func (r *recentCode) use(space AddressSpace) {
	if space != r.space {
		*r = recentCode{space: space}
	}
}

// find returns nil if address is not in code. The result is valid until the next call.
func (r *recentCode) find(address cpu.InstructionAddress) *codeRange {
	for i := range r.slots {
		if slot := &r.slots[i]; slot.holds(address) {
			return slot
		}
	}
	e := r.space.ranges.Find(uint64(address))
	if e == nil || e.Value.module == nil {
		return nil
	}
	slot := &r.slots[r.next%len(r.slots)]
	*slot = codeRange{start: e.Start, size: e.End - e.Start, moduleID: e.Value.module.id, backing: e.Value}
	r.next++
	return slot
}
