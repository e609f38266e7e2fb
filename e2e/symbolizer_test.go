//go:build linux && amd64

package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stackloom/stackloom/internal/testenv"
)

func TestOutputEqualsThatOfTheRealTools(t *testing.T) {
	l := newLab(t, "llvm-symbolizer-22", "addr2line")
	l.sh("cp %s app", testenv.Fixture("shapes-clang4"))
	l.sh("mkdir as; for name in addr2line llvm-addr2line llvm-symbolizer-22; do ln -s %s as/$name; done", stackloom)
	l.listInstructions("app")
	l.sh("echo 0x1 >>addresses")
	for program, variants := range map[string][]string{
		"llvm-symbolizer-22": {
			"", "-p", "-a", "-aps", "--no-inlines", "--no-demangle", "--functions=none", "--functions=short",
			"--output-style=GNU", "--output-style=GNU --no-inlines", "--adjust-vma=16",
			"--inlining=false -demangle=false", "--verbose --no-inlines", "--no-inlines --functions=short",
		},
		"llvm-addr2line": {"", "-fi", "-afipC"},
		"addr2line":      {"", "-fi", "-aif", "-afipC", "-s --functions --inlines"},
	} {
		for _, flags := range variants {
			command := fmt.Sprintf("%s %s -e app <addresses", program, flags)
			l.same(command, "as/"+command)
		}
	}
	sameAsLLVM := func(format string) {
		l.Helper()
		l.same(fmt.Sprintf(format, "llvm-symbolizer-22"), fmt.Sprintf(format, "stackloom symbolize"))
	}
	sameAsLLVM(`printf '%%s\n' "CODE app $(head -1 addresses)" "\"app\" $(tail -2 addresses | head -1)" \
		nonsense "missing 0x10" | %s`)
	// The index does not keep the start addresses of inlined functions.
	sameAsLLVM(`%s --output-style=JSON -e app <addresses | sed -E 's/"StartAddress":"[^"]*",//g'`)
	sameAsLLVM("%s --output-style=JSON -e app 1 2")
}

func TestDataRequestsSayWhereAVariableIsDeclared(t *testing.T) {
	l := newLab(t, "g++", "clang-22", "llvm-symbolizer-22")
	l.write("app.cc", `struct S { static volatile long member; }; volatile long S::member = 1;
		namespace n { volatile long table[4]; }
		static volatile long local;
		extern "C" long entry(int i) { static long calls; return calls++ + S::member + local + n::table[i]; }`)
	// The lines come from the source, as llvm-symbolizer misses many.
	for _, compiler := range []string{
		"g++ -gdwarf-2", "g++ -gdwarf-5", "g++ -g -flto", "g++ -gdwarf-4 -gsplit-dwarf",
		"clang++ -g -gsplit-dwarf", "clang++ -g",
	} {
		l.sh(`%s -c app.cc; gcc -nostdlib -static -Wl,-e,entry,-u,entry app.o -o whole
			for name in member table local calls; do
				echo DATA $((0x$(llvm-nm whole | awk "/$name/"' { print $1 }') + 1))
			done >requests`, compiler)
		l.same("printf 'app.cc:%d\\n' 1 2 3 4", "stackloom symbolize --obj whole <requests | grep -o 'app.cc:.*'")
	}
	l.sh("llvm-strip --strip-debug --keep-file-symbols whole")
	answers := l.same("llvm-symbolizer-22 --obj whole <requests", "stackloom symbolize --obj whole <requests")
	l.contains(answers, "app.cc:0\n")
}

// randomCodeAddresses returns 200 KB of addresses in a file's .text section, one to a line.
func (l *lab) randomCodeAddresses(path string) string {
	var start, size uint64
	section := l.sh(`llvm-objdump -h %s | awk '$2 == ".text" { print $4, $3 }'`, path)
	if _, err := fmt.Sscanf(section, "%x %x", &start, &size); err != nil {
		l.Fatal(err)
	}
	var addresses strings.Builder
	random := rand.New(rand.NewPCG(1, 2))
	for addresses.Len() < 200_000 {
		fmt.Fprintf(&addresses, "%#x\n", start+random.Uint64N(size))
	}
	return addresses.String()
}

func TestCorpusEqualsLLVM(t *testing.T) {
	l := newLab(t, "llvm-symbolizer-22")
	for _, name := range []string{
		"gcc-x64/crash", "gcc-x64/crash.debug-zlib", "gcc-x64/crash.debug-zstd", "android-arm/libsoftokn3.so.dbg",
	} {
		path := testenv.Corpus(t, "elf", name)
		addresses := l.randomCodeAddresses(path)
		answers := func(tool string, args ...string) []string {
			args = append(args, "--no-demangle", "--obj", path)
			return strings.Split(testenv.Output(t, addresses, tool, args...), "\n\n")
		}
		theirs := answers("llvm-symbolizer-22")
		ours := answers(stackloom, "symbolize")
		differing := 0
		for i := range theirs {
			if theirs[i] == ours[i] {
				continue
			}
			differing++
			if differing < 4 {
				t.Logf("%s\nLLVM %s\nours %s", strings.Fields(addresses)[i], theirs[i], ours[i])
			}
		}
		t.Logf("%s: %d of %d differ", name, differing, len(theirs))
		if differing*1000 > len(theirs) {
			t.Fail()
		}
	}
	dwz := testenv.Corpus(t, "elf", "dwz-arm64") // which LLVM cannot read
	inlines := l.sh("stackloom symbols %s/ls --symbols %[1]s --view inlines --include-function '^do_lstat$'", dwz)
	l.contains(inlines, "0xd5d4-", " do_lstat ")
}

func TestRealCallers(t *testing.T) {
	l := newPerfLab(t, "addr2line", "llvm-symbolizer-22")
	l.sh("mkdir as; ln -s %s as/addr2line; gcc -O2 -g inlines.c -o app", stackloom)
	l.record("./app")
	// Only the program's own frames under spin: elsewhere a rare sample finds a place
	// where addr2line names the wrong file.
	const perfScript = `perf script --inline -F ip,sym,srcline |
		awk -v RS= '$2 == "spin" { sub(/ main\n.*/, ""); print }'`
	l.contains(l.same(perfScript, "PATH=$PWD/as:$PATH; "+perfScript), "wrapper", "inlines.c:")

	testenv.Output(t, "", "go", "build", "-o", l.path("pprof"), "testdata/pprof.go")
	l.sh("stackloom export --no-inline -o bare.pprof")
	for _, tool := range []string{"llvm-symbolizer", "addr2line"} {
		l.sh("mkdir only-%s; ln -s %s only-%[1]s/%[1]s", tool, stackloom)
		traces := l.sh(`PATH=$PWD/only-%s ./pprof -symbolize=force:local -traces bare.pprof`, tool)
		l.contains(traces, "wrapper (inline)", "spin (inline)")
	}
}

func TestSanitizersAsCallers(t *testing.T) {
	// Only clang's runtime prints columns.
	for compiler, afterLine := range map[string]string{"gcc": "", "clang-22": ":"} {
		t.Run(compiler, func(t *testing.T) {
			l := newLab(t, compiler)
			l.needsToLink(compiler + " -fsanitize=address")
			l.sh("ln -s %s llvm-symbolizer; %s -O1 -g -fsanitize=address overflow.c -o checked", stackloom, compiler)
			report := l.sh("ASAN_OPTIONS=external_symbolizer_path=$PWD/llvm-symbolizer ./checked 2>&1 || true")
			l.contains(report, " in peek ", "overflow.c:5"+afterLine, " in scan ", "overflow.c:6"+afterLine)
		})
	}
}

func TestABinaryThatShrinksBetweenQuestionsIsReported(t *testing.T) {
	l := newLab(t, "gcc", "nm")
	l.sh("gcc -O2 -g inlines.c -o whole; mkfifo questions answers")
	for flags, file := range map[string]string{"-e app": "", "": "app"} {
		complaints := l.sh(`cp whole app; question="%s 0x$(nm app | awk '$3 == "main" { print $1 }')"
			stackloom symbolize %s <questions >answers 2>errors & exec 3>questions 4<answers
			echo $question >&3; read -r name <&4
			truncate -s 0 app
			echo $question >&3; exec 3>&-; cat <&4
			wait $! || true; cat errors`, file, flags)
		l.contains(complaints, "app: the file shrank")
	}
}
