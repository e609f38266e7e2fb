package pathname

import (
	"path/filepath"
	"runtime"
	"testing"
)

func TestUnderStaysInItsFolderAndOnThisMachine(t *testing.T) {
	for _, c := range [][3]string{
		{"root", "/usr/lib/a.so", "root/usr/lib/a.so"}, {"root", "/../../etc/a", "root/etc/a"}, {"root", "../a", "root/a"},
		{"", "/usr/lib/debug", "/usr/lib/debug"}, {"", "//host/share/a", "/host/share/a"},
	} {
		if got := filepath.ToSlash(Under(c[0], c[1])); got != c[2] {
			t.Errorf("%s under %q is %s, want %s", c[1], c[0], got, c[2])
		}
	}
}

func TestLocalRefusesSharesOnWindows(t *testing.T) {
	for name, isShare := range map[string]bool{
		`//host/share/a`: true, `\\host\share\a`: true, `\??\UNC\host\share\a`: true, `\\?\UNC\host\share\a`: true,
		`C:\a`: false, `/usr/a`: false, `a`: false,
	} {
		if refused := Local(name) == ""; refused != (isShare && runtime.GOOS == "windows") {
			t.Errorf("%s: refused is %t", name, refused)
		}
	}
}
