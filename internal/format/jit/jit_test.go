package jit

import (
	"slices"
	"strings"
	"testing"
)

func FuzzParse(f *testing.F) {
	f.Add([]byte("1000 10 name\n"))
	f.Add([]byte("DTiJ\x01\x00\x00\x00\x0c\x00\x00\x00\x00\x00\x00\x00\x3a\x00\x00\x00" + strings.Repeat("\x01", 49) + "\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		list, err := ParseDump(data)
		if err != nil {
			list = ParseMap(data)
		}
		for i, function := range list.Functions[:min(len(list.Functions), 100)] {
			if function.Position(1); function.Start < function.Start+function.Size && !slices.Contains(list.At(nil, function.Start), i) {
				t.Errorf("function %d is not at its own address", i)
			}
		}
	})
}
