package pathname

import (
	"path/filepath"
	"runtime"
	"testing"
)

func TestUnderStaysInItsFolderAndOnThisMachine(t *testing.T) {
	for _, c := range []struct{ folder, name, want string }{
		{"root", "/usr/lib/a.so", "root/usr/lib/a.so"},
		{"root", "/../../etc/a", "root/etc/a"},
		{"root", "../a", "root/a"},
		{"", "/usr/lib/debug", "/usr/lib/debug"},
		{"", "//host/share/a", "/host/share/a"},
	} {
		if got := filepath.ToSlash(Under(c.folder, c.name)); got != c.want {
			t.Errorf("%s under %q is %s, want %s", c.name, c.folder, got, c.want)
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
