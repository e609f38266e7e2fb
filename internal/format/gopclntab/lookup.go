package gopclntab

import (
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/internal/format/debuginfo"
)

var errInlineTree = errors.New(".gopclntab: damaged inline tree")

// positions is the value tables of one function, decoded so that they can be searched.
type positions struct {
	files, lines, inlines []run
	tree                  []byte
}

// maxKeptRuns limits the decoded runs kept for each byte of the table, as all functions could name one long list.
const maxKeptRuns = 4

var scratchRuns = sync.Pool{New: func() any { return new([]run) }}

func (f Function) positions() *positions {
	t := f.table
	if known := t.decoded[f.index].Load(); known != nil {
		return known
	}
	inlineTable, tree := f.inlineData()
	// The three tables are decoded one after another, so that one allocation of the right size holds them.
	scratch, _ := scratchRuns.Get().(*[]run)
	*scratch = f.appendRuns((*scratch)[:0], f.field(fieldFile))
	filesEnd := len(*scratch)
	*scratch = f.appendRuns(*scratch, f.field(fieldLine))
	linesEnd := len(*scratch)
	*scratch = f.appendRuns(*scratch, inlineTable)
	all := slices.Clone(*scratch)
	scratchRuns.Put(scratch)

	p := &positions{files: all[:filesEnd], lines: all[filesEnd:linesEnd], inlines: all[linesEnd:], tree: tree}
	if t.mayKeep(all) {
		t.decoded[f.index].Store(p)
	}
	return p
}

// inlineData returns the list of the function's inlined calls, and the offset of the value table of indices into it.
func (f Function) inlineData() (table uint32, tree []byte) {
	const (
		inlineIndexTable = 2 // among the pcdata
		inlineTreeData   = 3 // among the funcdata
	)
	pcDataCount := uint64(f.field(fieldPCDataLen))
	funcDataCount := f.record[len(f.record)-1]
	if pcDataCount <= inlineIndexTable || funcDataCount <= inlineTreeData {
		return 0, nil
	}
	tableAt := cursor.At(f.rest, 4*inlineIndexTable)
	treeAt := cursor.At(f.rest, 4*(pcDataCount+inlineTreeData))
	data := cursor.At(f.table.funcData, uint64(treeAt.U32()))
	return tableAt.U32(), data.Rest()
}

func (f Function) appendRuns(dst []run, table uint32) []run {
	for r := range f.table.runs(table) {
		dst = append(dst, r)
		if uint64(r.end) >= f.End-f.Start {
			break
		}
	}
	return dst
}

func (t *Table) mayKeep(runs []run) bool {
	return t.keptRuns.Add(uint64(len(runs))) <= maxKeptRuns*uint64(len(t.values))
}

// frameSizes decodes the table of a long function once. Those of the compiler's rules have thousands of returns.
func (f Function) frameSizes() []run {
	if known, ok := f.table.longFunctions.Load(f.index); ok {
		sizes, _ := known.([]run)
		return sizes
	}
	sizes := f.appendRuns(nil, f.field(fieldSP))
	if f.table.mayKeep(sizes) {
		f.table.longFunctions.Store(f.index, sizes)
	}
	return sizes
}

// valueAt returns -1 beyond the last run.
func valueAt(runs []run, offset uint32) int32 {
	low, high := 0, len(runs)
	for low < high {
		if middle := (low + high) / 2; runs[middle].end <= offset {
			low = middle + 1
		} else {
			high = middle
		}
	}
	if low == len(runs) {
		return -1
	}
	return runs[low].value
}

// Frames appends the inline chain at address to dst, innermost first.
func (f Function) Frames(dst []debuginfo.Frame, address uint64) ([]debuginfo.Frame, error) {
	callSize, nameAt := uint64(16), uint64(4) // of runtime.inlinedCall, in which the caller's offset follows the name
	if f.table.before120 {
		callSize, nameAt = 20, 12
	}
	p := f.positions()
	first := len(dst)
	offset := uint32(address - f.Start)
	// A call is always listed after the one that contains it, so a sound tree cannot loop.
	inner := int32(math.MaxInt32)
	for {
		frame := debuginfo.Frame{
			File: f.path(valueAt(p.files, offset)),
			Line: uint32(max(valueAt(p.lines, offset), 0)),
		}
		call := valueAt(p.inlines, offset)
		if call < 0 {
			frame.Name = f.Name()
			return append(dst, frame), nil
		}
		c := cursor.At(p.tree, uint64(call)*callSize+nameAt)
		frame.Name = cursor.StringAt(f.table.names, uint64(c.U32()))
		offset = c.U32()
		if c.Failed() || call >= inner {
			return append(dst[:first], debuginfo.Frame{Name: f.Name()}), errInlineTree
		}
		dst = append(dst, frame)
		inner = call
	}
}

// A pathCache copies each file name out of the table once.
type pathCache struct {
	mu    sync.RWMutex
	known map[uint32]string
}

func (f Function) path(file int32) string {
	c := cursor.At(f.table.units, 4*(uint64(f.field(fieldUnit))+uint64(uint32(file))))
	at := c.U32()
	cache := &f.table.paths
	if c.Failed() {
		return ""
	}
	cache.mu.RLock()
	path, ok := cache.known[at]
	cache.mu.RUnlock()
	if !ok {
		path = cursor.PathAt(f.table.files, uint64(at))
		cache.mu.Lock()
		defer cache.mu.Unlock()
		if cache.known == nil {
			cache.known = map[uint32]string{}
		}
		cache.known[at] = path
	}
	return path
}
