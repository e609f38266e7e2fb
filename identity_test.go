package stackloom_test

import (
	"bytes"
	"debug/elf"
	"debug/pe"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stackloom/stackloom"
	"github.com/stackloom/stackloom/export"
	"github.com/stackloom/stackloom/internal/perftest"
	"github.com/stackloom/stackloom/internal/report"
	"github.com/stackloom/stackloom/internal/testenv"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/symbol"
)

// buildProgram runs a command that makes "prog" from some files, and loads that.
func buildProgram(t *testing.T, files map[string]string, command string) *testenv.Program {
	t.Helper()
	return testenv.Load(t, filepath.Join(runIn(t, files, command), "prog"))
}

// runIn writes files into a new folder, runs a compiler there, and returns the folder.
func runIn(t *testing.T, files map[string]string, command string) string {
	t.Helper()
	testenv.Need(t, "sh", strings.Fields(command)[0])
	if runtime.GOOS != "linux" {
		t.Skip("the compiler has to make ELF files")
	}
	folder := t.TempDir()
	for name, text := range files {
		testenv.Write(t, filepath.Join(folder, name), []byte(text))
	}
	build := exec.CommandContext(t.Context(), "sh", "-c", command)
	build.Dir = folder
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", command, err, out)
	}
	return folder
}

// sampleAt analyses a recording with one sample at each address of a program.
func sampleAt(t *testing.T, program *testenv.Program, addresses []uint64) *profile.Profile {
	t.Helper()
	r := perftest.New()
	r.BuildIDs[program.Path] = program.ID
	r.Mmap(1, 7, program.Start, program.Size, program.Offset, program.Path)
	for i, address := range addresses {
		r.Sample(2+i, 7, address)
	}
	p, err := stackloom.Analyze(t.Context(), stackloom.Stream("test", bytes.NewReader(r.File())), stackloom.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// codeOf returns every address of the functions whose symbols match a pattern.
func codeOf(t *testing.T, program *testenv.Program, pattern string) (addresses []uint64) {
	t.Helper()
	file, err := elf.NewFile(bytes.NewReader(program.Data))
	if err != nil {
		t.Fatal(err)
	}
	symbols, _ := file.Symbols()
	wanted := regexp.MustCompile(pattern)
	for _, symbol := range symbols {
		if elf.ST_TYPE(symbol.Info) == elf.STT_FUNC && wanted.MatchString(symbol.Name) {
			for offset := range symbol.Size {
				addresses = append(addresses, symbol.Value+offset)
			}
		}
	}
	return addresses
}

func rowsOf(p *profile.Profile) (rows []string) {
	for _, cost := range p.Costs(p.CallTree(profile.ByFunction), profile.Measure{}) {
		if cost.Name != profile.IncompleteName {
			rows = append(rows, cost.Name)
		}
	}
	slices.Sort(rows)
	return rows
}

func expectRows(t *testing.T, p *profile.Profile, want ...string) {
	t.Helper()
	slices.Sort(want)
	if diff := cmp.Diff(want, rowsOf(p)); diff != "" {
		t.Errorf("rows (-want +got):\n%s", diff)
	}
}

// throughPprof writes a profile as a pprof file, and reads that.
func throughPprof(t *testing.T, p *profile.Profile) *profile.Profile {
	t.Helper()
	var file bytes.Buffer
	if err := export.Pprof(&file, p, profile.Measure{}); err != nil {
		t.Fatal(err)
	}
	read, err := stackloom.Analyze(t.Context(), stackloom.Stream("test.pprof", &file), stackloom.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return read
}

// In these sources, each line that uses WORK is the body of one function, and no function has two such lines.
var lookAlikes = map[string]string{
	"work.h": `#define WORK sink = sink * 31 + __LINE__
#define INLINE __attribute__((always_inline)) inline
#define APART __attribute__((noinline))
extern volatile long sink;
extern void (*volatile escape)(unsigned long);
typedef unsigned long Size;
static INLINE void everywhere(Size) { WORK; }
`,
	"left.cc": `#include "work.h"
namespace {
struct Reader { INLINE void run() { WORK; } };
struct Writer { INLINE void run() { WORK; } };
}
static INLINE void step() { WORK; }
static INLINE void step(int) { WORK; }
static INLINE void both(Size) { WORK; }
void left() {
	Reader().run(); Writer().run(); step(); step(1); everywhere(1); both(1);
	escape = both; escape = everywhere;
	auto first = [](int) __attribute__((always_inline)) { WORK; };
	auto second = [](int) __attribute__((always_inline)) {
		auto nested = []() __attribute__((always_inline)) { WORK; };
		nested();
		WORK;
	};
	auto generic = [](auto) __attribute__((always_inline)) { WORK; };
	auto apart = [](int) APART { WORK; };
	first(1); second(2); generic(1); apart(3);
	{ struct Local { INLINE void run() { WORK; } }; Local().run(); }
	{ struct Local { INLINE void run() { WORK; } }; Local().run(); }
}
`,
	"sub/right.cc": `#include "../work.h"
namespace { struct Reader { INLINE void run() { WORK; } }; }
static INLINE void step() { WORK; }
volatile long sink;
void (*volatile escape)(unsigned long);
void left();
int main() { Reader().run(); step(); everywhere(2); left(); }
`,
}

// linesThatWork returns the lines that use WORK, as "file:line".
func linesThatWork(files map[string]string) map[string]bool {
	lines := map[string]bool{}
	for name, text := range files {
		for i, line := range strings.Split(text, "\n") {
			if strings.Contains(line, "WORK;") {
				lines[fmt.Sprintf("%s:%d", filepath.Base(name), i+1)] = true
			}
		}
	}
	return lines
}

// titlesByLine returns the titles of the functions that run on each line that uses WORK.
func titlesByLine(p *profile.Profile, files map[string]string) map[string][]string {
	works := linesThatWork(files)
	titles := p.Titles()
	byLine := map[string][]string{}
	for _, frame := range p.Frames {
		if len(frame.Lines) == 0 {
			continue
		}
		line := frame.Lines[0]
		where := fmt.Sprintf("%s:%d", filepath.Base(line.File), line.Line)
		if works[where] && !slices.Contains(byLine[where], titles[line.Function]) {
			byLine[where] = append(byLine[where], titles[line.Function])
		}
	}
	return byLine
}

func TestEachFunctionHasOneRowOfItsOwn(t *testing.T) {
	for _, compiler := range []string{
		"g++ -g", "g++ -gdwarf-4", "g++ -g -flto", "g++ -g -gsplit-dwarf",
		"clang++-22 -g", "clang++-22 -g -gsplit-dwarf",
	} {
		t.Run(compiler, func(t *testing.T) {
			program := buildProgram(t, lookAlikes, compiler+" -O1 -no-pie left.cc sub/right.cc -o prog")
			p := sampleAt(t, program, codeOf(t, program, "^_Z|^main"))
			byLine := titlesByLine(p, lookAlikes)
			owners := map[string]string{}
			for line := range linesThatWork(lookAlikes) {
				if len(byLine[line]) != 1 {
					t.Errorf("the function at %s has the rows %q", line, byLine[line])
					continue
				}
				title := byLine[line][0]
				if owners[title] != "" {
					t.Errorf("the functions at %s and %s share the row %s", line, owners[title], title)
				}
				owners[title] = line
			}
			for title, line := range map[string]string{
				"(anonymous namespace)::Reader::run() (left.cc)":  "left.cc:3",
				"(anonymous namespace)::Reader::run() (right.cc)": "right.cc:2",
				"(anonymous namespace)::Writer::run()":            "left.cc:4",
				"step() (left.cc)":                                "left.cc:6",
				"step(int)":                                       "left.cc:7",
				"both(unsigned long)":                             "left.cc:8",
			} {
				if owners[title] != line {
					t.Errorf("the function at %s is %q, want %q", line, byLine[line], title)
				}
			}
			expectRows(t, throughPprof(t, p), rowsOf(p)...)
		})
	}
}

func TestFunctionsMatchAfterTheirLinesAndFolderChange(t *testing.T) {
	const shift = 3
	shifted := maps.Clone(lookAlikes)
	for name, text := range shifted {
		shifted[name] = strings.Repeat("\n", shift) + text
	}
	const command = "g++ -g -O1 -no-pie left.cc sub/right.cc -o prog"
	old := buildProgram(t, lookAlikes, command)
	rebuilt := buildProgram(t, shifted, command)
	before, after := profile.Match(sampleAt(t, old, codeOf(t, old, "")), sampleAt(t, rebuilt, codeOf(t, rebuilt, "")))
	was := titlesByLine(before, lookAlikes)
	is := titlesByLine(after, shifted)
	distinct := map[string]bool{}
	for where, titles := range was {
		file, digits, _ := strings.Cut(where, ":")
		line, _ := strconv.Atoi(digits)
		if now := is[fmt.Sprintf("%s:%d", file, line+shift)]; !slices.Equal(titles, now) {
			t.Errorf("%s was %q and is %q", where, titles, now)
		}
		distinct[titles[0]] = true
	}
	const pooledLambdas = 2 // "second" and "apart" have the parameters of "first"
	if want := len(linesThatWork(lookAlikes)) - pooledLambdas; len(distinct) != want {
		t.Errorf("%d functions are told apart, want %d: %q", len(distinct), want, was)
	}
}

func TestTemplatesOfDifferentLambdasHaveDifferentRows(t *testing.T) {
	files := map[string]string{"p.cc": `volatile long sink;
template <class F> __attribute__((always_inline)) inline void apply(F f) { sink = 1; f(1); }
int main() { apply([](int) { sink = 2; }); apply([](int) { sink = 3; }); }
`}
	program := buildProgram(t, files, "g++ -g -O1 -no-pie p.cc -o prog")
	rows := rowsOf(sampleAt(t, program, codeOf(t, program, "^main")))
	rows = slices.DeleteFunc(rows, func(row string) bool { return !strings.HasPrefix(row, "apply") })
	if len(rows) != 2 {
		t.Errorf("the two instances have the rows %q", rows)
	}
}

func twoSteps(left, right string) map[string]string {
	const text = `static __attribute__((noinline)) int step(volatile int *p) { return *p + %d; }
int %s(volatile int *p) { return step(p) + 1; }
`
	return map[string]string{
		left:     fmt.Sprintf(text, 1, "left"),
		right:    fmt.Sprintf(text, 2, "right"),
		"main.c": "int left(int *), right(int *); int main(int n) { return left(&n) + right(&n); }",
	}
}

func TestStaticFunctionsAreToldApart(t *testing.T) {
	for command, want := range map[string][]string{
		"gcc -g":       {"step (left.c)", "step (right.c)"},
		"gcc":          {"step (left.c)", "step (right.c)"},
		"gcc -g -flto": {"step.lto_priv.0", "step.lto_priv.1"},
	} {
		program := buildProgram(t, twoSteps("left.c", "right.c"), command+" -O1 -no-pie *.c -o prog")
		expectRows(t, sampleAt(t, program, codeOf(t, program, "^step")), want...)
	}
	files := twoSteps("a/util.c", "b/util.c")
	program := buildProgram(t, files, "gcc -g -O1 -no-pie main.c */util.c -o prog")
	expectRows(t, sampleAt(t, program, codeOf(t, program, "^step")), "step (a/util.c)", "step (b/util.c)")

	program = buildProgram(t, files, "gcc -O1 -no-pie main.c */util.c -o prog && strip --strip-debug prog")
	if rows := rowsOf(sampleAt(t, program, codeOf(t, program, "^step"))); len(rows) != 2 {
		t.Errorf("without any file names, the rows are %q", rows)
	}
}

func TestMatchingDoesNotDependOnWhatWasSampled(t *testing.T) {
	program := buildProgram(t, twoSteps("left.c", "right.c"), "gcc -g -O1 -no-pie left.c right.c main.c -o prog")
	code := codeOf(t, program, "^step")
	left := sampleAt(t, program, code[:1])
	right := sampleAt(t, program, code[len(code)-1:])
	before, after := profile.Match(left, right)
	expectRows(t, before, "step (left.c)")
	expectRows(t, after, "step (right.c)")
	before, after = profile.Match(throughPprof(t, left), throughPprof(t, sampleAt(t, program, code)))
	expectRows(t, before, "step (left.c)")
	expectRows(t, after, "step (left.c)", "step (right.c)")
}

func TestEveryOutputTellsFunctionsApart(t *testing.T) {
	program := buildProgram(t, twoSteps("left.c", "right.c"), "gcc -g -O1 -no-pie *.c -o prog")
	p := sampleAt(t, program, codeOf(t, program, "^step"))
	for name, write := range map[string]func(io.Writer) error{
		"folded": func(w io.Writer) error { return export.Folded(w, p, profile.Measure{}) },
		"svg":    func(w io.Writer) error { return export.SVG(w, p, profile.Measure{}) },
		"chrome": func(w io.Writer) error { return export.Chrome(w, p, profile.Measure{}) },
		"text":   func(w io.Writer) error { return report.Text(w, p, report.Options{}) },
		"json":   func(w io.Writer) error { return report.JSON(w, p, report.Options{}) },
	} {
		var out strings.Builder
		if err := write(&out); err != nil {
			t.Fatal(err)
		}
		if !strings.Contains(out.String(), "step (left.c)") || !strings.Contains(out.String(), "step (right.c)") {
			t.Errorf("%s lacks one of the two:\n%s", name, out.String())
		}
	}
}

func TestAnAliasHasTheNameThatProgramsCall(t *testing.T) {
	files := map[string]string{"p.c": `int __lib_release(int n) { return n + 1; }
int release(int) __attribute__((weak, alias("__lib_release")));
int oldrelease(int) __attribute__((weak, alias("__lib_release")));
int _IO_release(int) __attribute__((alias("__lib_release")));
int main(int n) { return __lib_release(n) * 3; }
`}
	for _, command := range []string{"gcc", "gcc -g", "gcc -g -O2"} {
		program := buildProgram(t, files, command+" -no-pie p.c -o prog")
		expectRows(t, sampleAt(t, program, codeOf(t, program, "release|^main")), "main", "release")
	}
}

func TestAnOldVersionDoesNotNameItsAlias(t *testing.T) {
	files := map[string]string{
		"p.c": `int __seek(int n) { return n + 1; }
int newseek(int) __attribute__((weak, alias("__seek")));
__asm__(".symver __seek, old@V1");
`,
		"versions": "V1 { global: old; }; V2 { global: newseek; local: *; };",
	}
	const command = "gcc -shared -Wl,--version-script=versions p.c -o prog && strip prog -o stripped"
	program := buildProgram(t, files, command)
	code := codeOf(t, program, "seek")
	expectRows(t, sampleAt(t, program, code), "newseek")
	expectRows(t, sampleAt(t, testenv.Load(t, filepath.Join(filepath.Dir(program.Path), "stripped")), code), "newseek")
}

func TestUnnamedFunctionsAreComparedOnlyWithinOneBuild(t *testing.T) {
	sample := func(text string) (*profile.Profile, string) {
		const command = "gcc -no-pie p.c -o prog && mkdir stripped && strip prog -o stripped/prog"
		program := buildProgram(t, map[string]string{"p.c": text}, command)
		stripped := testenv.Load(t, filepath.Join(filepath.Dir(program.Path), "stripped", "prog"))
		return sampleAt(t, stripped, codeOf(t, program, "^main")), fmt.Sprintf("[prog+%#x]", program.At("main"))
	}
	old, title := sample("int main() {}")
	rebuilt, _ := sample("void added() {} int main() {}")
	same, _ := profile.Match(old, old)
	expectRows(t, same, title)
	before, after := profile.Match(old, rebuilt)
	expectRows(t, before, "[prog]")
	expectRows(t, after, "[prog]")
}

func TestUnnamedFunctionsAreDelimitedByTheirUnwindEntries(t *testing.T) {
	files := map[string]string{"p.c": `__asm__(".text; .globl sizeless\n"
	"sizeless: .cfi_startproc; nop; nop; nop; nop; .cfi_endproc");
int a(int n) { return n + 1; }
int b(int n) { return n + 2; }
int main() {}
`}
	for _, link := range []string{"-no-pie", "-static", "-pie", "-shared -fPIC -fvisibility=hidden"} {
		const strip = " p.c -o prog && strip -K sizeless prog -o partly && strip prog -o wholly"
		program := buildProgram(t, files, "gcc -fno-toplevel-reorder "+link+strip)
		a := fmt.Sprintf("+%#x]", program.At("a"))
		b := fmt.Sprintf("+%#x]", program.At("b"))
		code := codeOf(t, program, "^[ab]$")
		folder := filepath.Dir(program.Path)
		wholly := sampleAt(t, testenv.Load(t, filepath.Join(folder, "wholly")), code)
		expectRows(t, wholly, "[wholly"+a, "[wholly"+b)
		expectRows(t, throughPprof(t, wholly), "[wholly"+a, "[wholly"+b)
		code = append(code, program.At("sizeless")+1)
		partly := sampleAt(t, testenv.Load(t, filepath.Join(folder, "partly")), code)
		expectRows(t, partly, "[partly"+a, "[partly"+b, "sizeless")
	}
}

func TestUnnamedWindowsFunctionsAreDelimitedByTheExceptionTable(t *testing.T) {
	path := testenv.Write(t, filepath.Join(t.TempDir(), "alone.exe"), testenv.Read(t, testenv.Fixture("win-x64.exe")))
	file, err := pe.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	section := file.Section(".pdata")
	entries := make([]struct{ Start, End, Info uint32 }, section.VirtualSize/12)
	if err := binary.Read(section.Open(), binary.LittleEndian, entries); err != nil || len(entries) < 2 {
		t.Fatalf("%d entries, %v", len(entries), err)
	}
	resolver := symbol.NewResolver(t.Context(), symbol.Options{})
	defer resolver.Close()
	const base = 0x140000000
	resolver.Register(symbol.Spec{Path: path, Base: base, Size: 1 << 20})
	for _, entry := range entries {
		if result := resolver.Query(base + uint64(entry.End) - 1).Wait(); result.Start != uint64(entry.Start) {
			t.Errorf("the function at %#x: %+v", entry.Start, result)
		}
	}
}

func TestStaticFunctionsOfAPDBAreToldApart(t *testing.T) {
	testenv.Need(t, "clang-22", "lld-link-22")
	const text = `static __attribute__((always_inline)) inline void step(volatile int *p) { *p = %d; }
void *%s(volatile int *p) { step(p); return step; }
`
	files := map[string]string{"left.c": fmt.Sprintf(text, 1, "left"), "right.c": fmt.Sprintf(text, 2, "right")}
	folder := runIn(t, files, "clang-22 --target=x86_64-pc-windows-msvc -O1 -g -gcodeview -c left.c right.c && "+
		"lld-link-22 /entry:left /subsystem:console /nodefaultlib /debug /out:prog.exe left.o right.o")
	resolver := symbol.NewResolver(t.Context(), symbol.Options{})
	defer resolver.Close()
	const base, code = 0x140000000, 0x1000
	resolver.Register(symbol.Spec{Path: filepath.Join(folder, "prog.exe"), Base: base, Size: 1 << 20})
	depths := map[*symbol.Function]int{} // a bit for each length of the inline chain
	for offset := range uint64(0x100) {
		frames := resolver.Query(base + code + offset).Wait().Frames
		if len(frames) > 0 && frames[0].Function.Name == "step" {
			depths[frames[0].Function] |= len(frames)
		}
	}
	var got []string
	for function, seen := range depths {
		got = append(got, fmt.Sprint(filepath.Base(function.Origin.File), " ", seen))
	}
	slices.Sort(got)
	if want := []string{"left.c 3", "right.c 3"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q: each both inlined and not", got, want)
	}
}

func TestGeneratedCodeHasOneRowForAllProcesses(t *testing.T) {
	folder := t.TempDir()
	r := perftest.New()
	for _, pid := range []int32{71, 72} {
		start := uint64(pid) << 12
		testenv.Write(t, filepath.Join(folder, fmt.Sprintf("perf-%d.map", pid)), fmt.Appendf(nil, "%x 10 hot\n", start))
		r.Mmap(1, pid, start, 0x1000, 0, "//anon")
		r.Sample(2, pid, start+1)
	}
	var options stackloom.Options
	options.Symbols = []string{folder}
	p := analyze(t, r, options)
	expectRows(t, p, "hot")
	expectRows(t, throughPprof(t, p), "hot")
}

func TestTimelinesKeepUnknownAddressesApart(t *testing.T) {
	r := perftest.New()
	r.Mmap(1, 7, 0x1000, 0x1000, 0, "/no/such/prog")
	for i, address := range []uint64{0x1010, 0x1010, 0x1020} {
		r.Sample(2+i, 7, address)
	}
	tree := analyze(t, r, stackloom.Options{}).TimelineTree()
	if tree.NodeOf(0) != tree.NodeOf(1) || tree.NodeOf(1) == tree.NodeOf(2) {
		t.Errorf("the samples are in the nodes %d, %d and %d", tree.NodeOf(0), tree.NodeOf(1), tree.NodeOf(2))
	}
	_, label := tree.Node(tree.NodeOf(2))
	if got, want := tree.Places[label].Name, "prog 0x0000000000000020 (not_loaded)"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
