package interval

import (
	"math/rand/v2"
	"testing"
)

func TestEveryVersionOfAMapEqualsAPaintedArray(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	maps := []Map[int]{{}}
	painted := [][200]int{{}}
	for value := 1; value < 300; value++ {
		start := random.IntN(180)
		end := start + random.IntN(20)
		next := painted[value-1]
		for at := start; at < end; at++ {
			next[at] = value
		}
		maps = append(maps, maps[value-1].With(uint64(start), uint64(end), value))
		painted = append(painted, next)
	}
	for version, m := range maps {
		for at, want := range painted[version] {
			if got := m.Find(uint64(at)); got == nil && want != 0 || got != nil && got.Value != want {
				t.Fatalf("version %d at %d: got %v, want %d", version, at, got, want)
			}
		}
	}
}

func TestIndexPicksAmongOverlaps(t *testing.T) {
	x := NewIndex([]Entry[string]{{20, 30, "inner"}, {10, 100, "outer"}, {20, 25, "twin"}})
	firstAndLast := map[uint64][2]string{
		10: {"outer", "outer"},
		22: {"inner", "twin"},
		27: {"inner", "inner"},
		30: {"outer", "outer"},
	}
	for address, want := range firstAndLast {
		if got := [2]string{x.First(address).Value, x.Last(address).Value}; got != want {
			t.Errorf("%d: got %v, want %v", address, got, want)
		}
	}
	if x.Last(9) != nil || x.First(100) != nil {
		t.Error("found a range outside all")
	}
}
