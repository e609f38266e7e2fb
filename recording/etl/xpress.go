package etl

import (
	"math/bits"

	"github.com/stackloom/stackloom/internal/format/cursor"
)

// expand fills out from the plain LZ77 of MS-XCA, and reports whether that took all of it.
func expand(out, packed []byte) bool {
	c, at := cursor.New(packed), 0
	var flags uint64 // from the top bit down, and then a 1 that marks their end
	spareNibble := -1
	for at < len(out) && !c.Failed() {
		if flags<<1 == 0 {
			flags = uint64(c.U32())<<32 | 1<<31
		}
		if literals := min(bits.LeadingZeros64(flags), len(out)-at); literals > 0 {
			at += copy(out[at:], c.Bytes(uint64(literals)))
			flags <<= literals
			continue
		}
		flags <<= 1
		match := int(c.U16())
		distance, length := match>>3+1, match&7
		if length == 7 {
			nibble := spareNibble
			if spareNibble = -1; nibble < 0 {
				pair := int(c.U8())
				nibble, spareNibble = pair&15, pair>>4
			}
			if length += nibble; nibble == 15 {
				length += int(c.U8())
			}
			if length == 7+15+255 {
				if length = int(c.U16()); length == 0 {
					length = int(min(c.U32(), maxBufferSize))
				}
			}
		}
		end := at + length + 3
		if distance > at || end > len(out) {
			return false
		}
		for from := at - distance; at < end; { // a match may overlap its own output
			at += copy(out[at:end], out[from:at])
		}
	}
	return !c.Failed()
}
