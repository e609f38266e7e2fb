package viewer

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stackloom/stackloom/internal/source"
	"github.com/stackloom/stackloom/internal/testenv"
	"github.com/stackloom/stackloom/profile"
)

// detailsOfFile returns what the page is told of a function at the first line of a file.
func detailsOfFile(sysroot, path string) string {
	p := &profile.Profile{
		Events:    []profile.Event{{Name: "samples"}},
		Threads:   []profile.Thread{{PID: 1, TID: 1}},
		Functions: []profile.Function{{Name: "hot", Module: profile.NoModule}},
		Frames:    []profile.Frame{{Module: profile.NoModule, Lines: []profile.Line{{File: path, Line: 1}}}},
	}
	p.Samples = []profile.Sample{{Weight: 1, Stack: p.Stacks.Push(0, 0)}}
	options := Options{Sources: source.Options{Sysroot: sysroot}}
	v := newShownProfile(p, "", options)
	return fmt.Sprint(answerTo(v, "function", fmt.Sprint("function=", v.idOf(0))))
}

const marker = "the-contents"

func expectWithheld(t *testing.T, sysroot, path string) {
	t.Helper()
	if got := detailsOfFile(sysroot, path); strings.Contains(got, marker) || !strings.Contains(got, "not shown") {
		t.Errorf("%s: got %s", path, got)
	}
}

func TestSourceCodeIsShown(t *testing.T) {
	root := t.TempDir()
	for _, name := range []string{
		"a/main.c", "a/config.cc", "a/start.S", "a/app.js", ".cargo/registry/src/lib.rs",
		".venv/lib/site-packages/a/config.py", "usr/include/c++/12/vector", "MSVC/14/include/xstring",
	} {
		testenv.Write(t, filepath.Join(root, name), []byte("// "+marker+` "-----BEGIN PRIVATE KEY-----"`))
		if got := detailsOfFile(root, "/"+name); !strings.Contains(got, marker) {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestOtherFilesAreWithheld(t *testing.T) {
	root := t.TempDir()
	for _, name := range []string{
		".ssh/id_dummy", ".ssh/a.c", ".bashrc", "a/.env", "a/.eslintrc.js", "a/dummy.pem", "a/notes.txt", "a/b.json",
		"a/plain", "a/deploy.sh", "a/wp-config.php", "a/settings.py", ".jupyter/a.py", "etc/a/b.lua", "a/b.c h",
		"include/../a/outside", "a/config.inc",
	} {
		testenv.Write(t, filepath.Join(root, name), []byte("// "+marker))
		expectWithheld(t, root, "/"+name)
	}
	for name, rest := range map[string]string{
		"binary.c":      "\x00",
		"key.c":         "\n-----BEGIN OPENSSH PRIVATE KEY-----\n",
		"literal.c":     `"-----BEGIN PRIVATE KEY-----\n" "` + strings.Repeat("A", 64),
		"include/plain": "",
	} {
		expectWithheld(t, "", testenv.Write(t, filepath.Join(root, name), []byte(marker+rest)))
	}
}

func TestALinkIsJudgedByItsTarget(t *testing.T) {
	root := t.TempDir()
	private := testenv.Write(t, filepath.Join(root, "private", "dummy"), []byte("// "+marker))
	target := testenv.Write(t, filepath.Join(root, "real.c"), []byte("// "+marker))
	if err := errors.Join(
		os.Symlink(private, filepath.Join(root, "main.c")),
		os.Symlink(filepath.Dir(private), filepath.Join(root, "include")),
		os.Symlink(target, filepath.Join(root, "link")),
	); err != nil {
		testenv.Lacks(t, "needs symbolic links: %v", err)
	}
	expectWithheld(t, root, "main.c")
	expectWithheld(t, root, "include/dummy")
	if got := detailsOfFile(root, "link"); !strings.Contains(got, marker) {
		t.Errorf("got %s", got)
	}
}
