package inflate

import "github.com/stackloom/stackloom/internal/mem"

// An outcome says why decoding symbols stopped.
type outcome uint8

const (
	buffersLow outcome = iota // the input or the output has reached its margin
	blockEnded
	badSymbol
)

// A bitBuffer is the decoder's position in the input. It is passed by value, which keeps it in registers.
type bitBuffer struct {
	bits  uint64
	count uint32 // of valid bits; whole table entries are subtracted from it, so only its low six bits count
	in    int    // the next byte to load
}

// refilled returns the buffer with at least 56 valid bits.
func (b bitBuffer) refilled(src mem.Unchecked) bitBuffer {
	b.bits |= src.Load64(b.in) << (b.count & 63)
	b.in += int(7 &^ (b.count >> 3))
	b.count |= 56
	return b
}

// after returns the buffer without the code and the extra bits of a table entry.
func (b bitBuffer) after(entry uint32) bitBuffer {
	b.bits >>= entry & consumedMask
	b.count -= entry
	return b
}

// symbols decodes literals and matches until the block ends or either buffer runs low.
// The caller has made sure of inputMargin bytes of input.
//
// All that it calls is inlined, so that its state stays in registers. One turn of the
// loop loads at most 22 bytes of input and writes at most 2 + 258 + 15 of output,
// which the margins cover; a match is checked against the start of the output.
func (d *decoder) symbols() outcome {
	src := mem.NoChecks(d.src)
	dst := mem.NoChecks(d.dst)
	out := d.out
	b := bitBuffer{bits: d.bits, count: uint32(d.count), in: d.in}.refilled(src)
	entry := d.literals[b.bits%(1<<literalBits)]
	// A refill gives enough bits for three literals, or for a length and a distance with their extra bits.
	// The next entry is loaded before each refill and copy, so that these overlap with the load.
	for b.in <= d.lastIn && out <= d.lastOut {
		if entry&isLiteral != 0 {
			out = putLiteral(dst, out, entry)
			b = b.after(entry)
			entry = d.literals[b.bits%(1<<literalBits)]
			if entry&isLiteral != 0 {
				out = putLiteral(dst, out, entry)
				b = b.after(entry)
				entry = d.literals[b.bits%(1<<literalBits)]
				if entry&isLiteral != 0 {
					out = putLiteral(dst, out, entry)
					b = b.after(entry)
					entry = d.literals[b.bits%(1<<literalBits)]
					b = b.refilled(src)
					continue
				}
			}
			b = b.refilled(src)
		}

		if entry&(isLink|isEnd|isInvalid) != 0 {
			if entry&isLink == 0 {
				return d.stop(b.after(entry), out, outcomeOf(entry))
			}
			entry = d.literals[subtableIndex(entry, b.bits>>literalBits)%literalTableSize]
			continue
		}
		length := value(entry, b.bits)
		b = b.after(entry)

		entry = d.distanceEntry(b.bits)
		distance := value(entry, b.bits)
		b = b.after(entry)
		entry = d.literals[b.bits%(1<<literalBits)] // a refill loads all 64 bits, so 16 are left
		b = b.refilled(src)

		if uint(distance-1) >= uint(out) { // an invalid code has distance 0
			return d.stop(b, out, badSymbol)
		}
		start := out
		out += length
		if distance >= min(length, 16) {
			copyMatch(dst, start, out, distance)
			continue
		}
		copyOverlappingMatch(dst, start, out, distance)
	}
	return d.stop(b, out, buffersLow)
}

// stop saves the state of symbols.
func (d *decoder) stop(b bitBuffer, out int, why outcome) outcome {
	d.in = b.in
	d.bits = b.bits
	d.count = uint(b.count & 63)
	d.out = out
	return why
}

func outcomeOf(lastEntry uint32) outcome {
	if lastEntry&isEnd != 0 {
		return blockEnded
	}
	return badSymbol
}

func (d *decoder) distanceEntry(bits uint64) uint32 {
	entry := d.distances[bits%(1<<distanceBits)]
	if entry&isLink != 0 {
		entry = d.distances[subtableIndex(entry, bits>>distanceBits)%distanceTableSize]
	}
	return entry
}

func putLiteral(dst mem.Unchecked, out int, entry uint32) int {
	dst.Store8(out, byte(entry>>valueShift))
	return out + 1
}

// copyMatch fills [at, end) with what lies distance bytes before, and may write 15 bytes beyond.
func copyMatch(dst mem.Unchecked, at, end, distance int) {
	for {
		dst.Copy16(at, at-distance)
		at += 16
		if at >= end {
			return
		}
	}
}

// copyOverlappingMatch is copyMatch for a short pattern that repeats. Only the first
// distance bytes of each word are final; the next word overwrites the others.
func copyOverlappingMatch(dst mem.Unchecked, at, end, distance int) {
	for ; at < end; at += min(distance, 8) {
		dst.Copy8(at, at-distance)
	}
}

// value returns the entry's base plus the extra bits that follow its code.
func value(entry uint32, bits uint64) int {
	codeAndExtra := bits & (1<<(entry&consumedMask) - 1)
	extra := codeAndExtra >> (entry >> lengthShift & lengthMask)
	return int(entry>>valueShift) + int(extra)
}

func subtableIndex(link uint32, bits uint64) uint32 {
	indexBits := link >> lengthShift & lengthMask
	return link>>valueShift + uint32(bits)&(1<<indexBits-1)
}
