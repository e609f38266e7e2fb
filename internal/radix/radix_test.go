package radix

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
)

type keyed struct {
	key   uint64
	index int
}

func TestSortEqualsAStableSort(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, size := range []int{0, 1, 100, 5000} {
		for _, mask := range []uint64{0, 0xf0, 0xff00000000000f0f, 1<<64 - 1} {
			items := make([]keyed, size)
			for i := range items {
				items[i] = keyed{random.Uint64() & mask, i}
			}
			want := slices.SortedStableFunc(slices.Values(items), func(a, b keyed) int { return cmp.Compare(a.key, b.key) })
			if Sort(items, func(k *keyed) uint64 { return k.key }); !slices.Equal(items, want) {
				t.Errorf("%d keys under mask %#x are out of order", size, mask)
			}
		}
	}
}
