// Package radix sorts tables by address or time in linear time.
package radix

import (
	"cmp"
	"math/bits"
	"slices"
)

const (
	digitBits = 11
	digitMask = 1<<digitBits - 1
)

type keyed struct {
	key   uint64
	index int
}

// Sort sorts items by key and keeps equal ones in order.
func Sort[T any](items []T, key func(*T) uint64) {
	if isSorted(items, key) {
		return
	}
	from := make([]keyed, len(items))
	var varying uint64
	for i := range items {
		from[i] = keyed{key(&items[i]), i}
		varying |= from[i].key ^ from[0].key
	}
	if len(items) < 256 {
		slices.SortFunc(from, func(a, b keyed) int { return cmp.Or(cmp.Compare(a.key, b.key), a.index-b.index) })
	} else {
		from = sortDigits(from, varying)
	}
	unsorted := slices.Clone(items)
	for i, k := range from {
		items[i] = unsorted[k.index]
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
func sortDigits(from []keyed, varying uint64) []keyed {
	to := make([]keyed, len(from))
	for varying != 0 {
		shift := bits.TrailingZeros64(varying) & 63
		varying &^= digitMask << shift
		var starts [digitMask + 1]int
		for _, k := range from {
			starts[k.key>>shift&digitMask]++
		}
		sum := 0
		for digit, count := range starts {
			starts[digit], sum = sum, sum+count
		}
		for _, k := range from {
			digit := k.key >> shift & digitMask
			to[starts[digit]] = k
			starts[digit]++
		}
		from, to = to, from
	}
	return from
}
