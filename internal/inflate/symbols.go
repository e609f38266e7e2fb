package inflate

import "github.com/stackloom/stackloom/internal/mem"

// symbols decodes literals and matches until the block ends or either buffer runs low.
//
// It is one function, with its state in locals, so that the state stays in registers.
// One turn of the loop loads at most 22 bytes of input and writes at most 2 + 258 + 15
// of output, which the margins cover; a match is checked against the start of the output.
func (d *decoder) symbols() (end, ok bool) {
	src, dst := mem.NoChecks(d.src), mem.NoChecks(d.dst)
	d.lastIn, d.lastOut = len(d.src)-inputMargin, len(d.dst)-Slack
	// Whole entries are subtracted from count. Only its low six bits are meaningful.
	in, out, bits, count := d.in, d.out, d.bits, uint32(d.count)
	if in > d.lastIn {
		return false, true
	}
	bits |= src.Load64(in) << (count & 63)
	in, count = in+int(7&^(count>>3)), count|56
	entry := d.literals[bits%(1<<literalBits)]
	ok = true
	// A refill gives 56 bits: three literals, or a length and a distance with their extra bits.
	// The next entry is loaded before each refill and copy, so that these overlap with the load.
	for in <= d.lastIn && out <= d.lastOut {
		if entry&isLiteral != 0 {
			dst.Store8(out, byte(entry>>16))
			out, bits, count = out+1, bits>>(entry&63), count-entry
			if entry = d.literals[bits%(1<<literalBits)]; entry&isLiteral != 0 {
				dst.Store8(out, byte(entry>>16))
				out, bits, count = out+1, bits>>(entry&63), count-entry
				if entry = d.literals[bits%(1<<literalBits)]; entry&isLiteral != 0 {
					dst.Store8(out, byte(entry>>16))
					out, bits, count = out+1, bits>>(entry&63), count-entry
					entry = d.literals[bits%(1<<literalBits)]
					bits |= src.Load64(in) << (count & 63)
					in, count = in+int(7&^(count>>3)), count|56
					continue
				}
			}
			bits |= src.Load64(in) << (count & 63)
			in, count = in+int(7&^(count>>3)), count|56
		}

		if entry&(isLink|isEnd|isInvalid) != 0 {
			if entry&isLink == 0 {
				bits, count = bits>>(entry&63), count-entry
				end, ok = true, entry&isEnd != 0
				break
			}
			entry = d.literals[subtableIndex(entry, bits>>literalBits)%literalTableSize]
			continue
		}
		length := value(entry, bits)
		bits, count = bits>>(entry&63), count-entry

		entry = d.distances[bits%(1<<distanceBits)]
		if entry&isLink != 0 {
			entry = d.distances[subtableIndex(entry, bits>>distanceBits)%distanceTableSize]
		}
		distance := value(entry, bits)
		bits, count = bits>>(entry&63), count-entry
		entry = d.literals[bits%(1<<literalBits)] // a load fills all 64 bits, so 16 are left
		bits |= src.Load64(in) << (count & 63)
		in, count = in+int(7&^(count>>3)), count|56

		if uint(distance-1) >= uint(out) { // an invalid code has distance 0
			ok = false
			break
		}
		at := out
		out += length
		if distance >= 16 || distance >= length {
			for dst.Copy16(at, at-distance); at+16 < out; at += 16 {
				dst.Copy16(at+16, at+16-distance)
			}
			continue
		}
		// Only the first distance bytes of each word are final; the next word overwrites the others.
		for ; at < out; at += min(distance, 8) {
			dst.Copy8(at, at-distance)
		}
	}
	d.in, d.out, d.bits, d.count = in, out, bits, uint(count&63)
	return end, ok
}

// value returns the entry's base plus the extra bits that follow its code.
func value(entry uint32, bits uint64) int {
	return int(entry>>16) + int(bits&(1<<(entry&63)-1)>>(entry>>8&15))
}

func subtableIndex(link uint32, bits uint64) uint32 {
	return link>>16 + uint32(bits)&(1<<(link>>8&15)-1)
}
