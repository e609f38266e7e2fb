package model

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stackloom/stackloom/internal/testenv"
	"github.com/stackloom/stackloom/symbol"
)

func TestRowsAndBreakpoints(t *testing.T) {
	describe := func(rows ...symbol.Row) (s Symbol, text string) {
		s.Address = Range{0x100, 0x120}
		s.setRows(rows)
		for _, l := range s.Lines {
			text += fmt.Sprintf("%x-%x:%d ", l.Address.Low, l.Address.High, l.Line)
		}
		return s, text + fmt.Sprintf("%x", s.Breakpoints)
	}
	for _, lines := range [][2]uint32{{11, 12}, {12, 11}} {
		s, text := describe(
			symbol.Row{Address: 0x100, Line: 10},
			symbol.Row{Address: 0x108, Line: lines[0]},
			symbol.Row{Address: 0x108, Line: lines[1]},
			symbol.Row{Address: 0x110, Line: 13},
		)
		equal(t, "100-108:10 108-110:11 108-110:12 110-120:13 [108]", text)
		inForce, _ := s.LineAt(0x10c)
		equal(t, lines[1], inForce.Line)
	}
	_, text := describe(
		symbol.Row{Address: 0x100, Line: 9, EndSequence: true},
		symbol.Row{Address: 0x100, Line: 10},
		symbol.Row{Address: 0x118, EndSequence: true},
	)
	equal(t, "100-118:10 [100]", text)
	_, text = describe(
		symbol.Row{Address: 0x100, Line: 1},
		symbol.Row{Address: 0x104, Line: 2},
		symbol.Row{Address: 0x108, Line: 3, PrologueEnd: true},
	)
	equal(t, "100-104:1 104-108:2 108-120:3 [108]", text)
}

func readFixture(t testing.TB, name string) *Binary {
	binaries, err := Read(t.Context(), Options{}, testenv.Fixture(name))
	if err != nil {
		t.Fatal(err)
	}
	return binaries[0]
}

// The fixtures' answers are llvm-symbolizer's: an address, and then a name and a place for each frame.
func TestBinariesAgreeWithLLVM(t *testing.T) {
	for _, name := range []string{"shapes-gcc5", "shapes-clang5", "shapes-lto"} {
		b := readFixture(t, name)
		answers := string(testenv.Read(t, testenv.Fixture(name+".answers")))
		inlined := 0
		for answer := range strings.SplitSeq(strings.TrimSpace(answers), "\n\n") {
			var address uint64
			lines := strings.Split(answer, "\n")
			_, _ = fmt.Sscan(lines[0], &address)
			s := &b.Symbols[slices.IndexFunc(b.Symbols, func(s Symbol) bool { return s.Address.Contains(address) })]
			row, _ := s.LineAt(address)
			place := filepath.ToSlash(filepath.Clean(lines[2]))
			equal(t, place, fmt.Sprintf("%s:%d:%d", row.File, row.Line, row.Column))
			if len(lines) > 3 && row.Line != 0 {
				inlined++
				equal(t, true, slices.Contains(s.Inlines, Inline{lines[1], row.File, row.Line}))
			}
			equal(t, true, s.Address.Contains(s.Breakpoints[0]))
		}
		equal(t, true, inlined > 5)
		equal(t, true, slices.IsSortedFunc(b.Ranges(), Range.Compare))
		equal(t, true, len(b.Breakpoints()) >= len(b.Symbols))
		equal(t, true, len(b.Lines()) > 20)
	}
}

func TestPathsAreReadOnceAndOnlyIfAdmitted(t *testing.T) {
	path := testenv.Fixture("shapes-gcc5")
	again := filepath.Dir(path) + string(os.PathSeparator) + "." + string(os.PathSeparator) + filepath.Base(path)
	options := Options{Filters: Filters{must(Exclude(InBinary, "answers"))}}
	binaries, err := Read(t.Context(), options, path, again, path+".answers")
	if err != nil || len(binaries) != 1 {
		t.Errorf("%d binaries, %v", len(binaries), err)
	}
}
