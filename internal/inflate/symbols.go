package inflate

import "encoding/binary"

// symbols decodes literals and matches until the block ends or either buffer runs low.
// It is one function, with its state in locals, so that the state stays in registers.
func (d *decoder) symbols() (end, ok bool) {
	src, dst := d.src, d.dst
	in, out, bits, count := d.in, d.out, d.bits, d.count
	ok = true
	for in <= len(src)-inputMargin && out <= len(dst)-Slack {
		// A refill gives 56 bits: three literals, or a length and a distance with their extra bits.
		bits |= binary.LittleEndian.Uint64(src[in:]) << (count & 63)
		in += int(63-count) >> 3
		count |= 56

		entry := d.literals[bits%(1<<literalBits)]
		if entry&isLiteral != 0 {
			window := (*[4]byte)(dst[out:])
			window[0] = byte(entry >> 16)
			bits >>= entry & 63
			count -= uint(entry & 63)
			out++
			if entry = d.literals[bits%(1<<literalBits)]; entry&isLiteral != 0 {
				window[1] = byte(entry >> 16)
				bits >>= entry & 63
				count -= uint(entry & 63)
				out++
				if entry = d.literals[bits%(1<<literalBits)]; entry&isLiteral != 0 {
					window[2] = byte(entry >> 16)
					bits >>= entry & 63
					count -= uint(entry & 63)
					out++
					continue
				}
			}
			bits |= binary.LittleEndian.Uint64(src[in:]) << (count & 63)
			in += int(63-count) >> 3
			count |= 56
		}

		if entry&(isLink|isEnd|isInvalid) != 0 {
			if entry&isLink != 0 {
				bits >>= literalBits
				count -= literalBits
				entry = d.literals[subtableIndex(entry, bits)%literalTableSize]
			}
			if entry&(isLiteral|isEnd|isInvalid) != 0 {
				bits >>= entry & 63
				count -= uint(entry & 63)
				if entry&isLiteral == 0 {
					end, ok = true, entry&isEnd != 0
					break
				}
				dst[out] = byte(entry >> 16)
				out++
				continue
			}
		}
		length := value(entry, bits)
		bits >>= entry & 63
		count -= uint(entry & 63)

		entry = d.distances[bits%(1<<distanceBits)]
		if entry&isLink != 0 {
			bits >>= distanceBits
			count -= distanceBits
			entry = d.distances[subtableIndex(entry, bits)%distanceTableSize]
		}
		distance := value(entry, bits)
		bits >>= entry & 63
		count -= uint(entry & 63)
		if uint(distance-1) >= uint(out) { // an invalid code has distance 0
			ok = false
			break
		}

		from := out - distance
		if distance >= 16 {
			*(*[16]byte)(dst[out:]) = *(*[16]byte)(dst[from:])
			for done := 16; done < length; done += 16 {
				*(*[16]byte)(dst[out+done:]) = *(*[16]byte)(dst[from+done:])
			}
		} else {
			// Only the first distance bytes of each word are final; the next word overwrites the others.
			step := min(distance, 8)
			for done := 0; done < length; done += step {
				*(*[8]byte)(dst[out+done:]) = *(*[8]byte)(dst[from+done:])
			}
		}
		out += length
	}
	d.in, d.out, d.bits, d.count = in, out, bits, count
	return end, ok
}

// value returns the entry's base plus the extra bits that follow its code.
func value(entry uint32, bits uint64) int {
	return int(entry>>16) + int(bits&(1<<(entry&63)-1)>>(entry>>8&15))
}

func subtableIndex(link uint32, bits uint64) uint32 {
	return link>>16 + uint32(bits)&(1<<(link>>8&15)-1)
}
