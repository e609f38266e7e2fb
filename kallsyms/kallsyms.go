// Package kallsyms holds the kernel's code symbols in a compact, read-only map.
//
// Names are split at underscores into tokens, each stored once, and a name is the
// ids of its tokens, with one-byte ids for the commonest. Kernels that put a
// padding symbol such as __pfx_f before every function f store only the prefix.
// Addresses are distances from the previous symbol, in blocks that a binary
// search finds.
//
// Types that say nothing else are plain values: they need no closing, and
// goroutines may share one as long as none changes it.
package kallsyms

import (
	"encoding/binary"
	"errors"
	"math/bits"
	"sort"
)

// maxOffset is how far an address may lie from the symbol that names it.
const maxOffset = 1 << 20

// A Map names kernel addresses. It needs no closing, and goroutines may share it.
type Map struct {
	bases   []uint64 // address of each block's first symbol
	blocks  []block  // with one more at the end
	symbols []header
	names   []byte // token ids, as varints

	tokenEnds []uint32 // token i is tokenText[tokenEnds[i]:tokenEnds[i+1]]
	tokenText []byte

	modules   []moduleRun
	landmarks map[string]uint64
	starts    map[string]uint64
	skipped   int
	zeroed    int
}

// A block is a run of symbols that a look-up reads from its start.
type block struct {
	symbol uint32 // the index of its first symbol
	name   uint32 // where that symbol's token ids start in names
}

// A header is the fixed part of a symbol. What does not fit in it ends the block.
type header uint16

const (
	lengthMask    = 15     // bytes of token ids; all ones means up to the end of the block
	continuesName = 1 << 4 // the name goes on with "_" and the next symbol's name
	distanceShift = 5
	maxDistance   = 1<<(16-distanceShift) - 1
)

// A moduleRun names the module of all symbols from one up to the next run.
type moduleRun struct {
	symbol int
	name   string
}

// A Symbol is the answer for an address.
type Symbol struct {
	Name   string
	Module string // empty in the kernel proper
	Offset uint64 // of the address from the symbol
}

// Len returns the number of symbols, counting aliases once.
func (m *Map) Len() int { return len(m.symbols) }

// Skipped returns the number of malformed lines.
func (m *Map) Skipped() int { return m.skipped }

// Hidden reports whether the text listed symbols but every address was zero,
// which is what kernel.kptr_restrict shows to users other than root.
func (m *Map) Hidden() bool { return m.Len() == 0 && m.zeroed > 0 }

// Landmark returns the address of _text, _stext, _etext or _edata. They place the
// kernel in memory, but as aliases or data they are not what Lookup returns.
func (m *Map) Landmark(name string) (uint64, bool) {
	address, ok := m.landmarks[name]
	return address, ok
}

// ModuleStart returns the lowest address of a module's symbols.
func (m *Map) ModuleStart(name string) (uint64, bool) {
	address, ok := m.starts[name]
	return address, ok
}

// Size is the memory that a Map holds, in bytes.
type Size struct{ Addresses, Tokens, Total int }

// Size reports the memory that m holds.
func (m *Map) Size() Size {
	s := Size{
		Addresses: 8*cap(m.bases) + 8*cap(m.blocks) + 2*cap(m.symbols),
		Tokens:    cap(m.names) + 4*cap(m.tokenEnds) + cap(m.tokenText),
	}
	s.Total = s.Addresses + s.Tokens
	for _, run := range m.modules {
		s.Total += 24 + len(run.name)
	}
	return s
}

// Lookup returns the symbol with the greatest address at or below address.
func (m *Map) Lookup(address uint64) (Symbol, bool) {
	if len(m.bases) == 0 || address < m.bases[0] {
		return Symbol{}, false
	}
	b := m.blockOf(address)
	offset := address - m.bases[b]
	at := m.blocks[b].name
	i := m.blocks[b].symbol
	last := m.blocks[b+1].symbol - 1
	for ; i < last && uint64(m.symbols[i+1]>>distanceShift) <= offset; i++ {
		offset -= uint64(m.symbols[i+1] >> distanceShift)
		at += uint32(m.symbols[i] & lengthMask)
	}
	if offset > maxOffset {
		return Symbol{}, false
	}
	var buffer [128]byte
	name, err := m.appendName(buffer[:0], b, i, at)
	symbol := Symbol{Name: string(name), Offset: offset}
	if run := sort.Search(len(m.modules), func(r int) bool { return m.modules[r].symbol > int(i) }); run > 0 {
		symbol.Module = m.modules[run-1].name
	}
	return symbol, err == nil
}

// blockOf returns the last block that starts at or below address.
func (m *Map) blockOf(address uint64) int {
	b := 0
	for n := len(m.bases); n > 1; n -= n / 2 {
		// The borrow stands in for a branch that would be mispredicted half of the time.
		_, below := bits.Sub64(address, m.bases[b+n/2], 0)
		b += n / 2 & int(below-1)
	}
	return b
}

var errBadToken = errors.New("token id out of range")

// appendName decodes symbol i of block b, whose ids start at names[at].
func (m *Map) appendName(name []byte, b int, i, at uint32) ([]byte, error) {
	for {
		h := m.symbols[i]
		end := at + uint32(h&lengthMask)
		if h&lengthMask == lengthMask {
			end = m.blocks[b+1].name
		}
		for ids := m.names[at:end]; len(ids) > 0; {
			id, n := binary.Uvarint(ids)
			if n <= 0 || id >= uint64(len(m.tokenEnds)-1) {
				return nil, errBadToken
			}
			name = append(name, m.tokenText[m.tokenEnds[id]:m.tokenEnds[id+1]]...)
			ids = ids[n:]
		}
		if h&continuesName == 0 {
			return name[:len(name)-1], nil // tokens are stored with their underscore
		}
		i++
		at = end
		if i == m.blocks[b+1].symbol {
			b++
		}
	}
}
