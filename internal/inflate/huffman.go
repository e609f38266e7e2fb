package inflate

import "math/bits"

// A table entry says everything about one code, so that a symbol costs one load.
//
//	bits 0-5    bits to consume: the code and its extra bits
//	bits 8-11   length of the code alone; for a link, the index bits of the subtable
//	bits 12-15  flags
//	bits 16-31  the literal, the base of the length or distance, or the subtable's start
const (
	isLiteral = 1 << 12
	isLink    = 1 << 13 // the code is longer than the primary table's index
	isEnd     = 1 << 14
	isInvalid = 1 << 15

	maxCodeLength = 15
	literalBits   = 11
	distanceBits  = 8
	headerBits    = 7

	// Powers of two above the largest table with all its subtables, so that a mask replaces a bounds check.
	literalTableSize  = 4096
	distanceTableSize = 1024
)

// What each symbol of the three alphabets of RFC 1951 stands for.
var literalMeanings, distanceMeanings, headerMeanings = func() (literal [288]uint32, distance [32]uint32, header [19]uint32) {
	for symbol := range uint32(256) {
		literal[symbol] = symbol<<16 | isLiteral
	}
	literal[256] = isEnd
	for i, base := uint32(0), uint32(3); i < 28; i++ {
		extra := max(i/4, 1) - 1
		literal[257+i] = base<<16 | extra
		base += 1 << extra
	}
	literal[285], literal[286], literal[287] = 258<<16, isInvalid, isInvalid
	for i, base := uint32(0), uint32(1); i < 30; i++ {
		extra := max(i/2, 1) - 1
		distance[i] = base<<16 | extra
		base += 1 << extra
	}
	distance[30], distance[31] = isInvalid, isInvalid
	for symbol := range uint32(len(header)) {
		header[symbol] = symbol << 16
	}
	return literal, distance, header
}()

// buildTable fills table for the canonical code with the given lengths, and
// reports whether they describe one.
func buildTable(table []uint32, primaryBits int, lengths []uint8, meanings []uint32) bool {
	var counts, starts [maxCodeLength + 2]int
	for _, length := range lengths {
		counts[length]++
	}
	unused, used := 1, len(lengths)-counts[0]
	for length := 1; length <= maxCodeLength; length++ {
		starts[length+1] = starts[length] + counts[length]
		if unused = 2*unused - counts[length]; unused < 0 {
			return false
		}
	}
	// The only incomplete codes allowed are the empty one and a single code of one bit.
	if unused > 0 && (used > 1 || used != counts[1]) {
		return false
	}
	var sorted [len(literalMeanings)]uint16
	for symbol, length := range lengths {
		if length != 0 {
			sorted[starts[length]] = uint16(symbol)
			starts[length]++
		}
	}

	// Codes are read lowest bit first, so a table for n bits is two copies of the one for n-1.
	table[0] = isInvalid
	symbols, code := sorted[:used], uint16(0) // code is aligned to the top bit
	for length := 1; length <= primaryBits; length++ {
		copy(table[1<<(length-1):], table[:1<<(length-1)])
		for _, symbol := range symbols[:counts[length]] {
			table[bits.Reverse16(code)] = meanings[symbol] + uint32(length<<8|length)
			code += 1 << (16 - length)
		}
		symbols = symbols[counts[length]:]
	}

	subtable, prefix, next := table[:0], -1, 1<<primaryBits
	for _, symbol := range symbols {
		length, reversed := int(lengths[symbol]), int(bits.Reverse16(code))
		if p := reversed & (1<<primaryBits - 1); p != prefix {
			indexBits := subtableBits(counts[primaryBits:], length-primaryBits)
			table[p] = uint32(next<<16 | isLink | indexBits<<8)
			subtable, prefix, next = table[next:next+1<<indexBits], p, next+1<<indexBits
		}
		rest := length - primaryBits
		for i := reversed >> primaryBits; i < len(subtable); i += 1 << rest {
			subtable[i] = meanings[symbol] + uint32(length<<8|length)
		}
		counts[length]--
		code += 1 << (16 - length)
	}
	return true
}

// subtableBits returns the depth at which the remaining codes, from the shortest, fill one prefix.
func subtableBits(remaining []int, shortest int) int {
	depth := shortest
	for free := 1<<depth - remaining[depth]; free > 0; free = 2*free - remaining[depth] {
		depth++
	}
	return depth
}
