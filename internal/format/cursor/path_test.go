package cursor

import (
	"bytes"
	"testing"
)

func TestPathAt(t *testing.T) {
	table := append(bytes.Repeat([]byte("a"), 2*MaxPath), 0, 'b')
	for offset, want := range map[uint64]int{0: 0, MaxPath - 1: 0, MaxPath: MaxPath, 2*MaxPath + 1: 1, 1<<64 - 1: 0} {
		if got := len(PathAt(table, offset)); got != want {
			t.Errorf("%d bytes at %d, want %d", got, offset, want)
		}
	}
}
