package shortname_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/ianlancetaylor/demangle"

	"github.com/stackloom/stackloom/internal/shortname"
	"github.com/stackloom/stackloom/internal/testenv"
)

// functionsOf returns the mangled symbols of the functions that nm lists.
func functionsOf(t *testing.T, arguments ...string) (symbols []string) {
	t.Helper()
	for line := range strings.Lines(testenv.Output(t, "", "nm", arguments...)) {
		fields := strings.Fields(line)
		if len(fields) == 3 && strings.ContainsAny(fields[1], "TtWw") && strings.HasPrefix(fields[2], "_") {
			symbol, _, _ := strings.Cut(fields[2], "@")
			symbols = append(symbols, symbol)
		}
	}
	if len(symbols) < 1000 {
		testenv.Lacks(t, "nm %v lists only %d functions", arguments, len(symbols))
	}
	return symbols
}

func expectDistinctAndShort(t *testing.T, symbols []string) {
	t.Helper()
	p := withFunctions(symbols...)
	namer := shortname.New(p)
	titles := p.Titles()
	expectDistinct(t, namer, titles)
	isShort := func(title string) bool { return utf8.RuneCountInString(namer.Of(title)) <= 100 }
	if long := slices.DeleteFunc(titles, isShort); len(long) > len(symbols)/50 {
		t.Errorf("%d of %d names are long, such as %s", len(long), len(symbols), namer.Of(long[0]))
	}
}

// innermostName returns what the demangler's own tree has as a function's name, or "" if that is no identifier.
func innermostName(tree demangle.AST) string {
	switch node := tree.(type) {
	case *demangle.Typed:
		return innermostName(node.Name)
	case *demangle.Template:
		return innermostName(node.Name)
	case *demangle.Qualified:
		return innermostName(node.Name)
	case *demangle.TaggedName:
		return innermostName(node.Name)
	case *demangle.Name:
		return node.Name
	}
	return ""
}

func TestAllFunctionsOfTheCxxLibrary(t *testing.T) {
	testenv.Need(t, "g++", "nm")
	symbols := functionsOf(t, strings.TrimSpace(testenv.Output(t, "", "g++", "-print-file-name=libstdc++.a")))
	expectDistinctAndShort(t, symbols)

	p := withFunctions(symbols...)
	namer := shortname.New(p)
	for i, title := range p.Titles() {
		tree, err := demangle.ToAST(symbols[i])
		if err != nil {
			continue
		}
		name := innermostName(tree)
		if fitted := namer.Fit(title, len(name)); name != "" && fitted != name {
			t.Errorf("%s is cut to %s, want %s", title, fitted, name)
		}
	}
}

func TestAllFunctionsOfTheRustLibrary(t *testing.T) {
	testenv.Need(t, "rustc", "nm")
	folder := strings.TrimSpace(testenv.Output(t, "", "rustc", "--print", "target-libdir"))
	libraries, err := filepath.Glob(filepath.Join(folder, "libstd-*.so"))
	if err != nil || len(libraries) == 0 {
		testenv.Lacks(t, "%s has no shared standard library", folder)
	}
	expectDistinctAndShort(t, functionsOf(t, "--dynamic", libraries[0]))
}
