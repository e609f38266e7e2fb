package index

import (
	"bytes"
	"encoding/binary"
	"slices"
	"sync/atomic"

	"github.com/stackloom/stackloom/internal/format/cursor"
)

// An Index answers as the dwarf.Data that it was made from. Goroutines may share it.
// The names in its answers are borrowed from its bytes.
type Index struct {
	key        Key
	data, sums []byte
	bounds     [tableCount + 1]uint64 // where each table starts, and where the last ends
	checked    []atomic.Bool          // by page
	damaged    atomic.Bool
	paths      []atomic.Pointer[string] // copied on first use
}

// Open checks the header.
func Open(file []byte, key Key) (*Index, error) {
	x := &Index{key: key}
	c := cursor.New(file)
	if !bytes.Equal(c.Bytes(keySize), key[:]) {
		return nil, ErrDamaged
	}
	for i := range x.bounds {
		x.bounds[i] = c.U64()
	}
	if x.bounds[0] < headerSize || !slices.IsSorted(x.bounds[:]) {
		return nil, ErrDamaged
	}
	size := x.bounds[tableCount]
	pages := (size + pageSize - 1) / pageSize
	if size > uint64(len(file)) || size+4*pages != uint64(len(file)) {
		return nil, ErrDamaged
	}
	x.data, x.sums = file[:size], file[size:]
	x.checked = make([]atomic.Bool, pages+1) // an empty string may lie just past the last page
	x.check(0)
	if x.damaged.Load() {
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

func (x *Index) checkRange(start, end uint64) {
	for page := start / pageSize; page*pageSize < end; page++ {
		if !x.checked[page].Load() {
			x.check(page)
		}
	}
}

var zeros [max(scopeSize, functionSize)]byte

// read returns size bytes of a table. After damage they are zeros, up to the size of a record.
func (x *Index) read(table int, at, size uint64) []byte {
	at += x.bounds[table]
	if at+size > x.bounds[table+1] {
		x.damaged.Store(true)
		return zeros[:]
	}
	// Most reads lie within one page that is checked already.
	if at%pageSize+size >= pageSize || !x.checked[at/pageSize].Load() {
		x.checkRange(at, at+size)
	}
	return x.data[at : at+size]
}

func (x *Index) size(table int) uint64 { return x.bounds[table+1] - x.bounds[table] }

func word(record []byte, i int) uint32 { return binary.LittleEndian.Uint32(record[4*i:]) }

func (x *Index) text(at uint32) []byte {
	length := word(x.read(tableStrings, uint64(at), 4), 0)
	return x.read(tableStrings, uint64(at)+4, uint64(length))
}

func (x *Index) path(file uint32) string {
	if uint64(file) >= uint64(len(x.paths)) {
		x.damaged.Store(true)
		return ""
	}
	if known := x.paths[file].Load(); known != nil {
		return *known
	}
	at := word(x.read(tableFiles, 4*uint64(file), 4), 0)
	path := string(x.text(at))
	x.paths[file].Store(&path)
	return path
}
