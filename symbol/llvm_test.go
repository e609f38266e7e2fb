package symbol_test

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stackloom/stackloom/internal/testenv"
	"github.com/stackloom/stackloom/symbol"
)

// disagreements resolves the addresses of llvm-symbolizer --addresses output, and returns those answered otherwise.
func disagreements(t *testing.T, p *testenv.Program, answers string) (wrong []string, total int) {
	t.Helper()
	resolver := symbol.NewResolver(t.Context(), symbol.Options{})
	defer resolver.Close()
	resolver.Register(symbol.Spec{Path: p.Path, Base: p.Start, Size: p.Size, Offset: p.Offset})
	for want := range strings.SplitSeq(strings.TrimSpace(answers), "\n\n") {
		got, _, _ := strings.Cut(want, "\n")
		address, _ := strconv.ParseUint(got, 0, 64)
		result := resolver.Query(address).Wait()
		for _, f := range result.Frames {
			name := cmp.Or(f.Function.Name, "??")
			got += fmt.Sprintf("\n%s\n%s:%d:%d", name, cmp.Or(f.File, "??"), f.Line, f.Column)
		}
		if len(result.Frames) == 0 {
			got += "\n??\n??:0:0"
		}
		total++
		if got != want {
			wrong = append(wrong, fmt.Sprintf("got %s\nwant %s\n", got, want))
		}
	}
	return wrong, total
}

func TestFixturesEqualLLVM(t *testing.T) {
	paths, _ := filepath.Glob(testenv.Fixture("shapes-*.answers"))
	if len(paths) < 10 {
		t.Fatalf("only %d fixtures", len(paths))
	}
	for _, path := range paths {
		program := testenv.Load(t, strings.TrimSuffix(path, ".answers"))
		wrong, total := disagreements(t, program, string(testenv.Read(t, path)))
		if len(wrong) > 0 || total < 50 {
			t.Errorf("%s: %d of %d differ: %s", filepath.Base(path), len(wrong), total, wrong[:min(len(wrong), 2)])
		}
	}
}

func TestDemangle(t *testing.T) {
	for mangled, want := range map[string]string{ // from llvm-cxxfilt and rustfilt
		"_ZNK8geometry3BoxIlE9perimeterEv":       "geometry::Box<long>::perimeter() const",
		"_ZN3app3runEv.cold":                     "app::run() (.cold)",
		"_Z1fv.isra.0.cold":                      "f() (.isra.0.cold)",
		"_Znwm@plt":                              "operator new(unsigned long)@plt",
		"_ZN4core3fmt5write17h0123456789abcdefE": "core::fmt::write",
		"_ZN4core3fmt5write17h0123456789abcdefE.llvm.1234567890123": "core::fmt::write",
		"_RNvNtCs1234_7mycrate3foo3bar.llvm.99":                     "mycrate::foo::bar",
		"main":                                                      "main",
		"_Zbroken":                                                  "_Zbroken",
	} {
		if got := symbol.Demangle(mangled); got != want {
			t.Errorf("%s: got %q, want %q", mangled, got, want)
		}
	}
}
