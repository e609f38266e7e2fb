// Package jit reads the lists of generated code that runtimes write for perf: map files and jitdump.
package jit

import (
	"sort"

	"github.com/stackloom/stackloom/internal/interval"
)

// maxName is far above the longest names that compilers make. A function with a longer one is left out.
const maxName = 1 << 20

// A Function is one piece of generated code. Its name is borrowed from the file.
type Function struct {
	Start, Size uint64
	Name        []byte
	Loaded      int64 // when it was put there; 0 in a map file

	lines    []byte // its debug record, from the count on
	linkedAt uint64 // what that calls its first byte, which differs from Start once it has moved
}

// A List is the functions of one process, in the order of the file. Goroutines may share it.
type List struct {
	Functions []Function
	Skipped   int  // malformed lines
	Timed     bool // Loaded is in nanoseconds, rather than missing or in the processor's cycles

	index interval.Index[int]
}

func (l *List) indexed() *List {
	entries := make([]interval.Entry[int], len(l.Functions))
	for i, f := range l.Functions {
		entries[i] = interval.Entry[int]{Start: f.Start, End: f.Start + f.Size, Value: i}
	}
	l.index = interval.NewIndex(entries)
	return l
}

// At appends the indices of all functions that ever held address, in the order of the file.
func (l *List) At(dst []int, address uint64) []int {
	start := len(dst)
	for entry := range l.index.All(address) {
		dst = append(dst, entry.Value)
	}
	sort.Ints(dst[start:])
	return dst
}
