//go:build linux && amd64

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stackloom/stackloom/internal/perftest"
	"github.com/stackloom/stackloom/internal/testenv"
)

// listInstructions writes the address of each instruction of a program, padding aside, to "addresses".
func (l *lab) listInstructions(program string) {
	l.Helper()
	l.sh(`llvm-objdump -d -j .text --no-show-raw-insn %s |
		awk '/^ *[0-9a-f]+:/ && !/nop|int3|xchg/ { sub(":", "", $1); print "0x" $1 }' >addresses`, program)
}

// buildShapes takes a compiler, further flags and the name of the program.
const buildShapes = "%s -O2 %s -c shapes.cc other.cc && gcc -nostdlib -static -Wl,-e,entry shapes.o other.o -o %s"

// Scripts that name all addresses in the programs whole and split.
const (
	llvmOnWhole = "llvm-symbolizer-22 --obj whole <addresses"
	oursOnSplit = "stackloom symbolize --obj split <addresses"
)

func TestSplitDWARFGivesTheInlinesOfTheUnsplitBuild(t *testing.T) {
	// Neither packer can read gcc's DWARF 5.
	for compiler, packer := range map[string]string{
		"g++ -gdwarf-4":     "dwp",
		"g++ -gdwarf-5":     "",
		"clang++ -gdwarf-4": "llvm-dwp",
		"clang++ -gdwarf-5": "llvm-dwp",
	} {
		t.Run(compiler, func(t *testing.T) {
			l := newLab(t, "g++", "clang-22", "llvm-dwp-22")
			l.sh("cp %s/{shapes.*,other.cc} .", testenv.Path("testdata/src"))
			l.sh(buildShapes, compiler, "", "whole")
			l.sh(buildShapes, compiler, "-gsplit-dwarf", "split")
			l.listInstructions("whole")
			l.contains(l.same(llvmOnWhole, oursOnSplit), "scaled")
			l.sh("mkdir away; mv *.dwo away")
			l.contains(l.sh("%s 2>&1", oursOnSplit), ".dwo is missing", "shapes.cc:")
			l.same(llvmOnWhole, oursOnSplit+" --symbols away")
			if packer != "" {
				l.sh("%s -o split.dwp away/*.dwo", packer)
				l.same(llvmOnWhole, oursOnSplit)
			}
		})
	}
}

func TestDwzWithAndWithoutItsCommonFile(t *testing.T) {
	for _, flags := range []string{"", "--dwarf-5"} {
		l := &lab{T: t, dir: t.TempDir()}
		testenv.Need(t, "dwz", "g++", "llvm-symbolizer-22")
		sources := testenv.Path("testdata/src")
		l.sh("g++ -O2 -g -nostdlib -static -Wl,-e,entry,--build-id %s/{shapes,other}.cc -o whole", sources)
		l.sh("cp whole one; cp whole two; dwz %s -m common.debug one two", flags)
		l.listInstructions("whole")
		l.contains(l.same(llvmOnWhole, "stackloom symbolize --obj one <addresses"), "scaled")
		l.sh("rm common.debug")
		l.contains(l.sh("stackloom symbolize --obj one <addresses 2>&1"), "common.debug is missing")
		l.same(llvmOnWhole+" --no-inlines", "stackloom symbolize --no-inlines --obj one <addresses")
	}
}

func TestDiscardedAndFoldedCode(t *testing.T) {
	for _, linker := range []string{"bfd", "gold", "lld"} {
		t.Run(linker, func(t *testing.T) {
			l := newPerfLab(t, "ld.gold", "ld.lld-22")
			const build = "gcc -O2 -g -fno-ipa-icf -ffunction-sections folded.c -o app -fuse-ld=%s -Wl,--gc-sections"
			l.sh(build, linker)
			l.record("./app")
			l.expect(l.stacks(""), `^app;.*(spin|filler|discarded)$`, fromStart+`(north|south);spin$`)
			if linker != "bfd" {
				l.sh(build+",--icf=all", linker)
				l.record("./app")
				l.expect(l.stacks(""), `;spin$`, fromStart+`(north|south);spin$`)
				l.contains(l.sh("stackloom report"), "th [shared code]")
				l.contains(l.sh("stackloom symbols app --include-function 'north|south'"), "[shared code]")
			}
		})
	}
}

func TestKernelAndModuleFilesAddInlines(t *testing.T) {
	const text, module uint64 = 0xffffffff9a000000, 0xffffffffc0000000
	l := newLab(t, "gcc", "llvm-symbolizer-22")
	l.sh("mkdir files; gcc -O2 -g -c driver.c -o files/driver.ko -fno-pic -mcmodel=kernel -fno-toplevel-reorder")
	l.sh("ld -e _text -Ttext=0xffffffff81000000 files/driver.ko -o files/vmlinux")
	probe := testenv.Load(t, l.path("files/driver.ko")).At("probe")
	list := fmt.Sprintf("%x T _text\n%x T probe\n%x T _etext\n", text, text+probe, text+0x1000) +
		fmt.Sprintf("%x t probe [driver]\n%x t other [driver]\n", module+probe, module)
	r := perftest.New()
	r.Mmap(0, -1, text, 0x1000, text, "[kernel.kallsyms]_text")
	r.Mmap(0, -1, module, 0x1000, 0, "/lib/modules/0.1-test/driver.ko.xz")
	r.Sample(1, 1, perftest.Kernel, text+probe)
	r.Sample(2, 1, perftest.Kernel, module+probe)
	testenv.Write(t, l.path("perf.data"), r.File())
	l.write("kallsyms", list)
	script := l.sh("stackloom script --lines --symbols files --kallsyms kallsyms")
	if strings.Count(script, " poke") != 2 || strings.Count(script, "driver.c:6") != 2 {
		t.Errorf("want poke inlined at line 6 in both samples:\n%s", script)
	}
	l.same("llvm-symbolizer-22 --obj files/vmlinux "+fmt.Sprint(0xffffffff81000000+probe),
		"stackloom symbolize --obj files/driver.ko "+fmt.Sprint(probe))
	l.contains(l.sh("stackloom addr2line -fe files/driver.ko -j .init.text 0"), "setup\n", "driver.c:7")
}

func TestTypeUnitsDoNotHideTheCodeOfUnlinkedFiles(t *testing.T) {
	l := newLab(t, "g++", "clang-22", "llvm-symbolizer-22")
	l.sh("cp %s/{shapes.*,other.cc} .", testenv.Path("testdata/src"))
	for _, compiler := range []string{"g++", "clang++"} {
		l.sh(buildShapes, compiler, "-gdwarf-5", "whole")
		l.sh("mv shapes.o plain.o")
		l.sh(buildShapes, compiler, "-gdwarf-5 -fdebug-types-section -gsplit-dwarf", "split")
		l.listInstructions("whole")
		l.contains(l.same(llvmOnWhole, oursOnSplit), "scaled")

		l.sh("%s -O2 -gdwarf-5 -fdebug-types-section -c shapes.cc", compiler)
		l.listInstructions("plain.o")
		const symbolize = "stackloom symbolize <addresses --obj "
		l.contains(l.same(symbolize+"plain.o", symbolize+"shapes.o"), "scaled")
	}
}

func TestTheSymbolTableOfAMinGWProgramNamesFunctions(t *testing.T) {
	l := newLab(t, "clang-22", "lld-link-22", "llvm-symbolizer-22")
	// With line tables alone, as with gcc's functions of one file, the DWARF has only the last part of a name.
	l.write("app.cc", `namespace app { __attribute__((noinline)) int twice(int n) { return 2 * n; } }
		extern "C" int entry(int n) { return app::twice(n) + 1; }`)
	l.write("routines.s", ".globl first\nfirst: ret\nsecond: ret\n")
	for _, machine := range []string{"x86_64", "i686"} {
		l.sh(`clang --target=%s-w64-mingw32 -O1 -gline-tables-only -c app.cc routines.s
			lld-link -lldmingw -debug:dwarf -safeseh:no -entry:entry -subsystem:console -nodefaultlib \
				-out:app.exe app.o routines.o
			llvm-nm app.exe | awk '/twice|entry|second/ { print "0x" $1 }' >addresses`, machine)
		const names = " --obj app.exe <addresses | awk 'NR % 3 == 1'"
		answers := l.same("llvm-symbolizer-22"+names, "stackloom symbolize"+names)
		l.contains(answers, "app::twice(int)\n", "entry\n", "second\n")
	}
}

func TestTheAssemblersOwnLabelsNameNothing(t *testing.T) {
	l := newLab(t, "as")
	l.sh(`printf '%%s\n' 'routine: nop' '.Lloop: jmp .Lloop' | as --keep-locals -o app.o`)
	l.contains(l.sh("stackloom symbolize --obj app.o 1"), "routine\n")
}

func TestSymbolsListsEveryInlineThatLLVMFinds(t *testing.T) {
	l := newLab(t, "g++", "llvm-symbolizer-22")
	// In the standard containers, gcc starts some inlined calls in the middle of a row.
	l.write("app.cc", `#include <deque>
		#include <unordered_map>
		#include <vector>
		int fill(int n) {
			std::unordered_map<int, std::vector<int>> m;
			std::deque<int> d;
			for (int i = 0; i < n; i++) { m[i * 7].push_back(i); d.push_front(i); }
			return m.size() + d.back();
		}`)
	l.sh("g++ -O3 -g -shared -fPIC app.cc -o app")
	l.listInstructions("app")
	const functionsAndLines = `awk -v RS= -F '\n' '{
		for (i = 1; i < NF - 1; i += 2) { split($(i+1), at, ":"); if (at[2]) print $i, at[2] }
	}'`
	l.sh("llvm-symbolizer-22 --no-demangle --obj app <addresses | %s | sort -u >theirs", functionsAndLines)
	l.sh("%s", `stackloom symbols app --view inlines --json |
		sed -E 's/.*"line":([0-9]+),"func":"([^"]*)".*/\2 \1/' >ours`)
	l.same("cat theirs", "grep -Fxf ours theirs")
}

func TestSymbolsTreatsItsJSONLikeTheBinary(t *testing.T) {
	l := newLab(t)
	l.sh("cp %s app; stackloom symbols app --json -o app.json", testenv.Fixture("shapes-gcc5"))
	for _, flags := range []string{
		"--load-address 0x7000000",
		"--view lines --merge",
		"--view inlines --include-source shapes.h",
		"--indent",
	} {
		l.same("stackloom symbols app "+flags, "stackloom symbols app.json "+flags)
	}
}
