// Package radix sorts tables by address or time in linear time.
//
// In BenchmarkSort it is 3 times as fast as slices.SortStableFunc for 100 addresses and 10 times for
// 100,000, and about twice as fast for the times of samples. Below 256 items, slices.Sort orders the keys.
package radix

import (
	"math/bits"
	"slices"
)

const (
	digitBits = 11
	digitMask = 1<<digitBits - 1

	minCounted = 256 // with fewer, comparing the keys costs less than a table of counts
)

// Sort sorts fewer than 2³² items by key and keeps equal ones in order.
func Sort[T any](items []T, key func(*T) uint64) { new(Sorter[T]).Sort(items, key) }

// Signed returns the key of a number that may be negative.
func Signed(n int64) uint64 { return uint64(n) ^ 1<<63 }

// A Sorter keeps its buffers from one sort to the next.
type Sorter[T any] struct {
	words    []uint64
	unsorted []T
}

// Sort is the function of that name.
func (s *Sorter[T]) Sort(items []T, key func(*T) uint64) {
	if isSorted(items, key) {
		return
	}
	n := len(items)
	s.words = slices.Grow(s.words[:0], 2*n)[:2*n]
	words, spare := s.words[:n], s.words[n:]
	lowest, highest := ^uint64(0), uint64(0)
	for i := range items {
		words[i] = key(&items[i])
		lowest = min(lowest, words[i])
		highest = max(highest, words[i])
	}
	// A word holds a key above its item's index. Where the two do not fit, the key's halves take turns.
	indexBits := bits.Len(uint(n)) & 63
	if bits.Len64(highest-lowest)+indexBits > 64 {
		s.Sort(items, func(item *T) uint64 { return uint64(uint32(key(item))) })
		s.Sort(items, func(item *T) uint64 { return key(item) >> 32 })
		return
	}
	var varying uint64 // the bits in which the keys differ
	for i := range words {
		above := (words[i] - lowest) << indexBits
		words[i] = above | uint64(i)
		varying |= above
	}
	if n < minCounted {
		slices.Sort(words)
	} else {
		words = sortDigits(words, spare, varying)
	}
	s.unsorted = append(s.unsorted[:0], items...)
	for i, word := range words {
		items[i] = s.unsorted[word&(1<<indexBits-1)]
	}
}

func isSorted[T any](items []T, key func(*T) uint64) bool {
	var last uint64
	for i := range items {
		k := key(&items[i])
		if k < last {
			return false
		}
		last = k
	}
	return true
}

// sortDigits makes one counting pass for each group of bits that differ among the keys.
func sortDigits(from, to []uint64, varying uint64) []uint64 {
	for varying != 0 {
		shift := bits.TrailingZeros64(varying) & 63
		varying &^= digitMask << shift
		var starts [digitMask + 1]uint32
		for _, word := range from {
			starts[word>>shift&digitMask]++
		}
		sum := uint32(0)
		for digit, count := range starts {
			starts[digit] = sum
			sum += count
		}
		for _, word := range from {
			digit := word >> shift & digitMask
			to[starts[digit]] = word
			starts[digit]++
		}
		from, to = to, from
	}
	return from
}
