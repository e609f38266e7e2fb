package main

import (
	"strings"
	"testing"
)

// faultsInStatement puts the statement on line 3 of a file.
func faultsInStatement(t *testing.T, statement string) []string {
	t.Helper()
	faults, err := faultsIn("a.go", []byte("package a\nfunc f() {\n"+statement+"\n}"))
	if err != nil {
		t.Fatal(err)
	}
	return faults
}

func TestPlainStatementsPass(t *testing.T) {
	for _, statement := range []string{
		"if ready {}",
		"if err := run(); err != nil {}",
		"if value, ok := table[key]; ok {}",
		"if s.count, err = read(); err != nil {}",
		"if s.count = read(); s.count > limit {}",
		"if low, high := first(), last(); low < high {}",
		"switch kind := read(); kind {}",
		"switch n := read(); { case ready, n > 0: default: }",
		"a, b = b, a",
		"a, b, c := three()",
	} {
		if faults := faultsInStatement(t, statement); len(faults) > 0 {
			t.Errorf("%s: %q", statement, faults)
		}
	}
}

func TestSqueezedStatementsAreReported(t *testing.T) {
	const (
		noAssignment = "the statement before the semicolon"
		several      = "several assignments"
		untested     = "nothing that is assigned"
		tooMany      = "more than 2 values"
	)
	for statement, want := range map[string]string{
		"if stop(); err != nil {}":                  noAssignment,
		"if count++; count > limit {}":              noAssignment,
		"if size += more; size > limit {}":          noAssignment,
		"switch stop(); {}":                         noAssignment,
		"if a, b = 1, 2; a > 0 {}":                  several,
		"if done = true; shown {}":                  untested,
		"if s.count = 1; s.counted {}":              untested,
		"if name := read(); ready { use(name) }":    untested,
		"switch n := read(); kind { case n: }":      untested,
		"switch n := read(); { default: use(n) }":   untested,
		"if ready {} else if done = true; shown {}": untested,
		"a, b, c := 1, 2, 3":                        tooMany,
		"go func() { a, b, c = 1, 2, 3 }()":         tooMany,
	} {
		faults := faultsInStatement(t, statement)
		if len(faults) != 1 || !strings.HasPrefix(faults[0], "a.go:3:") || !strings.Contains(faults[0], want) {
			t.Errorf("%s: got %q, want one fault on line 3 with %q", statement, faults, want)
		}
	}
}

func TestASyntaxErrorNamesItsFile(t *testing.T) {
	_, err := faultsIn("a.go", []byte("package a\nfunc {"))
	if err == nil || !strings.HasPrefix(err.Error(), "a.go:2:") {
		t.Errorf("got %v", err)
	}
}
