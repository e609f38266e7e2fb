package stackloom_test

import (
	"strings"
	"testing"

	"github.com/stackloom/stackloom/internal/compare"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/symbol"
)

func TestDebugInformationOnOneSideChangesNoCost(t *testing.T) {
	for _, compiler := range []string{"g++", "clang++-22"} {
		var profiles []*profile.Profile
		for _, flag := range []string{" -g", ""} {
			program := buildProgram(t, lookAlikes, compiler+flag+" -O1 -no-pie left.cc sub/right.cc -o prog")
			profiles = append(profiles, sampleAt(t, program, codeOf(t, program, "^_Z|^main")))
		}
		d, err := compare.Compare(profiles[0], profiles[1], compare.Options{})
		if err != nil {
			t.Fatal(err)
		}
		for _, f := range d.Functions {
			if f.Self.Before != f.Self.After {
				t.Errorf("%s: %s went from %d to %d", compiler, f.Name, f.Self.Before, f.Self.After)
			}
		}
		var out strings.Builder
		if err := d.Text(&out, compare.Layout{}); err != nil {
			t.Fatal(err)
		}
		if len(d.Functions) == 0 || !strings.Contains(out.String(), "count as their callers in prog") {
			t.Errorf("%s: the diff is\n%s", compiler, &out)
		}
	}
}

// The assembler gives C functions the symbols that rustc would.
func TestRustInstancesHaveTheirOwnRowsAndStillMatch(t *testing.T) {
	build := func(first, second string) *profile.Profile {
		source := `int a(void) __asm__("_ZN1r3sum17h` + first + `E"), b(void) __asm__("_ZN1r3sum17h` + second + `E");
int a(void) { return 1; } int b(void) { return 2; } int main(void) { return a() + b(); }`
		program := buildProgram(t, map[string]string{"r.c": source}, "gcc -no-pie r.c -o prog")
		return sampleAt(t, program, codeOf(t, program, "sum"))
	}
	old := build("0123456789abcdef", "fedcba9876543210")
	expectRows(t, old, "r::sum (h0123456789abcdef)", "r::sum (hfedcba9876543210)")
	expectRows(t, throughPprof(t, old), rowsOf(old)...)
	before, after := profile.Match(old, build("1123456789abcdef", "eedcba9876543210"))
	expectRows(t, before, "r::sum")
	expectRows(t, after, "r::sum")
}

func TestRustInstancesAreNamedByTheirTypeArguments(t *testing.T) {
	source := `int sum_u8_(void) __asm__("_ZN1r3sum17h0123456789abcdefE");
int sum_u32_(void) __asm__("_ZN1r3sum17hfedcba9876543210E");
int sum_u8_(void) { return 1; } int sum_u32_(void) { return 2; } int main(void) { return 0; }`
	const command = `gcc -g -S r.c && sed 's/"sum_\(u[0-9]*\)_"/"sum<\1>"/' r.s >named.s && gcc -no-pie named.s -o prog`
	program := buildProgram(t, map[string]string{"r.c": source}, command)
	p := sampleAt(t, program, codeOf(t, program, "sum"))
	expectRows(t, p, "r::sum::<u8>", "r::sum::<u32>")
	expectRows(t, throughPprof(t, p), rowsOf(p)...)
	matched, _ := profile.Match(p, p)
	expectRows(t, matched, "r::sum")
}

func TestRustNamesKeepTheirUnderscores(t *testing.T) {
	for mangled, want := range map[string]string{
		"_ZN3std7__begin17h4ab66e6259938252E":         "std::__begin",
		"_ZN1r9_1234567817h4ab66e6259938252E.llvm.12": "r::_12345678",
		"_ZN1r2_f17h4ab66e6259938252E.cold":           "r::_f",
		"_ZN10_$LT$T$GT$2_f17h4ab66e6259938252E":      "<T>::_f",
	} {
		if got := symbol.Demangle(mangled); got != want {
			t.Errorf("%s is %q, want %q", mangled, got, want)
		}
	}
}
