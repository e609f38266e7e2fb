//go:build linux && (amd64 || arm64)

package recorder

import (
	"fmt"
	"testing"
)

func TestKernelText(t *testing.T) {
	const rest = "ffffffff81010000 T _stext\nffffffff81010100 t read_text\nffffffff82000000 D _etext\n"
	for list, want := range map[string]string{
		"ffffffff81000000 T _text\n" + rest: "_text ffffffff81000000 ffffffff82000000",
		rest:                                "_stext ffffffff81010000 ffffffff82000000",
	} {
		first, start, end := kernelText([]byte(list))
		if fmt.Sprintf("%s %x %x", first, start, end) != want {
			t.Errorf("got %s %x %x, want %s", first, start, end, want)
		}
	}
}
