package gopclntab

import (
	"encoding/binary"
	"iter"
	"sort"

	"github.com/stackloom/stackloom/internal/format/cursor"
)

// Offsets of the fields of runtime._func.
const (
	fieldName      = 4
	fieldSP        = 16
	fieldFile      = 20
	fieldLine      = 24
	fieldPCDataLen = 28
	fieldUnit      = 32
	recordSize118  = 40
	recordSize120  = 44 // the last four bytes are the id, the flags, padding and the number of funcdata
)

// A Function is one entry of the table.
type Function struct {
	Start, End uint64

	table  *Table
	index  int
	record []byte // the fixed fields
	rest   []byte // offsets of the pcdata, then of the funcdata
}

// Find returns the function that holds address.
func (t *Table) Find(address uint64) (Function, bool) {
	word := func(i int) uint64 { return uint64(binary.LittleEndian.Uint32(t.functions[4*i:])) }
	offset := address - t.text
	index := sort.Search(t.count+1, func(i int) bool { return word(2*i) > offset }) - 1
	if index < 0 || index == t.count {
		return Function{}, false
	}
	size := uint64(recordSize120)
	if t.before120 {
		size = recordSize118
	}
	c := cursor.At(t.functions, word(2*index+1))
	f := Function{
		Start:  t.text + word(2*index),
		End:    t.text + word(2*index+2),
		table:  t,
		index:  index,
		record: c.Bytes(size),
		rest:   c.Rest(),
	}
	// C code that Go's own linker placed has an entry, but no tables.
	return f, !c.Failed() && f.field(fieldSP) != 0
}

func (f Function) field(at int) uint32 { return binary.LittleEndian.Uint32(f.record[at:]) }

// Name returns the function's name, borrowed from the file.
func (f Function) Name() []byte { return cursor.StringAt(f.table.names, uint64(f.field(fieldName))) }

// The flags of a function.
const (
	flagTopFrame = 1
	flagSPWrite  = 2
)

func (f Function) flags() uint8 { return f.record[len(f.record)-3] }

// IsOutermost reports whether the function starts a goroutine or a thread.
func (f Function) IsOutermost() bool { return f.flags()&flagTopFrame != 0 }

// SwitchesStack reports whether the function sets the stack pointer in a way that FrameSize does not follow.
func (f Function) SwitchesStack() bool { return f.flags()&flagSPWrite != 0 }

// FrameSize returns how far the stack pointer has moved since the function was entered.
func (f Function) FrameSize(address uint64) (int32, bool) {
	const longWay = 1024
	if address-f.Start > longWay {
		size := valueAt(f.frameSizes(), uint32(address-f.Start))
		return max(size, 0), size >= 0
	}
	for r := range f.table.runs(f.field(fieldSP)) {
		if address-f.Start < uint64(r.end) {
			return r.value, true
		}
	}
	return 0, false
}

// A run is a value that holds up to an offset from the function's start.
type run struct {
	end   uint32
	value int32
}

// runs decodes the value table at an offset: pairs of a zigzag change of value and a length.
func (t *Table) runs(at uint32) iter.Seq[run] {
	return func(yield func(run) bool) {
		r := run{value: -1}
		for c := cursor.At(t.values, uint64(at)); at != 0 && c.More(); {
			change := uint32(c.ULEB())
			if change == 0 && r.end != 0 {
				return
			}
			r.value += int32(change>>1 ^ -(change & 1))
			length := uint32(c.ULEB()) * t.quantum
			r.end += length
			if length == 0 && change == 0 || !yield(r) {
				return
			}
		}
	}
}
