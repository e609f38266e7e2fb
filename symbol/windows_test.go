package symbol_test

import (
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stackloom/stackloom/internal/pathname"
	"github.com/stackloom/stackloom/internal/testenv"
	"github.com/stackloom/stackloom/symbol"
)

func openObject(t *testing.T, path string) *symbol.Object {
	object, err := symbol.Open(t.Context(), path, symbol.ObjectOptions{DebugNames: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(object.Close)
	return object
}

func hexNumber(digits string) uint64 {
	n, _ := strconv.ParseUint(strings.TrimPrefix(digits, "0x"), 16, 64)
	return n
}

var lastWord = regexp.MustCompile(`(\w+)(\(\))?$`)

// hasPositions reports whether a chain has the files and lines of an answer of llvm-symbolizer.
// Its lines are the address, and then a name and a position for each frame.
func hasPositions(chain []symbol.Location, answer []string) bool {
	if len(chain) != len(answer)/2 {
		return false
	}
	for i, frame := range chain {
		if pathname.Base(answer[2*i+2]) != fmt.Sprintf("%s:%d:0", pathname.Base(frame.File), frame.Line) {
			return false
		}
	}
	return true
}

// hasNames compares only the last word of each name, as the two kinds of debug information spell scopes differently.
func hasNames(chain []symbol.Location, answer []string) bool {
	for i, frame := range chain {
		word := lastWord.FindStringSubmatch(string(frame.Name))
		if word == nil || !strings.Contains(symbol.Demangle(answer[2*i+1]), word[1]) {
			return false
		}
	}
	return true
}

// The fixtures were compiled with both kinds of debug information, and their answers are LLVM's for the DWARF.
func TestPDBsSayWhatTheDWARFOfTheSameCodeSays(t *testing.T) {
	for name, answersOf := range map[string]string{
		"win-x64":   "win-x64",
		"win-x86":   "win-x86",
		"win-arm64": "win-arm64",
		"win-dwarf": "win-x64",
	} {
		object := openObject(t, testenv.Fixture(name+".exe"))
		answers := strings.TrimSpace(string(fixture(t, answersOf+".exe.answers")))
		compared := 0
		for answer := range strings.SplitSeq(answers, "\n\n") {
			if strings.Contains(answer, ":0:0") { // CodeView has no line 0, and goes on with the line before
				continue
			}
			compared++
			lines := strings.Split(answer, "\n")
			chain, _ := object.Lookup(nil, hexNumber(lines[0]))
			if !hasPositions(chain, lines) || name != "win-dwarf" && !hasNames(chain, lines) {
				t.Errorf("%s: got %s\nwant %s", name, describe(chain), answer)
			}
		}
		if compared < 80 {
			t.Errorf("%s: only %d addresses", name, compared)
		}
	}
}

func describe(chain []symbol.Location) (text string) {
	for _, l := range chain {
		text += fmt.Sprintf("%s %s:%d; ", l.Name, pathname.Base(l.File), l.Line)
	}
	return text
}

func corpusLines(t *testing.T, name string) iter.Seq[string] {
	return strings.Lines(string(testenv.Read(t, testenv.Corpus(t, "pdb", name))))
}

// A breakpadLine is a line record of a Breakpad symbol file, with the FUNC record that it belongs to.
type breakpadLine struct {
	address              uint64
	function, file, line string
}

func readBreakpad(t *testing.T, name string) (lines []breakpadLine) {
	files := map[string]string{}
	var function string
	for record := range corpusLines(t, name) {
		fields := strings.Fields(record)
		switch {
		case fields[0] == "FILE":
			files[fields[1]] = strings.Join(fields[2:], " ")
		case fields[0] == "FUNC":
			function = record
		case len(fields) == 4: // address, size, line, file
			line := breakpadLine{hexNumber(fields[0]), function, files[fields[3]], fields[2]}
			isMark := len(line.line) >= 8 // for debuggers
			if line.file != "" && fields[1] != "0" && !isMark {
				lines = append(lines, line)
			}
		}
	}
	return lines
}

func TestCorpusAgreesWithBreakpad(t *testing.T) {
	firstWord := regexp.MustCompile(`\w+`)
	for _, name := range []string{"msvc-x86/crash", "msvc-x64/dump_syms_regtest64"} {
		object := openObject(t, testenv.Corpus(t, "pdb", name+".pdb"))
		lines := readBreakpad(t, name+".sym")
		for _, want := range lines {
			chain, _ := object.Lookup(nil, want.address)
			got := chain[len(chain)-1]
			stem := strings.Trim(firstWord.FindString(string(got.Name)), "_")
			hasPosition := got.File == want.file && fmt.Sprint(got.Line) == want.line
			agrees := hasPosition && strings.Contains(want.function, stem)
			if !got.Shared && !agrees {
				t.Errorf("%s: got %s for %+v", name, describe(chain), want)
			}
		}
		if len(lines) < 500 {
			t.Errorf("%s: only %d lines", name, len(lines))
		}
	}
}

func TestCorpusInlinesAgreeWithSymbolic(t *testing.T) {
	object := openObject(t, testenv.Corpus(t, "pdb", "msvc-x86/crash.pdb"))
	row := regexp.MustCompile(`^( *)  (0x\w+): ([^:]+:\d+) `) // indentation, address, position
	var function string
	compared := 0
	for line := range corpusLines(t, "msvc-x86/functions.txt") {
		if strings.Contains(line, "> 0x") {
			function = line
			continue
		}
		match := row.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		compared++
		chain, _ := object.Lookup(nil, hexNumber(match[2]))
		depth := len(match[1]) / 2
		if depth >= len(chain) {
			t.Errorf("got only %s for %s%s", describe(chain), function, line)
			continue
		}
		got := chain[len(chain)-1-depth]
		position := fmt.Sprintf("%s:%d", pathname.Base(got.File), got.Line)
		if position != match[3] || !strings.Contains(function, string(got.Name)) {
			t.Errorf("got %s for %s%s", describe(chain), function, line)
		}
	}
	if compared < 200 {
		t.Errorf("only %d lines", compared)
	}
}

func TestCorpusProceduresEqualPdbutils(t *testing.T) {
	procedure := regexp.MustCompile("PROC32 .*? `(.*)`\n.*addr = 0001:(\\d+), code size = (\\d+)")
	for _, name := range []string{"msvc-x86/crash", "msvc-x64/dump_syms_regtest64", "clang-cl-x64/softokn3"} {
		path := testenv.Corpus(t, "pdb", name+".pdb")
		functions, _ := openObject(t, path).Functions()
		dump := testenv.Output(t, "", "llvm-pdbutil-22", "dump", "--symbols", path)
		listed := procedure.FindAllStringSubmatch(dump, -1)
		for _, m := range listed {
			offset, _ := strconv.ParseUint(m[2], 10, 64)
			if !slices.ContainsFunc(functions, func(f symbol.Symbol) bool {
				return f.Address == 0x1000+offset && fmt.Sprint(f.Size) == m[3] && (f.Name == m[1] || f.Shared)
			}) {
				t.Errorf("%s lacks %s", name, m[0])
			}
		}
		if len(listed) < 100 {
			t.Errorf("%s: only %d procedures", name, len(listed))
		}
	}
}
