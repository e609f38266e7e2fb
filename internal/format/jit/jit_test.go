package jit

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stackloom/stackloom/internal/perftest"
)

func TestMapFilesAsPeopleSaveThem(t *testing.T) {
	for _, text := range []string{
		"1a00 2f a b\n1b00 1 c\n",
		"\ufeff1A00 2F a b\r\n\r\n1B00 1 c",
		"  0x0000000000001a00\t0X2f  a b \n\n0x1b00 0x1 c\n\n",
	} {
		list := ParseMap([]byte(text))
		got := ""
		for _, f := range list.Functions {
			got += fmt.Sprintf("%x+%x:%s;", f.Start, f.Size, f.Name)
		}
		if got != "1a00+2f:a b;1b00+1:c;" || list.Skipped > 0 {
			t.Errorf("%q gives %s", text, got)
		}
	}
}

func TestEndlessMapFilesCostLittle(t *testing.T) {
	for _, filler := range []string{"\n", "x", "1"} {
		for _, start := range []string{"", "1 1 "} {
			data := append([]byte(start), bytes.Repeat([]byte(filler), 4<<20)...)
			var list *List
			if used := perftest.Allocated(func() { list = ParseMap(data) }); used > 40 || len(list.Functions) > 0 {
				t.Errorf("%q and %q: %d functions, with %d MiB", start, filler, len(list.Functions), used)
			}
		}
	}
}

func TestLinesOfADump(t *testing.T) {
	const start = 0x1000
	record := func(kind uint32, body ...any) []byte {
		return perftest.Pack(kind, uint32(16+len(perftest.Pack(body...))), 0, perftest.Pack(body...))
	}
	entry := func(offset int, line uint32, file string) []byte {
		return perftest.Pack(start+offset, line, uint32(0), []byte(file+"\x00"))
	}
	for name, c := range map[string]struct {
		entries [][]byte
		want    string
	}{
		"as specified":     {[][]byte{entry(0, 1, "a.js"), entry(0x50, 2, "\xff")}, "a.js:1 a.js:1 a.js:2 "},
		"as V8 moves them": {[][]byte{entry(0x40, 1, "a.js"), entry(0x90, 2, "a.js")}, "a.js:1 a.js:1 a.js:2 "},
		"after a prologue": {[][]byte{entry(0x10, 1, "a.js"), entry(0x50, 2, "b.js")}, ":0 a.js:1 b.js:2 "},
		"with stray names": {[][]byte{entry(0, 1, "x\x00stray memory"), entry(0x50, 2, "a.js")}, ":0 :0 :0 "},
		"with one":         {[][]byte{entry(0, 1, "x\x00stray memory")}, ":0 :0 :0 "},
	} {
		header := perftest.Pack([]byte("DTiJ"), uint32(1), uint32(40), uint32(62), 0, 0, 0)
		lines := record(debugInfo, start, len(c.entries), slices.Concat(c.entries...), make([]byte, 5))
		code := record(codeLoad, 0, start, start, 0x60, 1, "f")
		list, err := ParseDump(slices.Concat(header, lines, code))
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		for _, offset := range []uint64{0, 0x4f, 0x50} {
			file, line := list.Functions[0].Position(offset)
			got += fmt.Sprintf("%s:%d ", file, line)
		}
		if got != c.want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte("1000 10 name\n"))
	const header, loadHeader = "DTiJ\x01\x00\x00\x00\x0c\x00\x00\x00", "\x00\x00\x00\x00\x3a\x00\x00\x00"
	f.Add([]byte(header + loadHeader + strings.Repeat("\x01", 49) + "\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		list, err := ParseDump(data)
		if err != nil {
			list = ParseMap(data)
		}
		for i, function := range list.Functions[:min(len(list.Functions), 100)] {
			function.Position(1)
			hasCode := function.Start < function.Start+function.Size
			if hasCode && !slices.Contains(list.At(nil, function.Start), i) {
				t.Errorf("function %d is not at its own address", i)
			}
		}
	})
}
