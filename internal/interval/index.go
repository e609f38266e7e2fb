package interval

import (
	"iter"
	"sort"

	"github.com/stackloom/stackloom/internal/radix"
)

// An Index is a fixed table of ranges that may overlap, as those of debug information do.
type Index[V any] struct {
	entries []Entry[V]
	reach   []uint64 // the greatest End among entries[:i+1], which bounds the search backwards
}

// NewIndex sorts entries and keeps them.
func NewIndex[V any](entries []Entry[V]) Index[V] {
	radix.Sort(entries, func(e *Entry[V]) uint64 { return e.Start })
	reach := make([]uint64, len(entries))
	var greatest uint64
	for i := range entries {
		greatest = max(greatest, entries[i].End)
		reach[i] = greatest
	}
	return Index[V]{entries: entries, reach: reach}
}

// Entries returns all ranges by start address.
func (x *Index[V]) Entries() []Entry[V] { return x.entries }

// Last returns the range holding address that starts last, or nil. Among ranges
// with the same start it is the one that was listed last.
func (x *Index[V]) Last(address uint64) *Entry[V] {
	if i := x.last(address); i >= 0 {
		return &x.entries[i]
	}
	return nil
}

// First is Last, but among ranges with the same start it is the one listed first.
func (x *Index[V]) First(address uint64) *Entry[V] {
	found := x.last(address)
	if found < 0 {
		return nil
	}
	for i := found - 1; i >= 0 && x.entries[i].Start == x.entries[found].Start; i-- {
		if address < x.entries[i].End {
			found = i
		}
	}
	return &x.entries[found]
}

func (x *Index[V]) last(address uint64) int {
	after := sort.Search(len(x.entries), func(i int) bool { return x.entries[i].Start > address })
	for i := after - 1; i >= 0 && x.reach[i] > address; i-- {
		if address < x.entries[i].End {
			return i
		}
	}
	return -1
}

// All yields every range that holds address, latest start first.
func (x *Index[V]) All(address uint64) iter.Seq[*Entry[V]] {
	return func(yield func(*Entry[V]) bool) {
		for i := x.last(address); i >= 0 && x.reach[i] > address; i-- {
			if address < x.entries[i].End && !yield(&x.entries[i]) {
				return
			}
		}
	}
}
