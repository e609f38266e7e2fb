package model

import (
	"fmt"
	"slices"
	"testing"
)

func must(f Filter, err error) Filter {
	if err != nil {
		panic(err)
	}
	return f
}

func TestFilters(t *testing.T) {
	items := []Inline{
		{"_ZN3app3runEv", "src/a.cpp", 10},
		{"_ZN3app3runEv", "src/a.cpp", 20},
		{"_Z4utilv", "src/b.cpp", 10},
		{"_start", "crt.c", 1},
	}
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
	s := &Symbol{
		Name: "n", Function: "f", LoadAddress: 7, Address: Range{1, 9},
		Breakpoints: []uint64{1},
		Inlines:     []Inline{{"g", "g.h", 3}},
		Lines:       []Line{{File: "f.c", Line: 1, Address: Range{1, 5}}, {File: "g.h", Line: 3, Address: Range{5, 9}}},
	}
	notF := Filters{must(Exclude(InFunction, `^f$`))}
	inline := Symbol{Name: "n", LoadAddress: 7, Address: Range{1, 9}, Function: "g", File: "g.h", Line: 3}
	equal(t, []Symbol{inline}, notF.InlineSymbols(s))
	equal(t, 0, len(notF.Lines(s)))

	headers := Filters{must(Include(InSource, `\.h$`))}
	row := Symbol{Name: "n", LoadAddress: 7, Address: Range{5, 9}, Function: "f", File: "g.h", Line: 3}
	equal(t, []Symbol{row}, headers.LineSymbols(s))
}
