package table

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func example() *Table {
	t := New(
		Column{Heading: "share", Right: true},
		Column{Heading: "function", Cut: CutMiddle},
		Column{Heading: "unused"},
		Column{Heading: "file", Cut: CutStart, Spare: true},
	)
	t.Add(Cell{Text: "9%", Style: Red}, Cell{Text: "shop::Basket::total"}, Cell{}, Cell{Text: "src/shop/basket.cc"})
	t.AddNote(1, Cell{Text: "return sum;"})
	t.Add(Cell{Text: "10%"}, Cell{Text: "合計\n"})
	return t
}

func TestColumnsGiveWayToTheScreen(t *testing.T) {
	for width, want := range map[int]string{
		0: "share  function             file\n   9%  shop::Basket::total  src/shop/basket.cc\n" +
			"       return sum;\n  10%  合計\\x0a\n",
		35: "share  function       file\n   9%  shop…t::total  …op/basket.cc\n" +
			"       return sum;\n  10%  合計\\x0a\n",
		30: "share  function\n   9%  shop::Basket::total\n       return sum;\n  10%  合計\\x0a\n",
	} {
		if got := example().Render(Screen{Width: width}); got != want {
			t.Errorf("at %d columns:\n%swant:\n%s", width, got, want)
		}
	}
}

func TestColourChangesOnlyTheLook(t *testing.T) {
	coloured := example().Render(Screen{Width: 35, Colour: true})
	if !strings.Contains(coloured, "   \x1b[31m9%\x1b[0m  ") {
		t.Errorf("no red share in %q", coloured)
	}
	stripped := strings.NewReplacer("\x1b[31m", "", "\x1b[2m", "", "\x1b[0m", "").Replace(coloured)
	if want := example().Render(Screen{Width: 35}); stripped != want {
		t.Errorf("got %q, want %q", stripped, want)
	}
}

func TestNoLineIsTooWide(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func() string {
		var s strings.Builder
		for range random.IntN(40) {
			s.WriteString([]string{"a", " ", "語", "e\u0301", "\x1b"}[random.IntN(5)])
		}
		return s.String()
	}
	for range 500 {
		screen := Screen{Width: 6 + random.IntN(100)}
		table := New(Column{Right: true}, Column{Cut: CutStart}, Column{Cut: CutMiddle}, Column{Cut: CutEnd})
		table.Add(Cell{Text: word()}, Cell{Text: word()}, Cell{Text: word()}, Cell{Text: word()})
		table.AddNote(2, Cell{Text: word()})
		all := table.Render(screen) + screen.Line(word(), Bold) + screen.Wrap("  - ", word()+word(), Plain)
		for line := range strings.Lines(all) {
			if Width(line) > screen.Width || strings.Contains(line, "\x1b") {
				t.Fatalf("%q on a screen of %d columns", line, screen.Width)
			}
		}
	}
}

func TestWrapBreaksAtSpaces(t *testing.T) {
	got := Screen{Width: 12}.Wrap("- ", "build with -g to see /a/very/long/path", Plain)
	if want := "- build with\n  -g to see\n  /a/very/lo\n  ng/path\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAmount(t *testing.T) {
	for _, c := range []struct {
		weight     uint64
		unit, want string
	}{
		{0, "nanoseconds", "0 ns"},
		{1_250_000_000, "nanoseconds", "1.25 s"},
		{999_900, "nanoseconds", "1.00 ms"},
		{12_340_000, "nanoseconds", "12.3 ms"},
		{4000e9, "nanoseconds", "4000 s"},
		{7 << 19, "bytes", "3.50 MiB"},
		{12345, "count", "12,345"},
		{2, "joules", "2 joules"},
	} {
		if got := Amount(c.weight, c.unit); got != c.want {
			t.Errorf("%d %s: got %q, want %q", c.weight, c.unit, got, c.want)
		}
	}
}
