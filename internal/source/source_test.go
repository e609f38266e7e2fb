package source

import (
	"crypto"
	"encoding/hex"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stackloom/stackloom/internal/format/debuginfo"
	"github.com/stackloom/stackloom/internal/reopen"
	"github.com/stackloom/stackloom/internal/testenv"
	"github.com/stackloom/stackloom/profile"
)

func find(t *testing.T, path string, maps ...Map) *File {
	p := &profile.Profile{}
	binaries := reopen.New(t.Context(), p, reopen.Options{})
	defer binaries.Close()
	return NewFinder(p, binaries, Options{Maps: maps}).At(profile.NoModule, 0, path)
}

func TestMaps(t *testing.T) {
	root := t.TempDir()
	testenv.Write(t, filepath.Join(root, "lib", "a.c"), []byte("int a;"))
	for _, c := range []struct {
		from, path string
		want       Status
	}{
		{"/build", "/build/lib/a.c", Unchecked},
		{"/build/", "/build/out/../lib/a.c", Unchecked},
		{"/", "/lib/a.c", Unchecked},
		{"/build", "/buildlib/a.c", Missing},
		{"src", "/home/me/src/app/src/lib/a.c", Unchecked},
		{"app/src/", "/build/app/src/lib/a.c", Unchecked},
		{"src", "/build/mysrc/lib/a.c", Missing},
		{"/src", "/build/src/lib/a.c", Missing},
		{"src", "/home/me/.cargo/registry/src/lib/a.c", Missing},
		{".", "./lib/a.c", Unchecked},
		{"", "lib/a.c", Unchecked},
		{".", "/lib/a.c", Missing},
		{"example.com/app", "example.com/app/lib/a.c", Unchecked},
		{`c:\work`, `C:\Work\lib\a.c`, Unchecked},
		{`\\host\share`, `\\host\share\lib\a.c`, Unchecked},
	} {
		if got := find(t, c.path, Map{c.from, root}); got.Status != c.want {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
	testenv.Write(t, filepath.Join(root, "notes.txt"), []byte("private"))
	if got := find(t, "/build/notes.txt", Map{"/build", root}); got.Status != Withheld || got.Lines != nil {
		t.Errorf("got %+v", got)
	}
}

func TestRustsLibraryIsThatOfTheSameCommit(t *testing.T) {
	home := t.TempDir()
	t.Setenv("RUSTUP_HOME", home)
	for _, commit := range []string{"aaaaaaaaa", "bbbbbbbbb"} {
		lib := filepath.Join(home, "toolchains", "from-"+commit, "lib", "rustlib")
		manifest := "[pkg.rustc]\nversion = \"1.95.0 (" + commit + " 2026-04-14)\"\n"
		testenv.Write(t, filepath.Join(lib, "multirust-channel-manifest.toml"), []byte(manifest))
		testenv.Write(t, filepath.Join(lib, "src", "rust", "library", "lib.rs"), []byte(commit))
	}
	if got := find(t, "/rustc/"+strings.Repeat("b", 40)+`\library\lib.rs`); got.Line(1) != "bbbbbbbbb" {
		t.Errorf("got %+v", got)
	}
	ofAnother := "/rustc/" + strings.Repeat("c", 40) + "/library/lib.rs"
	if got := find(t, ofAnother); !strings.Contains(got.Caveat(), "rust-src") {
		t.Errorf("got %+v", got)
	}
}

func TestLinesReadWell(t *testing.T) {
	for contents, want := range map[string][]string{
		"\ufeffa\r\n\tb\r\nab\tc":        {"a", "    b", "ab  c"},
		"\xff\xfea\x00\r\x00\n\x00b\x00": {"a", "b"},
	} {
		path := testenv.Write(t, filepath.Join(t.TempDir(), "a.c"), []byte(contents))
		if got := find(t, path).Lines; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestChecksumsAllowForLineEnds(t *testing.T) {
	for hash, digits := range map[crypto.Hash]string{ // of "a\n", by md5sum, sha1sum and sha256sum
		crypto.MD5:    "60b725f10c9c85c70d97880dfe8191b3",
		crypto.SHA1:   "3f786850e387550fdab836ed7e6dc881de23001b",
		crypto.SHA256: "87428fc522803d31065e7bce3cf03fe475096631e5e07bbd7a0fde60c4cf25c7",
	} {
		sum, _ := hex.DecodeString(digits)
		for contents, want := range map[string]bool{"a\n": true, "\ufeffa\r\n": true, "\na\n": false} {
			if hasChecksum([]byte(contents), debuginfo.Checksum{Hash: hash, Sum: string(sum)}) != want {
				t.Errorf("%v of %q: want %v", hash, contents, want)
			}
		}
	}
}

func FuzzSplitLines(f *testing.F) {
	f.Add([]byte("\xff\xfea\x00\t\x00\x1b"))
	f.Add([]byte("a\tb\x1b[2J\r\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, line := range splitLines(data) {
			if strings.ContainsAny(line, "\t\r\n\x1b") {
				t.Errorf("got %q", line)
			}
		}
	})
}

func TestAMissingFileSaysWhatBecameOfTheMaps(t *testing.T) {
	root := t.TempDir()
	for from, want := range map[string]string{"/build": filepath.Join(root, "a.c"), "/biuld": "no FROM"} {
		if got := find(t, "/build/a.c", Map{from, root}).Caveat(); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q in it", from, got, want)
		}
	}
}
