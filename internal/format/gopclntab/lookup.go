package gopclntab

import (
	"errors"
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
	const inlineIndexTable, inlineTreeData = 2, 3
	t := f.table
	if known := t.decoded[f.index].Load(); known != nil {
		return known
	}
	p, tables := &positions{}, [3]uint32{f.field(fieldFile), f.field(fieldLine)}
	pcData, funcData := uint64(f.field(fieldPCDataLen)), f.record[len(f.record)-1]
	if pcData > inlineIndexTable && funcData > inlineTreeData {
		index, tree := cursor.At(f.rest, 4*inlineIndexTable), cursor.At(f.rest, 4*(pcData+inlineTreeData))
		data := cursor.At(t.funcData, uint64(tree.U32()))
		tables[2], p.tree = index.U32(), data.Rest()
	}
	scratch, _ := scratchRuns.Get().(*[]run)
	all, ends := (*scratch)[:0], [len(tables)]int{}
	for i, table := range tables {
		all = f.appendRuns(all, table)
		ends[i] = len(all)
	}
	*scratch, all = all, append([]run(nil), all...)
	scratchRuns.Put(scratch)
	p.files, p.lines, p.inlines = all[:ends[0]], all[ends[0]:ends[1]], all[ends[1]:]
	if t.mayKeep(all) {
		t.decoded[f.index].Store(p)
	}
	return p
}

func (f Function) appendRuns(dst []run, table uint32) []run {
	for r := range f.table.runs(table) {
		if dst = append(dst, r); uint64(r.end) >= f.End-f.Start {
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
	p, first := f.positions(), len(dst)
	// A call is always listed after the one that contains it, so a sound tree cannot loop.
	for offset, inner := uint32(address-f.Start), int32(1<<31-1); ; {
		frame := debuginfo.Frame{File: f.path(valueAt(p.files, offset)), Line: uint32(max(valueAt(p.lines, offset), 0))}
		call := valueAt(p.inlines, offset)
		if call < 0 {
			frame.Name = f.Name()
			return append(dst, frame), nil
		}
		c := cursor.At(p.tree, uint64(call)*callSize+nameAt)
		frame.Name, offset = cursor.StringAt(f.table.names, uint64(c.U32())), c.U32()
		if c.Failed() || call >= inner {
			return append(dst[:first], debuginfo.Frame{Name: f.Name()}), errInlineTree
		}
		dst, inner = append(dst, frame), call
	}
}

// A pathCache copies each file name out of the table once.
type pathCache struct {
	mu    sync.RWMutex
	known map[uint32]string
}

func (f Function) path(file int32) string {
	c := cursor.At(f.table.units, 4*(uint64(f.field(fieldUnit))+uint64(uint32(file))))
	at, cache := c.U32(), &f.table.paths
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
