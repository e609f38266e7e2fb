package index

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"math"
	"strings"
	"sync"

	"github.com/stackloom/stackloom/internal/format/debuginfo"
	"github.com/stackloom/stackloom/internal/format/dwarf"
	"github.com/stackloom/stackloom/internal/mem"
	"github.com/stackloom/stackloom/internal/radix"
	"github.com/stackloom/stackloom/internal/workers"
)

type builder struct {
	mu             sync.Mutex
	tables         [tableCount][]byte
	blocks         []block
	strings, files map[string]uint32
	functions      map[functionRecord]uint32
}

type functionRecord [functionSize / 4]uint32

type block struct {
	start uint64
	place uint32
	empty bool // it only ends the range before it
}

// Write walks all of data, which has to be set to give declarations and origins, and writes its index.
func Write(ctx context.Context, w io.Writer, data *dwarf.Data, key Key) error {
	b := &builder{strings: map[string]uint32{}, files: map[string]uint32{}, functions: map[functionRecord]uint32{}}
	b.file("")
	b.tables[tableScopes] = make([]byte, scopeSize)
	regions := data.Regions()
	if err := workers.Each(len(regions), func(i int) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return b.addRegion(&regions[i])
	}); err != nil {
		return err
	}
	// Where one range ends and the next starts, the start has to come last to be found.
	radix.Sort(b.blocks, func(k *block) uint64 {
		if k.empty {
			return 0
		}
		return 1
	})
	radix.Sort(b.blocks, func(k *block) uint64 { return k.start })
	for i, k := range b.blocks {
		if i+1 == len(b.blocks) || b.blocks[i+1].start != k.start {
			b.tables[tableStarts] = binary.LittleEndian.AppendUint64(b.tables[tableStarts], k.start)
			b.tables[tablePlaces] = binary.LittleEndian.AppendUint32(b.tables[tablePlaces], k.place)
		}
	}
	return b.write(w, key)
}

type walked struct {
	inRange  int
	address  uint64
	position debuginfo.Frame
	scope    *dwarf.Scope
	known    bool
}

var walkBuffers = sync.Pool{New: func() any { return new([]walked) }}

func (b *builder) addRegion(region *dwarf.Region) error {
	buffer, _ := walkBuffers.Get().(*[]walked)
	defer walkBuffers.Put(buffer)
	*buffer = (*buffer)[:0]
	if err := region.Walk(func(inRange int, address uint64, position debuginfo.Frame, scope *dwarf.Scope, known bool) {
		*buffer = append(*buffer, walked{inRange, address, position, scope, known})
	}); err != nil {
		return err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	e, all := blockEncoder{builder: b}, *buffer
	file, fileAt := "", uint32(0)
	for i, w := range all {
		if w.position.File != file {
			file, fileAt = w.position.File, b.file(w.position.File)
		}
		e.add(w.address, span{w.known, b.scope(w.scope), fileAt, w.position.Line, w.position.Column, w.position.Discriminator})
		if i+1 == len(all) || all[i+1].inRange != w.inRange {
			e.endBlock()
			e.add(region.Ranges[w.inRange][1], span{})
			e.endBlock()
			b.blocks[len(b.blocks)-1].empty = true
		}
	}
	return nil
}

func (b *builder) intern(s string) uint32 {
	at, ok := b.strings[s]
	if !ok {
		at, b.strings[strings.Clone(s)] = uint32(len(b.tables[tableStrings])), uint32(len(b.tables[tableStrings]))
		b.tables[tableStrings] = append(binary.LittleEndian.AppendUint32(b.tables[tableStrings], uint32(len(s))), s...)
	}
	return at
}

func (b *builder) file(path string) uint32 {
	number, ok := b.files[path]
	if !ok {
		number = b.appendWords(tableFiles, b.intern(path))
		b.files[path] = number
	}
	return number
}

func (b *builder) appendWords(table int, words ...uint32) (number uint32) {
	number = uint32(len(b.tables[table]) / (4 * len(words)))
	for _, word := range words {
		b.tables[table] = binary.LittleEndian.AppendUint32(b.tables[table], word)
	}
	return number
}

func (b *builder) scope(s *dwarf.Scope) uint32 {
	if s == nil {
		return 0
	}
	if s.Label != 0 {
		return s.Label
	}
	words := functionRecord{
		b.intern(mem.String(s.Name)), b.file(s.DeclFile), s.DeclLine,
		b.intern(mem.String(s.Origin.Name)), b.file(s.Origin.File), s.Origin.Line,
	}
	function, ok := b.functions[words]
	if !ok {
		function = b.appendWords(tableFunctions, words[:]...)
		b.functions[words] = function
	}
	if s.Parent == nil {
		s.Label = b.appendWords(tableScopes, function, 0, uint32(s.Start), uint32(s.Start>>32), 0)
	} else {
		s.Label = b.appendWords(tableScopes, function, b.scope(s.Parent), b.file(s.File), s.Line, s.Column)
	}
	return s.Label
}

type blockEncoder struct {
	*builder
	count   int
	flagsAt int
	address uint64
	last    span
}

func (e *blockEncoder) add(address uint64, s span) {
	switch {
	case e.count > 0 && s == e.last:
		return
	case e.count == blockSpans:
		e.endBlock()
	}
	out := e.tables[tableSpans]
	if e.count == 0 {
		e.blocks, e.last = append(e.blocks, block{start: address, place: uint32(len(out))}), span{}
	} else {
		out = binary.AppendUvarint(out, address-e.address)
	}
	e.flagsAt, out = len(out), append(out, 0)
	if s.known {
		out[e.flagsAt] = isKnown
	}
	for i, field := range [...][2]uint32{{s.scope, e.last.scope}, {s.file, e.last.file}, {s.line, e.last.line}, {s.column, e.last.column}, {s.discriminator, 0}} {
		if field[0] != field[1] {
			out[e.flagsAt] |= hasScope << i
			out = binary.AppendVarint(out, int64(int32(field[0]-field[1])))
		}
	}
	e.tables[tableSpans], e.address, e.last, e.count = out, address, s, e.count+1
}

func (e *blockEncoder) endBlock() {
	e.tables[tableSpans][e.flagsAt] |= isLast
	e.count = 0
}

func (b *builder) write(w io.Writer, key Key) error {
	header, at := key[:], uint64(headerSize)
	for _, table := range b.tables {
		if uint64(len(table)) > math.MaxUint32 {
			return errors.New("too much debug information for an index")
		}
		header, at = binary.LittleEndian.AppendUint64(header, at), at+uint64(len(table))
	}
	parts := []io.Reader{bytes.NewReader(binary.LittleEndian.AppendUint64(header, at))}
	for _, table := range b.tables {
		parts = append(parts, bytes.NewReader(table))
	}
	out, all := bufio.NewWriterSize(w, 1<<20), io.MultiReader(parts...)
	var sums []byte
	for page := make([]byte, pageSize); at > 0; at -= uint64(len(page)) {
		page = page[:min(at, pageSize)]
		_, _ = io.ReadFull(all, page) // from memory
		sums = binary.LittleEndian.AppendUint32(sums, checksum(page, len(sums)/4, &key))
		_, _ = out.Write(page) // Flush reports any failure
	}
	_, _ = out.Write(sums)
	return out.Flush()
}

// checksum is seeded so that a page is valid in one place of one index only.
func checksum(page []byte, number int, key *Key) uint32 {
	return crc32.Update(binary.LittleEndian.Uint32(key[:])+uint32(number), castagnoli, page)
}
