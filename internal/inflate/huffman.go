package inflate

import "math/bits"

// A table entry says everything about one code, so that a symbol costs one load.
//
//	bits 0-5    bits to consume: the code and its extra bits
//	bits 8-11   length of the code alone; for a link, the index bits of the subtable
//	bits 12-15  flags
//	bits 16-31  the literal, the base of the length or distance, or the subtable's start
const (
	consumedMask = 63
	lengthShift  = 8
	lengthMask   = 15
	valueShift   = 16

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

// The sizes of the three alphabets of RFC 1951. The literal one has the lengths of matches too,
// and the header one describes the codes of the other two.
const (
	literalSymbols  = 288
	distanceSymbols = 32
	headerSymbols   = 19
)

// What each symbol stands for, as a table entry without its code.
var (
	literalMeanings  = makeLiteralMeanings()
	distanceMeanings = makeDistanceMeanings()
	headerMeanings   = makeHeaderMeanings()
)

func makeLiteralMeanings() (meanings [literalSymbols]uint32) {
	for symbol := range uint32(256) {
		meanings[symbol] = symbol<<valueShift | isLiteral
	}
	meanings[256] = isEnd
	base := uint32(3)
	for i := range uint32(28) {
		extraBits := max(i/4, 1) - 1
		meanings[257+i] = base<<valueShift | extraBits
		base += 1 << extraBits
	}
	meanings[285] = 258 << valueShift
	meanings[286] = isInvalid
	meanings[287] = isInvalid
	return meanings
}

func makeDistanceMeanings() (meanings [distanceSymbols]uint32) {
	base := uint32(1)
	for i := range uint32(30) {
		extraBits := max(i/2, 1) - 1
		meanings[i] = base<<valueShift | extraBits
		base += 1 << extraBits
	}
	meanings[30] = isInvalid
	meanings[31] = isInvalid
	return meanings
}

func makeHeaderMeanings() (meanings [headerSymbols]uint32) {
	for symbol := range uint32(headerSymbols) {
		meanings[symbol] = symbol << valueShift
	}
	return meanings
}

func entryFor(meaning uint32, codeLength int) uint32 {
	return meaning + uint32(codeLength<<lengthShift|codeLength)
}

// lengthCounts holds how many codes there are of each length.
type lengthCounts [maxCodeLength + 2]int

// isValid reports whether the codes, which number used, take up all bit patterns and no more.
// The only incomplete sets allowed are the empty one and a single code of one bit.
func (counts *lengthCounts) isValid(used int) bool {
	unusedPatterns := 1
	for length := 1; length <= maxCodeLength; length++ {
		unusedPatterns = 2*unusedPatterns - counts[length]
		if unusedPatterns < 0 {
			return false
		}
	}
	return unusedPatterns == 0 || used <= 1 && used == counts[1]
}

// sortByLength lists the symbols that have a code in the order of their codes.
func sortByLength(sorted []uint16, lengths []uint8, counts *lengthCounts) {
	var starts lengthCounts
	for length := 1; length <= maxCodeLength; length++ {
		starts[length+1] = starts[length] + counts[length]
	}
	for symbol, length := range lengths {
		if length != 0 {
			sorted[starts[length]] = uint16(symbol)
			starts[length]++
		}
	}
}

// buildTable fills table for the canonical code with the given lengths, and reports whether they describe one.
// The primary table comes first and is indexed by primaryBits of input. Longer codes go on in subtables.
func buildTable(table []uint32, primaryBits int, lengths []uint8, meanings []uint32) bool {
	var counts lengthCounts
	for _, length := range lengths {
		counts[length]++
	}
	used := len(lengths) - counts[0]
	if !counts.isValid(used) {
		return false
	}
	symbols := make([]uint16, used, literalSymbols)
	sortByLength(symbols, lengths, &counts)

	// Codes are read lowest bit first, so a table for n bits is two copies of the one for n-1.
	table[0] = isInvalid
	var code uint16 // aligned to the top bit
	for length := 1; length <= primaryBits; length++ {
		half := 1 << (length - 1)
		copy(table[half:], table[:half])
		for _, symbol := range symbols[:counts[length]] {
			table[bits.Reverse16(code)] = entryFor(meanings[symbol], length)
			code += 1 << (16 - length)
		}
		symbols = symbols[counts[length]:]
	}

	var subtable []uint32
	subtablePrefix := -1
	nextFree := 1 << primaryBits
	for _, symbol := range symbols {
		length := int(lengths[symbol])
		beyondPrefix := length - primaryBits
		reversed := int(bits.Reverse16(code))
		if prefix := reversed & (1<<primaryBits - 1); prefix != subtablePrefix {
			indexBits := subtableBits(counts[primaryBits:], beyondPrefix)
			table[prefix] = uint32(nextFree<<valueShift | isLink | indexBits<<lengthShift)
			subtable = table[nextFree:][:1<<indexBits]
			subtablePrefix = prefix
			nextFree += len(subtable)
		}
		for i := reversed >> primaryBits; i < len(subtable); i += 1 << beyondPrefix {
			subtable[i] = entryFor(meanings[symbol], length)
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
