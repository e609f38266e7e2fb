package kallsyms

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/internal/radix"
)

const defaultBlockSize = 16

// A listedSymbol is one kept line. Its name lies in the text.
type listedSymbol struct {
	address      uint64
	name, length uint32
	module       uint32 // index into parser.modules; 0 is the kernel proper
	rank         uint8  // the lowest wins among aliases
}

type parser struct {
	result  *Map
	text    []byte
	listed  []listedSymbol
	modules []string
}

// Parse builds a map from text in the format of /proc/kallsyms, in any order.
// Malformed lines are skipped and counted. The map does not keep text.
func Parse(text []byte) *Map { return parse(text, defaultBlockSize) }

func parse(text []byte, blockSize int) *Map {
	const byteOrderMark = "\ufeff"
	text = cursor.UntilNUL(text[:min(len(text), math.MaxInt32)])
	text = bytes.TrimPrefix(text, []byte(byteOrderMark))
	p := parser{
		result:  &Map{landmarks: map[string]uint64{}, starts: map[string]uint64{}},
		text:    text,
		modules: []string{""},
		listed:  make([]listedSymbol, 0, bytes.Count(text, []byte("\n"))+1),
	}
	for at := 0; at < len(text); {
		at = p.line(at)
	}
	radix.Sort(p.listed, func(l *listedSymbol) uint64 { return l.address })
	p.dropAliases()
	p.encode(blockSize)
	return p.result
}

// word returns the eight bytes at a position, with zeros beyond the end.
func word(text []byte, at int) uint64 {
	if at+8 <= len(text) {
		return binary.LittleEndian.Uint64(text[at:])
	}
	var tail [8]byte
	copy(tail[:], text[at:])
	return binary.LittleEndian.Uint64(tail[:])
}

// Constants for working on eight bytes at once.
const (
	eachByte = 0x0101010101010101
	highBits = 0x80 * eachByte
)

// firstBelow returns the index of the first byte of w below limit, or 8.
func firstBelow(w uint64, limit uint64) int {
	return bits.TrailingZeros64((w-limit*eachByte)&^w&highBits) / 8
}

// field returns the bounds of the next field of a line, which are equal at its end.
func (p *parser) field(at int) (start, end int) {
	for at < len(p.text) && p.text[at] <= ' ' && p.text[at] != '\n' {
		at++
	}
	for end = at; ; end += 8 {
		if n := firstBelow(word(p.text, end), ' '+1); n < 8 {
			return at, end + n
		}
	}
}

// hexWord converts eight hex digits of either case.
func hexWord(w uint64) (value uint64, ok bool) {
	// within sets the high bit of each byte that lies from low to high.
	within := func(w, low, high uint64) uint64 { return (w + (0x80-low)*eachByte) &^ (w + (0x7f-high)*eachByte) }
	digits := within(w, '0', '9')
	letters := within(w|0x20*eachByte, 'a', 'f')
	value = bits.ReverseBytes64(w&(0x0f*eachByte) + letters>>7&eachByte*9)
	value = (value | value>>4) & 0x00ff00ff00ff00ff
	value = (value | value>>8) & 0x0000ffff0000ffff
	value = (value | value>>16) & 0xffffffff
	return value, (digits|letters)&^w&highBits == highBits
}

func parseHex(digits []byte) (uint64, bool) {
	if len(digits) != 16 {
		if len(digits) > 16 {
			return 0, false
		}
		padded := []byte("0000000000000000")
		copy(padded[16-len(digits):], digits)
		digits = padded
	}
	high, highOK := hexWord(binary.LittleEndian.Uint64(digits))
	low, lowOK := hexWord(binary.LittleEndian.Uint64(digits[8:]))
	return high<<32 | low, highOK && lowOK
}

// line reads the line at a position and returns the start of the next one.
func (p *parser) line(at int) int {
	addressAt, addressEnd := p.field(at)
	kindAt, kindEnd := p.field(addressEnd)
	nameAt, nameEnd := p.field(kindEnd)
	end := nameEnd
	var module []byte
	if end < len(p.text) && p.text[end] != '\n' {
		rest, _, _ := bytes.Cut(p.text[end:], []byte("\n"))
		end += len(rest)
		module = bytes.Trim(rest, " \t\r[]")
	}
	address, ok := parseHex(p.text[addressAt:addressEnd])
	switch {
	case addressAt == addressEnd: // a blank line
	case !ok || kindEnd != kindAt+1 || nameAt == nameEnd:
		p.result.skipped++
	case address == 0:
		p.result.zeroed++
	default:
		p.add(address, p.text[kindAt], nameAt, p.text[nameAt:nameEnd], module)
	}
	return end + 1
}

// ranks orders the kinds of code symbol; other kinds have 0.
var ranks = [256]uint8{'T': 1, 'W': 2, 'w': 2, 't': 3}

func (p *parser) add(address uint64, kind byte, nameAt int, name, module []byte) {
	switch string(name) {
	case "_text", "_stext", "_etext", "_edata":
		if len(module) == 0 {
			p.result.landmarks[string(name)] = address
		}
	}
	if ranks[kind] == 0 || name[0] == '$' {
		return
	}
	if n := len(name) - len(".cfi"); n > 0 && string(name[n:]) == ".cfi" {
		name = name[:n]
	}
	l := listedSymbol{address: address, name: uint32(nameAt), length: uint32(len(name)), rank: ranks[kind]}
	if len(module) > 0 {
		if string(module) != p.modules[len(p.modules)-1] {
			p.modules = append(p.modules, string(module))
		}
		l.module = uint32(len(p.modules) - 1)
	}
	p.listed = append(p.listed, l)
}

func (p *parser) name(l *listedSymbol) []byte { return p.text[l.name : l.name+l.length] }

// dropAliases keeps one symbol of each address: that of the best rank, and then with the fewest leading underscores.
func (p *parser) dropAliases() {
	underscores := func(l *listedSymbol) int { return int(l.length) - len(bytes.TrimLeft(p.name(l), "_")) }
	kept := p.listed[:min(len(p.listed), 1)]
	for i := 1; i < len(p.listed); i++ {
		l := &p.listed[i]
		best := &kept[len(kept)-1]
		if l.address != best.address {
			kept = append(kept, *l)
		} else if l.rank < best.rank || l.rank == best.rank && underscores(l) < underscores(best) {
			*best = *l
		}
	}
	p.listed = kept
}
