package mem

import (
	"encoding/binary"
	"sync/atomic"
	"unsafe"
)

// Unchecked is a byte slice without bounds checks, for the one loop that proves its
// bounds once for many accesses and has no registers to spare for lengths.
type Unchecked struct{ start unsafe.Pointer }

// NoChecks returns a view of b. The caller answers for every index.
func NoChecks(b []byte) Unchecked { return Unchecked{unsafe.Pointer(unsafe.SliceData(b))} }

// Load64 reads a little-endian word.
func (u Unchecked) Load64(at int) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(u.start, at))[:])
}

// Store8 writes a byte.
func (u Unchecked) Store8(at int, b byte) { *(*byte)(unsafe.Add(u.start, at)) = b }

// Copy8 copies eight bytes, reading all before writing any.
func (u Unchecked) Copy8(to, from int) {
	*(*[8]byte)(unsafe.Add(u.start, to)) = *(*[8]byte)(unsafe.Add(u.start, from))
}

// Copy16 is Copy8 for sixteen bytes.
func (u Unchecked) Copy16(to, from int) {
	*(*[16]byte)(unsafe.Add(u.start, to)) = *(*[16]byte)(unsafe.Add(u.start, from))
}

// Shared returns the aligned word at the start of b, which the kernel reads or writes too.
func Shared(b []byte) *atomic.Uint64 { return (*atomic.Uint64)(unsafe.Pointer((*[8]byte)(b))) }
