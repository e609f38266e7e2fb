package msvc

import (
	"strings"
	"testing"

	"github.com/stackloom/stackloom/internal/testenv"
)

func undnameAnswers(t testing.TB) []string {
	return strings.Split(strings.TrimSpace(string(testenv.Read(t, testenv.Fixture("mangled.undname")))), "\n\n")
}

func TestNamesEqualLLVMUndnames(t *testing.T) {
	answers := undnameAnswers(t)
	for _, answer := range answers {
		mangled, want, _ := strings.Cut(answer, "\n")
		// LLVM drops the result of a template's argument too.
		want = strings.ReplaceAll(want, ", (int),", ", void (int),")
		if got, ok := Demangle(mangled); got != want || !ok {
			t.Errorf("%s:\ngot  %s\nwant %s", mangled, got, want)
		}
	}
	if _, ok := Demangle("?f@@YAX" + strings.Repeat("PEA", 1000) + "H@Z"); ok || len(answers) < 30 {
		t.Errorf("nesting is unlimited, or there are only %d names", len(answers))
	}
}

func TestAFuncletKeepsTheBackReferencesOfItsFunction(t *testing.T) {
	// llvm-undname's answer for ?run@Task@app@@QEAAXAEBV12@@Z alone. In a funclet's name it counts wrongly.
	const function = "public: void __cdecl app::Task::run(class app::Task const &)"
	for _, funclet := range []string{"catch$3", "dtor$0"} {
		got, _ := Demangle("?" + funclet + "@?0??run@Task@app@@QEAAXAEBV12@@Z@4HA")
		if got != "int `"+function+"'::`1'::"+funclet {
			t.Errorf("got %s", got)
		}
	}
}

func FuzzDemangle(f *testing.F) {
	for _, answer := range undnameAnswers(f) {
		f.Add(strings.Fields(answer)[0])
	}
	f.Fuzz(func(t *testing.T, name string) {
		if plain, _ := Demangle(name); len(plain) > 64*maxLength {
			t.Errorf("%d bytes", len(plain))
		}
	})
}
