package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stackloom/stackloom/export"
	"github.com/stackloom/stackloom/internal/profiletest"
	"github.com/stackloom/stackloom/profile"
)

// fileToTransform writes a pprof file with recursion, a library, a cut stack, and names that look like patterns.
func fileToTransform(t *testing.T) string {
	return fileOf(t, "main;a;a;b 5", "main;(*T).Run;libc.so.6!read 3", "[incomplete];a;rank(int) 2")
}

func fileOf(t *testing.T, folded ...string) string {
	p := profiletest.Folded(t, folded...)
	file, err := os.Create(filepath.Join(t.TempDir(), "in.pb.gz"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if err := export.Pprof(file, p, profile.Measure{}); err != nil {
		t.Fatal(err)
	}
	return file.Name()
}

func TestTransformFlags(t *testing.T) {
	input := fileToTransform(t)
	for flags, want := range map[string]string{
		"--ignore ^b$ --ignore rank":              "main;(*T).Run;read 3",
		"--focus ^a$":                             "a;a;b 5,a;rank(int) 2",
		"--ignore Run --collapse ^a$":             "[incomplete];a 2,main;a 5",
		"--focus main --collapse-recursion --own": "main;(*T).Run 3,main;a;b 5",
		"--focus main --own --own-code libc":      "[no own code] 5,read 3",
	} {
		args := append([]string{"export", "-f", "folded", "--weight", "samples", input}, strings.Fields(flags)...)
		lines := strings.Split(strings.TrimSpace(succeed(t, nil, args...)), "\n")
		slices.Sort(lines)
		if got := strings.ReplaceAll(strings.Join(lines, ","), "app;", ""); got != want {
			t.Errorf("%s: got %s, want %s", flags, got, want)
		}
	}
}

func TestNamesWorkAsTheyArePrinted(t *testing.T) {
	const (
		lower = "alloc::str::<impl str>::to_lowercase"
		index = "std::map<int, long>::operator[](int const&)"
		find  = "int* std::find<int*, int>(int*, int*, int const&)"
	)
	input := fileOf(t, "main;"+lower+" 1", "main;"+index+" 2", "main;"+find+" 3",
		"main;f(std::byte) 4", "main;f(int) 5", "main;[vdso] 6")
	for typed, want := range map[string]string{
		"str::to_lowercase":       lower + " 1",
		"std::map<…>::operator[]": index + " 2",
		index:                     index + " 2",
		"std::find<…>":            find + " 3",
		"^std::":                  find + " 3\n" + index + " 2",
		"f(int)":                  "f(int) 5",
		"^f$":                     "f(int) 5\nf(std::byte) 4",
		"[vdso]":                  "[vdso] 6",
	} {
		o := run(t, nil, "export", "-f", "folded", "--weight", "samples", "--focus", typed, input)
		got := strings.TrimSpace(strings.ReplaceAll(o.stdout, "app;", ""))
		if got != want || strings.Contains(o.stderr, "matches no") {
			t.Errorf("%s: got %q, want %q\n%s", typed, got, want, o.stderr)
		}
	}
	if o := run(t, nil, "report", "--focus", "f(", input); o.status != 2 || !strings.Contains(o.stderr, `'f\('`) {
		t.Errorf("neither a name nor a pattern: exit %d: %s", o.status, o.stderr)
	}
	succeed(t, nil, "diff", "--ignore", "std::map<…>::operator[]", input, fileToTransform(t))
}

func TestAFocusKeepsTheQualityAndSurvivesAFile(t *testing.T) {
	input := fileToTransform(t)
	focused := filepath.Join(t.TempDir(), "focused.pb.gz")
	o := run(t, nil, "export", "-f", "pprof", "-o", focused, "--focus", "^a$", input)
	if !strings.Contains(o.stderr, "71") { // 5 of 7 stacks are complete
		t.Errorf("the quality is not that of the samples that were kept:\n%s", o.stderr)
	}
	if got := succeed(t, nil, "export", "-f", "folded", focused); strings.Contains(got, "[incomplete]") {
		t.Errorf("a focused stack is shown as cut:\n%s", got)
	}
}

func TestAPatternThatMatchesNothingSaysSo(t *testing.T) {
	input := fileToTransform(t)
	for flags, want := range map[string]string{
		"--ignore a --ignore zzz":      "--ignore 'zzz' matches no function\n",
		"--collapse ank(int)":          `plain text, write 'ank\(int\)'`,
		"--focus MAIN":                 `in any case, write '(?i)MAIN'`,
		"--exclude-function ^rank$":    `patterns match full names; for rank, write '^rank\('`,
		"--ignore .":                   "no sample passes --ignore and --focus",
		"--own-code zzz":               "--own-code 'zzz' matches no source file or binary",
		"--exclude-function rank(int)": `--exclude-function 'rank(int)' matches no function: it is a regular`,
		"--include-binary main":        "--include-binary 'main' matches no binary",
	} {
		o := run(t, nil, append([]string{"script", input}, strings.Fields(flags)...)...)
		if o.status != 0 || !strings.Contains(o.stderr, want) {
			t.Errorf("%s: exit %d, and no %q in:\n%s", flags, o.status, want, o.stderr)
		}
	}
	o := run(t, nil, "script", input, "--exclude-function", "read", "--ignore", "^b$", "--collapse", "^b$")
	if strings.Contains(o.stderr, "matches no") {
		t.Errorf("a pattern that matches is said not to:\n%s", o.stderr)
	}
}

func TestABadPatternIsAUsageErrorInEveryCommand(t *testing.T) {
	const usageStatus = 2
	for _, command := range []string{"report", "export -f folded", "script", "view", "diff a b"} {
		for _, flag := range []string{"--own-code", "--exclude-function"} {
			o := run(t, nil, append(strings.Fields(command), flag, "(*T).Run")...)
			if o.status != usageStatus || !strings.Contains(o.stderr, `write '\(\*T\)\.Run'`) {
				t.Errorf("%s %s: exit %d: %s", command, flag, o.status, o.stderr)
			}
		}
	}
}

func TestOwnCodeDecidesWhichLinesAReportOpensWith(t *testing.T) {
	input := fileToTransform(t)
	const none = "No code here seems to be yours"
	if got := succeed(t, nil, "report", input); strings.Contains(got, none) {
		t.Errorf("the rule finds no own code:\n%s", got)
	}
	got := succeed(t, nil, "report", input, "--own-code", "zzz")
	if !strings.Contains(got, none+": --own-code replaces the usual rule") || strings.Contains(got, "Your costliest") {
		t.Errorf("--own-code does not replace the rule:\n%s", got)
	}
}
