package dwarf

import (
	"iter"
	"slices"
	"testing"

	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/internal/format/elf"
	"github.com/stackloom/stackloom/internal/testenv"
)

// The answers themselves are compared with llvm-symbolizer's in package symbol.

func TestLineAdvanceOfEveryLength(t *testing.T) {
	operands := map[int32][]byte{
		63: {0x3f}, -64: {0x40},
		64: {0xc0, 0}, -65: {0xbf, 0x7f}, 8191: {0xff, 0x3f},
		70000: {0xf0, 0xa2, 4},
	}
	for want, operand := range operands {
		p := lineProgram{code: slices.Concat([]byte{opAdvanceLine}, operand, []byte{opCopy, 0xff}), opcodeBase: 13}
		row := p.reset(0)
		if !p.advance(&row, 1, noLimit) || int32(row.line) != 1+want {
			t.Errorf("advancing by %d gives line %d", want, int32(row.line))
		}
	}
}

func TestReciprocalDividesEveryOpcode(t *testing.T) {
	for lineRange := uint32(1); lineRange < 256; lineRange++ {
		var p lineProgram
		c := cursor.New([]byte{1, 1, 0, byte(lineRange), 1})
		p.readParameters(&c, 2)
		for op := range uint32(256) {
			if got := op * p.reciprocal >> 16; got != op/lineRange {
				t.Fatalf("%d / %d = %d", op, lineRange, got)
			}
		}
	}
}

func FuzzLookup(f *testing.F) {
	for _, name := range []string{"shapes-gcc2", "shapes-gcc5", "shapes-lto", "shapes-clang5", "shapes-clang64"} {
		file, _ := elf.Parse(testenv.Read(f, testenv.Fixture(name)))
		raw := func(name string) []byte { return file.Raw(file.Section(".debug_" + name)) }
		ranges := slices.Concat(raw("rnglists"), raw("ranges"))
		start := file.LowestCodeAddress()
		f.Add(raw("info"), raw("abbrev"), raw("line"), raw("str"), ranges, raw("addr"), raw("aranges"), start)
	}
	f.Fuzz(func(t *testing.T, info, abbrev, line, str, ranges, addr, aranges []byte, start uint64) {
		sections := Sections{
			Info: info, Abbrev: abbrev, Line: line, Str: str, LineStr: str, StrOffsets: addr,
			Ranges: ranges, Rnglists: ranges, Addr: addr, Aranges: aranges,
		}
		sections.Supplement = New(sections)
		sections.Declarations = true
		sections.Origins = true
		split := &SplitFile{Info: info, Abbrev: abbrev, Str: str, StrOffsets: addr, Rnglists: ranges, Index: aranges}
		sections.OpenSplit = func(string, string) iter.Seq[*SplitFile] { return slices.Values([]*SplitFile{split}) }
		data := New(sections)
		_, _ = data.Rows(nil, start, start+700)
		data.Declaration(start)
		for _, region := range data.Regions() {
			_, _ = region.Walk(nil)
		}
		for step := range uint64(100) {
			address := start + 7*step
			frames, from, err := data.Lookup(nil, address)
			if err == nil && len(frames) > 0 && from > address {
				t.Errorf("%#x is in a function that starts after it", address)
			}
		}
	})
}
