package shortname

import (
	"iter"

	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/profile"
)

// A stemIndex finds the functions of a profile by the stems of their titles.
// It is a hash table with chains, which is several times quicker to fill than a map of slices.
type stemIndex struct {
	functions []profile.Function
	titles    []string   // by function
	stems     []stemHash // by function
	next      []int32    // by function: the next of its bucket
	first     []int32    // by bucket
}

const endOfChain = -1

func newStemIndex(p *profile.Profile) *stemIndex {
	const titlesPerTask = 2048
	count := len(p.Functions)
	x := &stemIndex{
		functions: p.Functions,
		titles:    p.Titles(),
		stems:     make([]stemHash, count),
		next:      make([]int32, count),
		first:     make([]int32, count+1),
	}
	err := workers.Ranges(count, titlesPerTask, func(from, to int) error {
		for i := from; i < to; i++ {
			x.stems[i] = stem(x.titles[i])
		}
		return nil
	})
	if err != nil { // a task has panicked
		panic(err)
	}
	for bucket := range x.first {
		x.first[bucket] = endOfChain
	}
	for i := count - 1; i >= 0; i-- {
		bucket := x.bucket(x.stems[i])
		x.next[i] = x.first[bucket]
		x.first[bucket] = int32(i)
	}
	return x
}

func (x *stemIndex) bucket(hash stemHash) uint32 { return uint32(hash) % uint32(len(x.first)) }

// withStem yields the titles that have a stem, once for each of their functions.
func (x *stemIndex) withStem(hash stemHash) iter.Seq2[string, *profile.Function] {
	return func(yield func(string, *profile.Function) bool) {
		for i := x.first[x.bucket(hash)]; i != endOfChain; i = x.next[i] {
			if x.stems[i] == hash && !yield(x.titles[i], &x.functions[i]) {
				return
			}
		}
	}
}
