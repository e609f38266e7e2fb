package etl

import (
	"math/bits"

	"github.com/stackloom/stackloom/internal/format/cursor"
)

// expand fills out from the plain LZ77 of MS-XCA, and reports whether that took all of it.
func expand(out, packed []byte) bool {
	in := matchReader{Cursor: cursor.New(packed)}
	// Each flag tells a literal byte (0) from a match (1). They go from the top bit down, and a 1 marks their end.
	var flags uint64
	at := 0
	for at < len(out) && !in.Failed() {
		if flags<<1 == 0 {
			flags = uint64(in.U32())<<32 | 1<<31
		}
		if literals := min(bits.LeadingZeros64(flags), len(out)-at); literals > 0 {
			at += copy(out[at:], in.Bytes(uint64(literals)))
			flags <<= literals
			continue
		}
		flags <<= 1
		match := int(in.U16())
		distance := match>>3 + 1
		length := match & 7
		if length == 7 {
			length = in.longLength()
		}
		end := at + length + shortestMatch
		if distance > at || end > len(out) {
			return false
		}
		for from := at - distance; at < end; { // a match may overlap its own output
			at += copy(out[at:end], out[from:at])
		}
	}
	return !in.Failed()
}

const shortestMatch = 3

// A matchReader keeps the second half of a byte, which two long matches share.
type matchReader struct {
	cursor.Cursor
	spareNibble    int
	hasSpareNibble bool
}

// longLength reads a length that three bits do not hold. Each field that is full leads to a wider one.
func (r *matchReader) longLength() int {
	if nibble := r.nibble(); nibble < 15 {
		return 7 + nibble
	}
	if more := int(r.U8()); more < 255 {
		return 7 + 15 + more
	}
	if whole := int(r.U16()); whole != 0 {
		return whole
	}
	return int(min(r.U32(), maxBufferSize))
}

func (r *matchReader) nibble() int {
	if r.hasSpareNibble {
		r.hasSpareNibble = false
		return r.spareNibble
	}
	pair := int(r.U8())
	r.spareNibble = pair >> 4
	r.hasSpareNibble = true
	return pair & 15
}
