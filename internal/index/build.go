package index

import (
	"context"
	"encoding/binary"
	"io"
	"strings"
	"sync"

	"github.com/stackloom/stackloom/internal/format/debuginfo"
	"github.com/stackloom/stackloom/internal/format/dwarf"
	"github.com/stackloom/stackloom/internal/mem"
	"github.com/stackloom/stackloom/internal/radix"
	"github.com/stackloom/stackloom/internal/workers"
)

// A builder gathers the tables of an index. Regions are walked in parallel, and then added under its lock.
type builder struct {
	mu     sync.Mutex
	tables [tableCount][]byte
	blocks []block

	// What the tables hold already.
	strings   map[string]uint32
	files     map[string]uint32
	functions map[functionRecord]uint32
}

type functionRecord [functionWords]uint32

// Write walks all of data, which has to be set to give declarations and origins, and writes its index.
func Write(ctx context.Context, w io.Writer, data *dwarf.Data, key Key) error {
	b := &builder{strings: map[string]uint32{}, files: map[string]uint32{}, functions: map[functionRecord]uint32{}}
	b.file("")
	b.tables[tableScopes] = make([]byte, scopeSize) // scopes count from 1
	regions := data.Regions()
	err := workers.Each(len(regions), func(i int) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return b.addRegion(&regions[i])
	})
	if err != nil {
		return err
	}
	b.listBlocks()
	return b.write(w, key)
}

// listBlocks fills the tables of starts and offsets.
func (b *builder) listBlocks() {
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
			b.appendWords(tableOffsets, k.offset)
		}
	}
}

var stepBuffers = sync.Pool{New: func() any { return new([]dwarf.Step) }}

func (b *builder) addRegion(region *dwarf.Region) error {
	buffer, _ := stepBuffers.Get().(*[]dwarf.Step)
	defer stepBuffers.Put(buffer)
	steps, err := region.Walk((*buffer)[:0])
	*buffer = steps
	if err != nil {
		return err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	e := blockEncoder{builder: b}
	path, file := "", uint32(noFile) // of the step before, which is mostly the same
	for i := range steps {
		step := &steps[i]
		if step.File != path {
			path = step.File
			file = b.file(path)
		}
		e.add(step.Address, span{step.Known, b.scope(step.Scope), file, step.Line, step.Column, step.Discriminator})
		if i+1 == len(steps) || steps[i+1].Range != step.Range {
			e.endRange(region.Ranges[step.Range].End)
		}
	}
	return nil
}

// intern returns where a string lies in the table of strings, adding it if it is new.
func (b *builder) intern(s string) uint32 {
	at, ok := b.strings[s]
	if !ok {
		at = uint32(len(b.tables[tableStrings]))
		b.strings[strings.Clone(s)] = at
		b.appendWords(tableStrings, uint32(len(s)))
		b.tables[tableStrings] = append(b.tables[tableStrings], s...)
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

// appendWords appends one record and returns its number.
func (b *builder) appendWords(table int, words ...uint32) (number uint32) {
	number = uint32(len(b.tables[table]) / (4 * len(words)))
	for _, word := range words {
		b.tables[table] = binary.LittleEndian.AppendUint32(b.tables[table], word)
	}
	return number
}

// scope returns the number of a scope, which it keeps as the scope's label.
func (b *builder) scope(s *dwarf.Scope) uint32 {
	if s == nil {
		return 0
	}
	if s.Label != 0 {
		return s.Label
	}
	function := b.function(&s.Frame)
	if s.Parent == nil {
		s.Label = b.appendWords(tableScopes, function, 0, uint32(s.Start), uint32(s.Start>>32), 0)
	} else {
		s.Label = b.appendWords(tableScopes, function, b.scope(s.Parent), b.file(s.File), s.Line, s.Column)
	}
	return s.Label
}

func (b *builder) function(frame *debuginfo.Frame) uint32 {
	record := functionRecord{
		functionName:       b.intern(mem.String(frame.Name)),
		functionDeclFile:   b.file(frame.DeclFile),
		functionDeclLine:   frame.DeclLine,
		functionOriginName: b.intern(mem.String(frame.Origin.Name)),
		functionOriginFile: b.file(frame.Origin.File),
		functionOriginLine: frame.Origin.Line,
	}
	number, ok := b.functions[record]
	if !ok {
		number = b.appendWords(tableFunctions, record[:]...)
		b.functions[record] = number
	}
	return number
}
