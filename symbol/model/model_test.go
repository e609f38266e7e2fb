package model

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stackloom/stackloom/internal/testenv"
	"github.com/stackloom/stackloom/symbol"
)

func equal[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestRanges(t *testing.T) {
	r, single := Range{0x10, 0x20}, Range{0x10, 0x10}
	equal(t, []uint64{0x10, 0}, []uint64{r.Size(), single.Size()})
	equal(t, []bool{true, false, true, false}, []bool{r.Contains(0x1f), r.Contains(0x20), single.Contains(0x10), single.Contains(0x11)})
	equal(t, []bool{true, false, false, false}, []bool{single.Valid(), Range{}.Valid(), Range{0, 5}.Valid(), Range{6, 5}.Valid()})
	equal(t, Range{0x1f0, 0x200}, clip(Range{0x1f0, 0x230}, Range{0x100, 0x200}))
	equal(t, Range{0x1010, 0x1020}, (&Symbol{Address: r, LoadAddress: 0x1000}).Loaded())
}

func TestValidityEqualityAndOrder(t *testing.T) {
	r := Range{1, 2}
	equal(t, []bool{false, true, false}, []bool{(&Symbol{Address: r}).Valid(), (&Symbol{Address: r, Line: 1}).Valid(), (&Symbol{Function: "f"}).Valid()})
	sorted := []Symbol{{Address: r, Name: "y"}, {Address: r, Name: "z"}, {Address: r, Visibility: elf.STV_HIDDEN}, {Address: r, Binding: elf.STB_GLOBAL}, {Address: Range{1, 3}}}
	for i := range sorted[1:] {
		equal(t, []int{-1, 1}, []int{sorted[i].Compare(&sorted[i+1]), sorted[i+1].Compare(&sorted[i])})
	}
	equal(t, []bool{false, true}, []bool{sorted[0].Equal(&sorted[1]), sorted[2].Equal(&sorted[3])})
}

func TestMerging(t *testing.T) {
	part := func(low, high uint64) Symbol {
		return Symbol{Function: "f", Address: Range{low, high}, Inlines: []Inline{{"g", "a.c", uint32(low)}}, Lines: []Line{{Address: Range{low, high}}}, Breakpoints: []uint64{low}}
	}
	first, second := part(0x10, 0x20), part(0x20, 0x28)
	want := Symbol{Function: "f", Address: Range{0x10, 0x28}, Inlines: slices.Concat(first.Inlines, second.Inlines), Lines: slices.Concat(first.Lines, second.Lines), Breakpoints: []uint64{0x10, 0x20}}
	equal(t, fmt.Sprint([]Symbol{want}), fmt.Sprint(MergeAll([]Symbol{first, second})))
	equal(t, fmt.Sprint([]Symbol{want}), fmt.Sprint(MergeAll([]Symbol{second, first})))
	for _, change := range []func(*Symbol){
		func(s *Symbol) { s.Address.Low = 0x21 }, func(s *Symbol) { s.Function = "g" }, func(s *Symbol) { s.File = "b.c" },
		func(s *Symbol) { s.Line = 2 }, func(s *Symbol) { s.LoadAddress = 1 },
	} {
		other := second
		change(&other)
		equal(t, true, errors.Is(first.Merge(&other), ErrNotMergeable))
		equal(t, fmt.Sprint(part(0x10, 0x20)), fmt.Sprint(first))
	}
}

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
		s, text := describe(symbol.Row{Address: 0x100, Line: 10}, symbol.Row{Address: 0x108, Line: lines[0]}, symbol.Row{Address: 0x108, Line: lines[1]}, symbol.Row{Address: 0x110, Line: 13})
		equal(t, "100-108:10 108-110:11 108-110:12 110-120:13 [108]", text)
		inForce, _ := s.LineAt(0x10c)
		equal(t, lines[1], inForce.Line)
	}
	_, text := describe(symbol.Row{Address: 0x100, Line: 9, EndSequence: true}, symbol.Row{Address: 0x100, Line: 10}, symbol.Row{Address: 0x118, EndSequence: true})
	equal(t, "100-118:10 [100]", text)
	_, text = describe(symbol.Row{Address: 0x100, Line: 1}, symbol.Row{Address: 0x104, Line: 2}, symbol.Row{Address: 0x108, Line: 3, PrologueEnd: true})
	equal(t, "100-104:1 104-108:2 108-120:3 [108]", text)
}

func must(f Filter, err error) Filter {
	if err != nil {
		panic(err)
	}
	return f
}

func TestFilters(t *testing.T) {
	items := []Inline{{"_ZN3app3runEv", "src/a.cpp", 10}, {"_ZN3app3runEv", "src/a.cpp", 20}, {"_Z4utilv", "src/b.cpp", 10}, {"_start", "crt.c", 1}}
	for _, c := range []struct {
		kept    string
		filters Filters
	}{
		{"1234", nil},
		{"12", Filters{must(Include(InFunction, `^app::`))}},
		{"123", Filters{must(Exclude(InFunction, `^_`))}},
		{"1", Filters{must(Include(InSource, `a\.cpp:10$`))}},
		{"234", Filters{must(Exclude(InSource, `a\.cpp:10$`))}},
		{"34", Filters{must(Exclude(InSource, `a\.cpp$`))}},
		{"13", Filters{must(Include(InSource, `\.cpp$`)), must(Include(InSource, `:10$`))}},
		{"12", Filters{must(Include(InSource, `^src/`)), must(Exclude(InFunction, `^util`))}},
		{"34", Filters{must(Include(InFunction, `util`, `start`))}},
		{"12", Filters{must(Exclude(Everywhere, `util|crt`))}},
		{"", Filters{must(Include(InFunction, `APP`))}},
	} {
		kept := ""
		for _, item := range c.filters.Inlines(&Symbol{Inlines: items}) {
			kept += fmt.Sprint(slices.Index(items, item) + 1)
		}
		equal(t, c.kept, kept)
	}
	for _, pattern := range []string{"", "(", "a)|(b"} {
		if _, err := Exclude(InSource, pattern); err == nil {
			t.Errorf("%q is accepted", pattern)
		}
	}
}

func TestViews(t *testing.T) {
	s := &Symbol{Name: "n", Function: "f", LoadAddress: 7, Address: Range{1, 9}, Breakpoints: []uint64{1}, Inlines: []Inline{{"g", "g.h", 3}},
		Lines: []Line{{File: "f.c", Line: 1, Address: Range{1, 5}}, {File: "g.h", Line: 3, Address: Range{5, 9}}}}
	headers, notF := Filters{must(Include(InSource, `\.h$`))}, Filters{must(Exclude(InFunction, `^f$`))}
	equal(t, []Symbol{{Name: "n", LoadAddress: 7, Address: Range{1, 9}, Function: "g", File: "g.h", Line: 3}}, notF.InlineSymbols(s))
	equal(t, []Symbol{{Name: "n", LoadAddress: 7, Address: Range{5, 9}, Function: "f", File: "g.h", Line: 3}}, headers.LineSymbols(s))
	equal(t, 0, len(notF.Lines(s)))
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
		b, inlined := readFixture(t, name), 0
		for answer := range strings.SplitSeq(strings.TrimSpace(string(testenv.Read(t, testenv.Fixture(name+".answers")))), "\n\n") {
			var address uint64
			lines := strings.Split(answer, "\n")
			_, _ = fmt.Sscan(lines[0], &address)
			s := &b.Symbols[slices.IndexFunc(b.Symbols, func(s Symbol) bool { return s.Address.Contains(address) })]
			row, _ := s.LineAt(address)
			equal(t, filepath.ToSlash(filepath.Clean(lines[2])), fmt.Sprintf("%s:%d:%d", row.File, row.Line, row.Column))
			if len(lines) > 3 && row.Line != 0 {
				inlined++
				equal(t, true, slices.Contains(s.Inlines, Inline{lines[1], row.File, row.Line}))
			}
			equal(t, true, s.Address.Contains(s.Breakpoints[0]))
		}
		equal(t, true, inlined > 5 && slices.IsSortedFunc(b.Ranges(), Range.Compare) && len(b.Breakpoints()) >= len(b.Symbols) && len(b.Lines()) > 20)
	}
}

func TestPathsAreReadOnceAndOnlyIfAdmitted(t *testing.T) {
	path := testenv.Fixture("shapes-gcc5")
	again := filepath.Dir(path) + string(os.PathSeparator) + "." + string(os.PathSeparator) + filepath.Base(path)
	binaries, err := Read(t.Context(), Options{Filters: Filters{must(Exclude(InBinary, "answers"))}}, path, again, path+".answers")
	if err != nil || len(binaries) != 1 {
		t.Errorf("%d binaries, %v", len(binaries), err)
	}
}

func TestJSONRoundTrip(t *testing.T) {
	symbols := readFixture(t, "shapes-clang5").Symbols
	symbols = append(symbols, Symbol{Name: "top", Binding: elf.STB_WEAK, Visibility: elf.STV_HIDDEN, Address: Range{math.MaxUint64 - 2, math.MaxUint64}})
	for _, indented := range []bool{false, true} {
		var out bytes.Buffer
		if err := WriteJSON(&out, symbols, indented); err != nil {
			t.Fatal(err)
		}
		equal(t, true, strings.Contains(out.String(), `"geometry::Box<long>::perimeter() const"`))
		back, err := ReadJSON(&out)
		equal(t, fmt.Sprint(symbols, nil), fmt.Sprint(back, err))
	}
	minimal, _ := ReadJSON(strings.NewReader(`[{"address": {"low": 1, "high": 2}, "func": "f", "dfunc": "ignored"}]`))
	equal(t, fmt.Sprint([]Symbol{{Name: "f", Function: "f", Binding: elf.STB_GLOBAL, Address: Range{1, 2}}}), fmt.Sprint(minimal))
}

func TestOtherJSONIsRefused(t *testing.T) {
	const one = `[{"address": {"low": 1, "high": 2}, "func": "f"}]`
	for _, text := range []string{one + one, `[null]`, `[{"name": "an event of a trace", "ph": "X"}]`} {
		if symbols, err := ReadJSON(strings.NewReader(text)); err == nil {
			t.Errorf("%s gives %v", text, symbols)
		}
	}
}

func FuzzReadJSON(f *testing.F) {
	f.Add(`[{"address":{"low":1,"high":2},"func":"f","binding":"weak","inlines":[{"func":"g"}],"dwarf_info":[{"col":1}],"breakpoints":[1]}]`)
	f.Fuzz(func(t *testing.T, text string) {
		if symbols, err := ReadJSON(strings.NewReader(text)); err == nil {
			var out bytes.Buffer
			_ = WriteJSON(&out, symbols, false)
			back, err := ReadJSON(&out)
			equal(t, fmt.Sprint(symbols, nil), fmt.Sprint(back, err))
		}
	})
}
