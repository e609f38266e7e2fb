package kallsyms

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/stackloom/stackloom/internal/radix"
)

// A token is a distinct piece of a name, at its first place in the text.
type token struct {
	at, length uint32
	uses       uint32
	number     uint32 // in the order met; its id is its rank by uses
}

// A dictionary numbers tokens in the order they are met.
type dictionary struct {
	text   []byte
	tokens []token
	// Nearly all tokens are under eight bytes, and so are their own keys in this open hash table.
	short []shortSlot
	long  map[string]uint32
}

type shortSlot struct {
	key    uint64
	number uint32 // plus one
}

func (d *dictionary) slot(key uint64) *shortSlot {
	mask := uint64(len(d.short) - 1)
	for i := key * 0x9e3779b97f4a7c15 >> 40; ; i++ {
		if s := &d.short[i&mask]; s.key == key || s.number == 0 {
			return s
		}
	}
}

// number returns the number of text[at:at+length], whose first bytes are w.
func (d *dictionary) number(w uint64, at, length int) uint32 {
	if length >= 8 {
		number, ok := d.long[string(d.text[at:at+length])]
		if !ok {
			number = d.add(at, length)
			d.long[string(d.text[at:at+length])] = number
		}
		return number
	}
	key := w & (1<<(8*length&63) - 1)
	if s := d.slot(key); s.number != 0 {
		return s.number - 1
	}
	if 2*len(d.tokens) >= len(d.short) {
		d.grow()
	}
	number := d.add(at, length)
	*d.slot(key) = shortSlot{key: key, number: number + 1}
	return number
}

func (d *dictionary) grow() {
	old := d.short
	d.short = make([]shortSlot, 2*len(old))
	for _, s := range old {
		if s.number != 0 {
			*d.slot(s.key) = s
		}
	}
}

func (d *dictionary) add(at, length int) uint32 {
	number := uint32(len(d.tokens))
	d.tokens = append(d.tokens, token{at: uint32(at), length: uint32(length), number: number})
	return number
}

// split appends the numbers of the tokens of text[at:end].
func (d *dictionary) split(numbers []uint32, at, end int) []uint32 {
	for at <= end {
		w := word(d.text, at)
		length := firstBelow(w^'_'*eachByte, 1)
		if length == 8 && at+8 < end {
			piece, _, _ := bytes.Cut(d.text[at:end], []byte("_"))
			length = len(piece)
		}
		length = min(length, end-at)
		numbers = append(numbers, d.number(w, at, length))
		at += length + 1
	}
	return numbers
}

// tokenise returns the token numbers of all names. It leaves each symbol's count
// of them in its length, and marks the names that continue with the next one.
func (p *parser) tokenise(d *dictionary) []uint32 {
	numbers := make([]uint32, 0, 3*len(p.listed))
	p.result.symbols = make([]header, len(p.listed))
	for i := range p.listed {
		l := &p.listed[i]
		before := len(numbers)
		name := p.name(l)
		prefix := -1 // the length of what would stand before "_" and the next name
		if i+1 < len(p.listed) {
			prefix = len(name) - int(p.listed[i+1].length) - 1
		}
		if prefix >= 0 && name[prefix] == '_' && bytes.Equal(name[prefix+1:], p.name(&p.listed[i+1])) {
			p.result.symbols[i] = continuesName
			numbers = append(numbers, d.number(word(p.text, int(l.name)), int(l.name), prefix))
		} else {
			numbers = d.split(numbers, int(l.name), int(l.name+l.length))
		}
		l.length = uint32(len(numbers) - before)
	}
	return numbers
}

// storeTokens stores the tokens, commonest first, and returns the id of each number.
func (p *parser) storeTokens(tokens []token, numbers []uint32) []uint32 {
	for _, number := range numbers {
		tokens[number].uses++
	}
	radix.Sort(tokens, func(t *token) uint64 { return uint64(^t.uses) })
	ids := make([]uint32, len(tokens))
	p.result.tokenEnds = make([]uint32, len(tokens)+1)
	for id, t := range tokens {
		ids[t.number] = uint32(id)
		p.result.tokenText = append(p.result.tokenText, p.text[t.at:t.at+t.length]...)
		p.result.tokenText = append(p.result.tokenText, '_')
		p.result.tokenEnds[id+1] = uint32(len(p.result.tokenText))
	}
	return ids
}

func (p *parser) encode(blockSize int) {
	d := dictionary{text: p.text, short: make([]shortSlot, 1<<12), long: map[string]uint32{}}
	numbers := p.tokenise(&d)
	ids := p.storeTokens(d.tokens, numbers)

	names := make([]byte, 0, 2*len(numbers))
	room := 0 // for more symbols in the block
	var previous listedSymbol
	for i, l := range p.listed {
		distance := l.address - previous.address
		if room == 0 || distance > maxDistance {
			p.result.bases = append(p.result.bases, l.address)
			p.result.blocks = append(p.result.blocks, block{symbol: uint32(i), name: uint32(len(names))})
			room = blockSize
			distance = 0
		}
		start := len(names)
		for _, number := range numbers[:l.length] {
			names = binary.AppendUvarint(names, uint64(ids[number]))
		}
		numbers = numbers[l.length:]
		room--
		length := min(len(names)-start, lengthMask)
		if length == lengthMask {
			room = 0
		}
		p.result.symbols[i] |= header(distance<<distanceShift) | header(length)
		if l.module != previous.module {
			p.result.startRun(i, p.modules[l.module], l.address)
		}
		previous = l
	}
	p.result.blocks = append(p.result.blocks, block{symbol: uint32(len(p.listed)), name: uint32(len(names))})

	// The copies have no spare capacity.
	p.result.blocks = slices.Clone(p.result.blocks)
	p.result.bases = slices.Clone(p.result.bases)
	p.result.names = slices.Clone(names)
	p.result.tokenText = slices.Clone(p.result.tokenText)
}

func (m *Map) startRun(symbol int, module string, address uint64) {
	if n := len(m.modules); n > 0 && m.modules[n-1].name == module {
		return
	}
	m.modules = append(m.modules, moduleRun{symbol: symbol, name: module})
	if _, seen := m.starts[module]; !seen && module != "" {
		m.starts[module] = address
	}
}
