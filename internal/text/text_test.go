package text

import "testing"

func TestPrintable(t *testing.T) {
	for name, want := range map[string]string{
		"a b~":     "a b~",
		"é":        "é",
		"a\nb":     `a\x0ab`,
		"\x1f":     `\x1f`,
		"\x7f":     `\x7f`,
		"\xff":     `\xff`,
		"a\u202eb": `a\u202eb`,
	} {
		if got := Printable(name); got != want {
			t.Errorf("%q: got %s, want %s", name, got, want)
		}
	}
}

func TestParseHex(t *testing.T) {
	for _, word := range []string{"1a", "0x1a", "0X1A"} {
		if got, err := ParseHex(word); got != 26 || err != nil {
			t.Errorf("%s: got %d, %v", word, got, err)
		}
	}
	for _, word := range []string{"", "0x", "0y1a"} {
		if got, err := ParseHex(word); err == nil {
			t.Errorf("%q is taken for %d", word, got)
		}
	}
}
