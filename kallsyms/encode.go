package kallsyms

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/stackloom/stackloom/internal/radix"
)

// A token is a distinct piece of a name, at its first place in the text.
type token struct{ at, length, uses, first uint32 }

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
		if s := &d.short[i&mask]; s.key == key && s.number != 0 || s.number == 0 {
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
		old := d.short
		d.short = make([]shortSlot, 2*len(old))
		for _, s := range old {
			if s.number != 0 {
				*d.slot(s.key) = s
			}
		}
	}
	number := d.add(at, length)
	*d.slot(key) = shortSlot{key, number + 1}
	return number
}

func (d *dictionary) add(at, length int) uint32 {
	number := uint32(len(d.tokens))
	d.tokens = append(d.tokens, token{at: uint32(at), length: uint32(length), first: number})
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
	p.symbols = make([]header, len(p.listed))
	for i := range p.listed {
		l, before := &p.listed[i], len(numbers)
		name, prefix := p.name(l), -1
		if i+1 < len(p.listed) {
			prefix = len(name) - int(p.listed[i+1].length) - 1
		}
		if prefix >= 0 && name[prefix] == '_' && bytes.Equal(name[prefix+1:], p.name(&p.listed[i+1])) {
			p.symbols[i] = continuesName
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
	p.tokenEnds = make([]uint32, len(tokens)+1)
	for id, t := range tokens {
		ids[t.first] = uint32(id)
		p.tokenText = append(append(p.tokenText, p.text[t.at:t.at+t.length]...), '_')
		p.tokenEnds[id+1] = uint32(len(p.tokenText))
	}
	return ids
}

func (p *parser) encode(blockSize int) {
	d := dictionary{text: p.text, short: make([]shortSlot, 1<<12), long: map[string]uint32{}}
	numbers := p.tokenise(&d)
	ids := p.storeTokens(d.tokens, numbers)

	names := make([]byte, 0, 2*len(numbers))
	room, previous := 0, listed{}
	for i, l := range p.listed {
		distance := l.address - previous.address
		if room == 0 || distance > maxDistance {
			p.bases, p.blocks = append(p.bases, l.address), append(p.blocks, block{uint32(i), uint32(len(names))})
			room, distance = blockSize, 0
		}
		start := len(names)
		for _, number := range numbers[:l.length] {
			names = binary.AppendUvarint(names, uint64(ids[number]))
		}
		numbers, room = numbers[l.length:], room-1
		length := min(len(names)-start, lengthMask)
		if length == lengthMask {
			room = 0
		}
		p.symbols[i] |= header(distance<<distanceShift) | header(length)
		if l.module != previous.module {
			p.startRun(i, p.modules[l.module], l.address)
		}
		previous = l
	}
	p.blocks = slices.Clone(append(p.blocks, block{uint32(len(p.listed)), uint32(len(names))}))
	p.bases, p.names, p.tokenText = slices.Clone(p.bases), slices.Clone(names), slices.Clone(p.tokenText)
}

func (m *Map) startRun(symbol int, module string, address uint64) {
	if n := len(m.modules); n > 0 && m.modules[n-1].name == module {
		return
	}
	m.modules = append(m.modules, moduleRun{symbol, module})
	if _, seen := m.starts[module]; !seen && module != "" {
		m.starts[module] = address
	}
}
