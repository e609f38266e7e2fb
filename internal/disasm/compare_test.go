package disasm_test

import (
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stackloom/stackloom/internal/disasm"
	"github.com/stackloom/stackloom/internal/object"
	"github.com/stackloom/stackloom/internal/testenv"
)

func open(t testing.TB, path string) object.File {
	t.Helper()
	file, err := object.Parse(testenv.Read(t, path))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// A listed is an instruction as a reference tool lists it.
type listed struct {
	address uint64
	size    int
	words   []string
}

// listing returns runs of adjacent instructions. Data, and what the tool cannot decode, ends a run.
func listing(t *testing.T, tool, path string) (runs [][]listed) {
	testenv.Need(t, tool)
	args := []string{"--disassemble", "--disassemble-zeroes", "--wide", path}
	var run []listed
	for line := range strings.Lines(testenv.Output(t, "", tool, args...) + "\n") {
		if instruction, ok := parseListed(line); ok {
			run = append(run, instruction)
		} else if run != nil {
			runs = append(runs, run)
			run = nil
		}
	}
	return runs
}

func parseListed(line string) (l listed, ok bool) {
	place, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
	address, err := strconv.ParseUint(place, 16, 64)
	hex, text, _ := strings.Cut(strings.TrimSpace(rest), "\t")
	if err != nil || text == "" || text[0] == '.' || strings.Contains(text, "(bad)") || text[0] == '<' {
		return l, false
	}
	return listed{address: address, size: len(strings.ReplaceAll(hex, " ", "")) / 2, words: strings.Fields(text)}, true
}

// synonyms maps LLVM's spellings for Arm to those of GNU, or both to a third.
var synonyms = strings.NewReplacer(
	".n", "", ".w", "", "hs", "cs", "lo", "cc", "ldmia", "ldm", "stmia", "stm", "adr", "add",
	"push", "stmdb", "pop", "ldm", "vldmia", "vldm", "vstmia", "vstm",
)

// operandsOf leaves out comments, the names of addresses, and the 0x that objdump omits before a name.
func operandsOf(words []string) string {
	text := strings.Join(words[1:], " ")
	text, _, _ = strings.Cut(text, " #")
	text, _, _ = strings.Cut(text, " <")
	return strings.ReplaceAll(text, "0x", "")
}

// A tally counts instructions by how they compare with the reference.
type tally struct{ all, equal, equalOperands, unknown int }

func (n *tally) compare(t *testing.T, file object.File, run []listed) {
	last := run[len(run)-1]
	got := disasm.Decode(object.CodeBetween(file, nil, run[0].address, last.address+uint64(last.size)), nil)
	for i, want := range run {
		if got[i].Address != want.address || got[i].Size != want.size {
			t.Errorf("got %+v, want %+v", got[i], want)
			return
		}
		n.all++
		if got[i].Kind == disasm.Unknown {
			n.unknown++
		}
		if synonyms.Replace(strings.Fields(got[i].Text)[0]) == synonyms.Replace(want.words[0]) {
			n.equal++
		}
		if operandsOf(strings.Fields(got[i].Text)) == operandsOf(want.words) {
			n.equalOperands++
		}
		target := strconv.FormatUint(got[i].Target, 16)
		if got[i].Target != 0 && !strings.Contains(strings.Join(want.words, " "), target) {
			t.Errorf("got the target %s, want %+v", target, want)
		}
	}
}

func compareWith(t *testing.T, tool, path string, leastShare float64) {
	t.Run(filepath.Base(path), func(t *testing.T) {
		file := open(t, path)
		var n tally
		for _, run := range listing(t, tool, path) {
			n.compare(t, file, run)
		}
		t.Logf("%+v", n)
		if n.all == 0 || float64(n.equal) < leastShare*float64(n.all) {
			t.Errorf("%d of %d mnemonics are equal", n.equal, n.all)
		}
		// LLVM has its own way to write operands.
		if tool == "objdump" && float64(n.equalOperands) < leastShare*float64(n.all) {
			t.Errorf("%d of %d instructions have equal operands", n.equalOperands, n.all)
		}
	})
}

func TestFixturesReadAsInObjdump(t *testing.T) {
	for _, name := range []string{
		"steps-x86-64", "steps-x86", "shapes-gcc5", "shapes-x86", "win-x64.exe", "win-x86.exe",
	} {
		compareWith(t, "objdump", testenv.Fixture(name), 1)
	}
	for _, name := range []string{
		"steps-arm64", "steps-arm64-signed", "win-arm64.exe",
		"steps-arm", "steps-arm-clang", "steps-thumb", "steps-thumb-O0", "steps-thumb-clang",
	} {
		compareWith(t, "llvm-objdump-22", testenv.Fixture(name), 0.95)
	}
}

func TestLibrariesReadAsInObjdump(t *testing.T) {
	compareWith(t, "objdump", testenv.Corpus(t, "elf", "unwind-tables", "x64-libc.so.6"), 0.999)
	compareWith(t, "llvm-objdump-22", testenv.Corpus(t, "elf", "unwind-tables", "arm64-libc-2.31.so"), 0.999)
}
