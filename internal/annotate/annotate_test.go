package annotate

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stackloom/stackloom/internal/profiletest"
	"github.com/stackloom/stackloom/internal/reopen"
	"github.com/stackloom/stackloom/internal/shortname"
	"github.com/stackloom/stackloom/internal/source"
	"github.com/stackloom/stackloom/internal/table"
	"github.com/stackloom/stackloom/internal/testenv"
	"github.com/stackloom/stackloom/profile"
)

func catalogueOf(p *profile.Profile) *Catalogue {
	return NewCatalogue(p, profile.Measure{Count: true}, shortname.New(p))
}

// annotated takes the sources that the fixtures were built from.
func annotated(t *testing.T, p *profile.Profile, query string) *Annotation {
	t.Helper()
	binaries := reopen.New(t.Context(), p, reopen.Options{})
	defer binaries.Close()
	maps := []source.Map{{From: "/src", To: testenv.Path("testdata", "src")}}
	sources := source.NewFinder(p, binaries, source.Options{Maps: maps})
	annotator := Annotator{Catalogue: catalogueOf(p), Binaries: binaries, Sources: sources}
	functions, err := annotator.Catalogue.Find(query)
	if err != nil {
		t.Fatal(err)
	}
	annotation, err := annotator.Annotate(functions[0])
	if err != nil {
		t.Fatal(err)
	}
	return annotation
}

func textOf(t *testing.T, a *Annotation, options TextOptions) string {
	t.Helper()
	var out strings.Builder
	if err := Text(&out, a, options); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestLinesCountARecursiveSampleOnce(t *testing.T) {
	p := profiletest.Folded(t, "main;f@f.c:3;f@f.c:3;f@f.c:5 4", "main;f@f.c:7;g 2", "main;f@f.c:7 1", "main;g 10")
	a := annotated(t, p, "f")
	want := []Line{
		{Number: 3, Cost: Cost{Total: 4}, Callee: "f"},
		{Number: 5, Cost: Cost{Self: 4, Total: 4, Samples: 4}},
		{Number: 7, Cost: Cost{Self: 1, Total: 3, Samples: 1}, Callee: "g"},
	}
	if diff := cmp.Diff(want, a.Sources[0].Lines); diff != "" {
		t.Error(diff)
	}
	if a.Cost != (Cost{Self: 5, Total: 7, Samples: 5}) || a.Whole != 17 {
		t.Errorf("got %+v of %d", a.Cost, a.Whole)
	}
}

func TestEachFunctionCostsWhatAReportSays(t *testing.T) {
	p := profiletest.Random(1, profiletest.Size{Functions: 40, Samples: 500, Depth: 12})
	binaries := reopen.New(t.Context(), p, reopen.Options{})
	defer binaries.Close()
	sources := source.NewFinder(p, binaries, source.Options{})
	annotator := Annotator{Catalogue: catalogueOf(p), Binaries: binaries, Sources: sources}
	compared := 0
	for _, want := range p.Costs(p.CallTree(profile.ByFunction), profile.Measure{Count: true}) {
		function, ok := annotator.Catalogue.At(want.Place)
		if !ok {
			continue
		}
		compared++
		got, err := annotator.Annotate(function)
		if err != nil || got.Cost.Self != want.Self || got.Cost.Total != want.Total {
			t.Errorf("%s: got %+v, %v, want %d and %d", want.Name, got.Cost, err, want.Self, want.Total)
		}
	}
	if compared < 20 {
		t.Errorf("only %d functions were compared", compared)
	}
}

func TestFindingAFunction(t *testing.T) {
	const push = "std::vector<int>::push_back(int)"
	p := profiletest.Folded(t, "main;work 2", "main;work.cold 1", "main;ns::work(int) 9", "main;libc!work 1",
		"main;worker 20", "main;"+push+" 3", "main;lone.part.0 1", "main;Row::operator[](int) 1")
	c := catalogueOf(p)
	for query, want := range map[string][]string{
		"work":                      {"app work", "libc work", "app ns::work(int)"},
		"libc!work":                 {"libc work"},
		"work.cold":                 {"app work"},
		"lone":                      {"app lone.part.0"},
		"ns::work":                  {"app ns::work(int)"},
		"push_back":                 {"app " + push},
		"vector::push_back":         {"app " + push},
		"std::vector<…>::push_back": {"app " + push},
		push:                        {"app " + push},
		"operator[]":                {"app Row::operator[](int)"},
		"^work.+r$":                 {"app worker"},
		"[app+0x10]":                nil,
	} {
		functions, _ := c.Find(query)
		var got []string
		for _, f := range functions {
			got = append(got, f.Module+" "+f.Title)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", query, got, want)
		}
	}
	if _, err := c.Find("push_bxck"); err == nil || !strings.Contains(err.Error(), "did you mean: std::vector") {
		t.Errorf("got %v", err)
	}
}

func TestKernelAndGeneratedCodeSayWhyTheyHaveNoInstructions(t *testing.T) {
	for kind, want := range map[profile.Kind]string{
		profile.Kernel:    "rewrites its own code",
		profile.Generated: "made while the program ran",
		profile.Native:    "is not at hand",
	} {
		p := profiletest.Folded(t, "main;f 3")
		p.Modules[0].Kind = kind
		got := textOf(t, annotated(t, p, "f"), TextOptions{})
		if !strings.Contains(got, want) || !strings.Contains(got, "Sampled addresses of f") {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
}

func TestALongFunctionIsFoldedAroundItsHotLines(t *testing.T) {
	a := annotated(t, profiletest.Folded(t, "f@f.c:1 10"), "f")
	file := &source.File{Path: "f.c", Status: source.Verified, Lines: make([]string, 100)}
	lines := make([]Line, 100)
	for i := range lines {
		lines[i] = Line{Number: uint32(i + 1), Text: "step(); " + strings.Repeat("/", 200)}
	}
	lines[49].Cost = Cost{Self: 10, Total: 10}
	a.Sources = []Source{{File: file, Total: 10, Lines: lines}}
	folded := textOf(t, a, TextOptions{Screen: table.Screen{Width: 80}})
	for _, want := range []string{"Hottest line: f.c:50", "⋯ 47 lines", "⋯ 48 lines", "--all"} {
		if !strings.Contains(folded, want) || strings.Count(folded, "step()") != 5 {
			t.Errorf("want %q and five lines in:\n%s", want, folded)
		}
	}
	for line := range strings.SplitSeq(folded, "\n") {
		if table.Width(line) > 80 {
			t.Errorf("too wide: %s", line)
		}
	}
	if all := textOf(t, a, TextOptions{All: true}); strings.Count(all, "step()") != 100 {
		t.Errorf("got:\n%s", all)
	}
}

func TestTheNamesThatDiffPrintsAreFound(t *testing.T) {
	const closure = "words::index::Index::add::{{closure}}"
	const lambda = "run()::{lambda(int)#2}::operator()(int) const"
	p := profiletest.Folded(t, closure+"@index.rs:8 2", lambda+"@a.cc:3 1", "main.work.func2 1")
	for i := range p.Functions {
		p.Functions[i].Origin.File = "a.src"
		p.Functions[i].Origin.Line = 8
	}
	for query, want := range map[string]string{
		"Index::add::{closure}": closure, "run::{lambda}": lambda, "main.work.funcN": "main.work.func2",
	} {
		if got, err := catalogueOf(p).Find(query); err != nil || got[0].Title != want {
			t.Errorf("%s: got %v, %v", query, got, err)
		}
	}
}

func TestTheUsersOwnFunctionComesFirst(t *testing.T) {
	got, err := catalogueOf(profiletest.Folded(t, "main;words::main@main.rs:3 5", "main 1")).Find("main")
	if err != nil || len(got) != 2 || got[0].Title != "words::main" {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestDebugInformationIsAdvisedOnlyForAModuleWithoutLines(t *testing.T) {
	for stack, want := range map[string]bool{
		"shim;f 1": true, "shim;f@f.c:1 1": false, "shim;lib!f@f.c:1 1": true, "shim;f@/usr/include/f.h:1 1": true,
	} {
		notes := strings.Join(annotated(t, profiletest.Folded(t, stack), "shim").Notes, " ")
		if strings.Contains(notes, "with -g") != want {
			t.Errorf("%s: got %q", stack, notes)
		}
	}
}
