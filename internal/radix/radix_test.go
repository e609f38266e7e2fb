package radix

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

type keyed struct {
	key   uint64
	index int
}

func keyOf(k *keyed) uint64 { return k.key }

func compareKeys(a, b keyed) int { return cmp.Compare(a.key, b.key) }

func generate(size int, key func(i int) uint64) []keyed {
	items := make([]keyed, size)
	for i := range items {
		items[i] = keyed{key: key(i), index: i}
	}
	return items
}

func TestSortEqualsAStableSort(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, size := range []int{0, 1, 10, 100, 5000} {
		for _, mask := range []uint64{0, 0xf0, 0xff00000000000f0f, 1<<64 - 1} {
			items := generate(size, func(int) uint64 { return random.Uint64() & mask })
			want := slices.SortedStableFunc(slices.Values(items), compareKeys)
			Sort(items, keyOf)
			if !slices.Equal(items, want) {
				t.Errorf("%d keys under mask %#x are out of order", size, mask)
			}
		}
	}
}

func BenchmarkSort(b *testing.B) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, size := range []int{4, 16, 100, 1000, 100_000} {
		// Addresses in 16 MB of code, in no order, as in a symbol table or a batch of lookups.
		addresses := generate(size, func(int) uint64 { return 0x400000 + random.Uint64N(16<<20) })
		compareSorts(b, fmt.Sprint("addresses/", size), addresses)

		// Times of samples a millisecond apart, as a recording has them: one ascending run for each of four cores.
		perCore := size / 4
		times := generate(size, func(i int) uint64 { return uint64(i%perCore)*1e6 + random.Uint64N(1e6) })
		compareSorts(b, fmt.Sprint("times/", size), times)
	}
}

func compareSorts(b *testing.B, name string, unsorted []keyed) {
	items := make([]keyed, len(unsorted))
	b.Run(name+"/own", func(b *testing.B) {
		for b.Loop() {
			copy(items, unsorted)
			Sort(items, keyOf)
		}
	})
	b.Run(name+"/slices", func(b *testing.B) {
		for b.Loop() {
			copy(items, unsorted)
			slices.SortStableFunc(items, compareKeys)
		}
	})
}
