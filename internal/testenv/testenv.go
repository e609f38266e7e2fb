// Package testenv gives tests their fixtures, outside tools and the corpus.
// A test that lacks a tool or the corpus is skipped, except under CI=true, where it fails.
package testenv

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// Tests must neither depend on the user's cache and servers, nor touch them.
func init() {
	_ = os.Setenv("STACKLOOM_CACHE", os.DevNull)
	_ = os.Unsetenv("DEBUGINFOD_URLS")
	_ = os.Unsetenv("_NT_SYMBOL_PATH")
}

// Path returns a path below the top of the checkout.
func Path(parts ...string) string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", filepath.Join(parts...))
}

// Fixture returns the path of a file that testdata/build.sh made.
func Fixture(name string) string { return Path("testdata", "bin", name) }

// Lacks ends a test whose surroundings are missing something.
func Lacks(t testing.TB, format string, args ...any) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf(format, args...)
	}
	t.Skipf(format, args...)
}

// Need makes sure that tools are on the PATH.
func Need(t testing.TB, tools ...string) {
	t.Helper()
	for _, tool := range tools {
		if _, err := exec.LookPath(tool); err != nil {
			Lacks(t, "needs %s", tool)
		}
	}
}

// Corpus returns a path in the third-party corpus beside the checkout.
func Corpus(t testing.TB, parts ...string) string {
	t.Helper()
	path := Path("..", "shared", "corpus", filepath.Join(parts...))
	if _, err := os.Stat(path); err != nil {
		Lacks(t, "needs the corpus: %v", err)
	}
	return path
}

// Read returns a file's contents.
func Read(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// Write makes a file, and the folders above it, and returns its path.
func Write(t testing.TB, path string, data []byte) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, data, 0o755); err != nil {
		t.Fatal(err)
	}
	return path
}

// Output runs a tool with some input and returns what it prints.
func Output(t testing.TB, input string, tool string, args ...string) string {
	t.Helper()
	Need(t, tool)
	var complaints bytes.Buffer
	command := exec.CommandContext(t.Context(), tool, args...)
	command.Stdin = bytes.NewBufferString(input)
	command.Stderr = &complaints
	out, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, &complaints)
	}
	return string(out)
}
