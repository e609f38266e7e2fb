package profile_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stackloom/stackloom/profile"
)

// withChains returns a profile of one module with a frame for each chain of functions, innermost first.
// A chain of several functions has lines, as it would from debug information.
func withChains(module string, kind profile.Kind, chains ...[]string) *profile.Profile {
	p := &profile.Profile{Modules: []profile.Module{{ModuleInfo: profile.ModuleInfo{Name: module}, Kind: kind}}}
	for _, chain := range chains {
		var frame profile.Frame
		for _, name := range chain {
			line := profile.Line{Function: profile.FunctionID(len(p.Functions)), Line: uint32(len(chain) - 1)}
			frame.Lines = append(frame.Lines, line)
			p.Functions = append(p.Functions, profile.Function{Name: name, SystemName: name})
		}
		p.Frames = append(p.Frames, frame)
	}
	return p
}

func areMatched(kind profile.Kind, a, b string) bool {
	before, after := profile.Match(withChains("m", kind, []string{a}), withChains("m", kind, []string{b}))
	return before.Titles()[0] == after.Titles()[0]
}

func TestWhatChangesBetweenBuildsDoesNotPartAFunction(t *testing.T) {
	for _, pair := range [][2]string{
		{"JS:*fast /src/a.js:2:14", "JS:*fast /src/a.js:3:14"},
		{"JS:~fast /old/a.js:2:14", "JS:+'fast /new/a.js:2:14"},
		{"LazyCompile:^ file:///src/a.mjs:2", "JS:* file:///src/a.mjs:9:1"},
		{"JS:~ node:path:217:41", "JS:^ node:path:220:41"},
		{"py::run:/old/p.py", "py::run:/new/p.py"},
		{"main::'lambda'()::operator()() const", "main::'lambda1'()::operator()() const"},
		{"void run<main::$_0>(main::$_0)", "void run<main::$_12>(main::$_12)"},
		{"f()::{lambda(int)#1}::operator()(int)", "f()::{lambda(int)#2}::operator()(int)"},
		{"apply<main()::<lambda(int)> >", "apply<main()::<lambda(int)> >#2"},
		{"main::<lambda_1>::operator()", "main::<lambda_9f86d081884c7d65>::operator()"},
		{"f", "f.constprop.0.isra.0"},
		{"f.part.0", "f.part.1.cold"},
		{"f.llvm.123", "f.lto_priv.0"},
		{"f", "f.cold"},
		{"f(int)", "f(int) (.isra.0.cold)"},
		{"r::work::{closure#0}", "r::work::{closure#1}"},
		{"example.com/p.(*T).Run.func1", "example.com/p.(*T).Run.func2.1"},
		{"main.main.gowrap1", "main.main.gowrap2"},
		{"void J$$Lambda$12/0x00007f7bc4122308.run()", "void J$$Lambda/0x00007f124405b660.run()"},
		{"void J.lambda$main$0()", "void J.lambda$main$1()"},
		{"void J$1.run()", "void J$2.run()"},
		{"void [a] P+<>c::<Main>b__0_0()[QuickJitted]", "void [a] P+<>c::<Main>b__1_2()[OptimizedTier1]"},
	} {
		if !areMatched(profile.Native, pair[0], pair[1]) {
			t.Errorf("%q and %q are not matched", pair[0], pair[1])
		}
	}
	if !areMatched(profile.Generated, "trace a.lua:3", "trace a.lua:4") {
		t.Error("a line in the name of generated code parts it")
	}
}

func TestDifferentFunctionsAreNotMatched(t *testing.T) {
	for _, pair := range [][2]string{
		{"JS:*fast /src/a.js:2:14", "JS:*slow /src/a.js:2:14"},
		{"JS:* /src/a.js:2:14", "JS:* /src/b.js:2:14"},
		{"f()::'lambda'()::operator()()", "g()::'lambda'()::operator()()"},
		{"get<1>()", "get<2>()"},
		{"sha1", "sha256"},
		{"main.func1", "main.func2"},
		{"main.cold", "main.part"},
		{"main.a.func1", "main.b.func1"},
		{"void J.lambda$a$0()", "void J.lambda$b$0()"},
	} {
		if areMatched(profile.Native, pair[0], pair[1]) {
			t.Errorf("%q and %q are matched", pair[0], pair[1])
		}
	}
}

func TestScriptsOfOneNameStayApart(t *testing.T) {
	p := withChains("[jit]", profile.Generated,
		[]string{"JS:*run /a/index.js:1:1"}, []string{"JS:~run /b/index.js:1:1"})
	matched, _ := profile.Match(p, p)
	want := []string{"JS:run index.js (a/index.js)", "JS:run index.js (b/index.js)"}
	if got := matched.Titles(); !slices.Equal(got, want) {
		t.Errorf("the titles are %q, want %q", got, want)
	}
}

func TestInliningIsDroppedOnlyIfOneSideCannotKnowIt(t *testing.T) {
	inlined := []string{"add", "work"}
	library := []string{"lock", "start"}
	withLines := withChains("app", profile.Native, []string{"work"})
	withLines.Frames[0].Lines[0].Line = 7
	for name, c := range map[string]struct {
		other   *profile.Profile
		dropped bool
	}{
		"no debug information":   {withChains("app", profile.Native, []string{"other"}), true},
		"another file name":      {withChains("app2", profile.Native, []string{"work"}), true},
		"only that of a library": {withChains("app", profile.Native, []string{"work"}, library), true},
		"nothing was inlined":    {withLines, false},
		"an unrelated module":    {withChains("lib", profile.Native, []string{"other"}), false},
	} {
		rich := withChains("app", profile.Native, inlined, library)
		first, _ := profile.Match(rich, c.other)
		_, second := profile.Match(c.other, rich)
		for _, matched := range []*profile.Profile{first, second} {
			if dropped := len(matched.Frames[0].Lines) == 1; dropped != c.dropped {
				t.Errorf("%s: dropped is %v", name, dropped)
			}
		}
		if note := profile.UnevenInlining(rich, c.other); strings.Contains(note, "app") != c.dropped {
			t.Errorf("%s: the note is %q", name, note)
		}
		if len(rich.Frames[0].Lines) != len(inlined) || rich.Functions[0].Name != "add" {
			t.Errorf("%s: the original has changed", name)
		}
	}
}
