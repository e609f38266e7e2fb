package index

import (
	"bytes"
	"encoding/binary"
	"sort"
	"sync/atomic"

	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/internal/format/debuginfo"
)

// An Index answers as the dwarf.Data that it was made from. Goroutines may share it.
// The names in its answers are borrowed from its bytes.
type Index struct {
	key        Key
	data, sums []byte
	bounds     [tableCount + 1]uint64
	checked    []atomic.Bool // by page
	damaged    atomic.Bool
	paths      []atomic.Pointer[string] // copied on first use
}

// Open checks the header.
func Open(file []byte, key Key) (*Index, error) {
	x, c := &Index{key: key}, cursor.New(file)
	if !bytes.Equal(c.Bytes(keySize), key[:]) {
		return nil, ErrDamaged
	}
	for i := range x.bounds {
		if x.bounds[i] = c.U64(); x.bounds[i] < max(x.bounds[max(i-1, 0)], headerSize) {
			return nil, ErrDamaged
		}
	}
	size := x.bounds[tableCount]
	pages := (size + pageSize - 1) / pageSize
	if size > uint64(len(file)) || size+4*pages != uint64(len(file)) {
		return nil, ErrDamaged
	}
	x.data, x.sums, x.checked = file[:size], file[size:], make([]atomic.Bool, pages)
	if x.check(0); x.damaged.Load() {
		return nil, ErrDamaged
	}
	x.paths = make([]atomic.Pointer[string], x.size(tableFiles)/4)
	return x, nil
}

func (x *Index) check(page uint64) {
	data := x.data[page*pageSize : min((page+1)*pageSize, uint64(len(x.data)))]
	if checksum(data, int(page), &x.key) == binary.LittleEndian.Uint32(x.sums[4*page:]) {
		x.checked[page].Store(true)
	} else {
		x.damaged.Store(true)
	}
}

var zeros [max(scopeSize, functionSize)]byte

// read returns size bytes of a table. After damage they are zeros, up to the size of a record.
func (x *Index) read(table int, at, size uint64) []byte {
	if at += x.bounds[table]; at+size > x.bounds[table+1] {
		x.damaged.Store(true)
		return zeros[:]
	}
	for page := at / pageSize; page*pageSize < at+size; page++ {
		if !x.checked[page].Load() {
			x.check(page)
		}
	}
	return x.data[at : at+size]
}

func (x *Index) size(table int) uint64 { return x.bounds[table+1] - x.bounds[table] }

func word(record []byte, i int) uint32 { return binary.LittleEndian.Uint32(record[4*i:]) }

func (x *Index) text(at uint32) []byte {
	return x.read(tableStrings, uint64(at)+4, uint64(word(x.read(tableStrings, uint64(at), 4), 0)))
}

func (x *Index) path(file uint32) string {
	if uint64(file) >= uint64(len(x.paths)) {
		x.damaged.Store(true)
		return ""
	}
	if x.paths[file].Load() == nil {
		x.paths[file].Store(new(string(x.text(word(x.read(tableFiles, 4*uint64(file), 4), 0)))))
	}
	return *x.paths[file].Load()
}

func (x *Index) find(address uint64) (s span) {
	start := func(block uint64) uint64 { return binary.LittleEndian.Uint64(x.read(tableStarts, 8*block, 8)) }
	// The search reads unchecked; it is enough to check the two entries that it ends between.
	starts := x.data[x.bounds[tableStarts]:x.bounds[tableStarts+1]]
	count := len(starts) / 8
	after := uint64(sort.Search(count, func(i int) bool { return binary.LittleEndian.Uint64(starts[8*i:]) > address }))
	if after < uint64(count) {
		start(after)
	}
	if after == 0 {
		return s
	}
	const longestBlock = blockSpans * (1 + 10 + 5*5)
	at, place := start(after-1), uint64(word(x.read(tablePlaces, 4*(after-1), 4), 0))
	c := cursor.New(x.read(tableSpans, place, min(longestBlock, x.size(tableSpans)-min(place, x.size(tableSpans)))))
	for at <= address && c.More() {
		flags := c.U8()
		change := func(bit uint8) uint32 {
			if flags&bit == 0 {
				return 0
			}
			zigzag := uint32(c.ULEB())
			return zigzag>>1 ^ -(zigzag & 1)
		}
		s = span{flags&isKnown != 0, s.scope + change(hasScope), s.file + change(hasFile), s.line + change(hasLine), s.column + change(hasColumn), change(hasDiscriminator)}
		if flags&isLast != 0 {
			break
		}
		at += c.ULEB()
	}
	return s
}

func (x *Index) describe(function uint32, frame *debuginfo.Frame, declarations bool) {
	record := x.read(tableFunctions, functionSize*uint64(function), functionSize)
	frame.Name = x.text(word(record, 0))
	if declarations {
		frame.DeclFile, frame.DeclLine = x.path(word(record, 1)), word(record, 2)
	}
	frame.Origin = debuginfo.Origin{Name: x.text(word(record, 3)), File: x.path(word(record, 4)), Line: word(record, 5)}
}

// Lookup appends the frames at address to dst, innermost first, and returns the start of the function's range.
func (x *Index) Lookup(dst []debuginfo.Frame, address uint64, declarations bool) (frames []debuginfo.Frame, start uint64, err error) {
	frames = dst
	if s := x.find(address); s.known {
		frames = append(frames, debuginfo.Frame{File: x.path(s.file), Line: s.line, Column: s.column, Discriminator: s.discriminator})
		for scope := s.scope; scope != 0; {
			record := x.read(tableScopes, scopeSize*uint64(scope), scopeSize)
			x.describe(word(record, 0), &frames[len(frames)-1], declarations)
			parent := word(record, 1)
			if parent == 0 || parent >= scope { // parents come first, so a sound index cannot loop
				start = binary.LittleEndian.Uint64(record[8:])
				break
			}
			frames, scope = append(frames, debuginfo.Frame{File: x.path(word(record, 2)), Line: word(record, 3), Column: word(record, 4)}), parent
		}
	}
	if x.damaged.Load() {
		return dst, 0, ErrDamaged
	}
	return frames, start, nil
}
