package model

import (
	"bytes"
	"debug/elf"
	"fmt"
	"math"
	"strings"
	"testing"
)

func TestJSONRoundTrip(t *testing.T) {
	symbols := readFixture(t, "shapes-clang5").Symbols
	top := Range{math.MaxUint64 - 2, math.MaxUint64}
	symbols = append(symbols, Symbol{Name: "top", Binding: elf.STB_WEAK, Visibility: elf.STV_HIDDEN, Address: top})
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
	want := Symbol{Name: "f", Function: "f", Binding: elf.STB_GLOBAL, Address: Range{1, 2}}
	equal(t, fmt.Sprint([]Symbol{want}), fmt.Sprint(minimal))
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
	f.Add(`[{"address":{"low":1,"high":2},"func":"f","binding":"weak",` +
		`"inlines":[{"func":"g"}],"dwarf_info":[{"col":1}],"breakpoints":[1]}]`)
	f.Fuzz(func(t *testing.T, text string) {
		if symbols, err := ReadJSON(strings.NewReader(text)); err == nil {
			var out bytes.Buffer
			_ = WriteJSON(&out, symbols, false)
			back, err := ReadJSON(&out)
			equal(t, fmt.Sprint(symbols, nil), fmt.Sprint(back, err))
		}
	})
}
