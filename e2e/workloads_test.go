//go:build linux && amd64

package e2e

import (
	"cmp"
	"debug/elf"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	library "github.com/stackloom/stackloom"
	"github.com/stackloom/stackloom/internal/testenv"
	"github.com/stackloom/stackloom/profile"
)

// realRecording returns the recording that $STACKLOOM_COMPARE names, or else one of perl.
func realRecording(t *testing.T) (*lab, string) {
	l := newPerfLab(t, "llvm-symbolizer-22", "perl")
	if path := os.Getenv("STACKLOOM_COMPARE"); path != "" {
		return l, path
	}
	l.record(`perl -e 'my %h; $h{$_ * 7919 % 100003} = sprintf "%f", $_ for 1 .. 400000; my @sorted = sort keys %h'`)
	return l, l.path("perf.data")
}

// A scriptFrame is one line of a stack in the output of perf script.
type scriptFrame struct {
	offset         uint64
	function, file string
}

var scriptLine = regexp.MustCompile(`(?m)^\t *(\w+) (.*?)(?:\+0x\w+)? \((.*)\)$`)

// parseScript returns the user frames of each sample. Those of the kernel are left out, as perf leaves them as
// return addresses.
func parseScript(text string) (stacks [][]scriptFrame) {
	for sample := range strings.SplitSeq(strings.TrimSpace(text), "\n\n") {
		var stack []scriptFrame
		for _, match := range scriptLine.FindAllStringSubmatch(sample, -1) {
			offset, _ := strconv.ParseUint(match[1], 16, 64)
			if !strings.Contains(match[3], "kernel") {
				stack = append(stack, scriptFrame{offset, match[2], match[3]})
			}
		}
		stacks = append(stacks, stack)
	}
	return stacks
}

func samePlace(a, b scriptFrame) bool { return a.offset == b.offset && a.file == b.file }

// entryOffset returns where in a file its header says that it starts to run.
func entryOffset(path string) (uint64, bool) {
	file, err := elf.Open(path)
	if err != nil {
		return 0, false
	}
	defer file.Close()
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_LOAD && file.Entry-segment.Vaddr < segment.Filesz {
			return file.Entry - segment.Vaddr + segment.Off, file.Entry != 0
		}
	}
	return 0, false
}

// reachesRoot reports whether a stack of perf's ends where a thread starts, by perf's name or by the file's header.
func reachesRoot(stack []scriptFrame) bool {
	if len(stack) == 0 {
		return false
	}
	last := stack[len(stack)-1]
	switch strings.TrimLeft(last.function, "_") {
	case "start", "runtime.goexit.abi0":
		return true
	case "clone", "clone3", "GI___clone", "GI___clone3":
		return len(stack) > 1 // alone, it may be the thread that asks for a new one
	}
	const entryCodeSize = 48
	entry, ok := entryOffset(last.file)
	return ok && last.offset-entry < entryCodeSize
}

func TestStacksEqualThoseThatPerfCompletes(t *testing.T) {
	l, path := realRecording(t)
	ours := parseScript(l.sh("stackloom script --no-inline %s", path))
	theirs := parseScript(l.sh("perf script --no-inline -i %s", path))
	p, err := library.Analyze(t.Context(), library.File(path), library.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if len(ours) != len(theirs) || len(p.Samples) != len(theirs) {
		t.Fatalf("%d samples printed and %d analysed, perf has %d", len(ours), len(p.Samples), len(theirs))
	}
	complete, equal := 0, 0
	for i, stack := range theirs {
		// perf skips frames while the loader starts.
		if !reachesRoot(stack) || strings.Contains(stack[len(stack)-1].file, "/ld-linux") {
			continue
		}
		complete++
		if slices.EqualFunc(stack, ours[i], samePlace) && !p.Samples[i].Stop.Incomplete() {
			equal++
		} else {
			t.Logf("ours %v (%v)\nperf %v", ours[i], p.Samples[i].Stop, stack)
		}
	}
	t.Logf("%d of the %d stacks that perf completes are equal", equal, complete)
	if complete < 50 || complete-equal > 1+complete/500 {
		t.Fail()
	}
}

func TestInlinesAndLinesEqualLLVMs(t *testing.T) {
	_, path := realRecording(t)
	p, err := library.Analyze(t.Context(), library.File(path), library.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var queries strings.Builder
	var frames []profile.Frame
	for _, frame := range p.Frames {
		if frame.Module == profile.NoModule {
			continue
		}
		file := p.Modules[frame.Module].Path
		if _, err := os.Stat(file); err != nil || p.Modules[frame.Module].Kind != profile.Native {
			continue // LLVM has no file to read
		}
		fmt.Fprintf(&queries, "%s %#x\n", file, frame.Address)
		frames = append(frames, frame)
	}
	theirs := strings.Split(testenv.Output(t, queries.String(), "llvm-symbolizer-22", "--no-demangle"), "\n\n")
	compared, equal := 0, 0
	for i, frame := range frames {
		answer := asLLVMPrints(p, frame)
		const noSource = "\n??:0:0"
		if strings.HasSuffix(theirs[i], noSource) && strings.HasSuffix(answer, noSource) {
			continue
		}
		compared++
		if answer == theirs[i] || differsByAlias(answer, theirs[i], p.Modules[frame.Module].Path, frame.Address) {
			equal++
		} else {
			t.Logf("ours %s\nLLVM %s", answer, theirs[i])
		}
	}
	t.Logf("%d of %d addresses are equal", equal, compared)
	if compared < 20 || compared-equal > 1+compared/1000 {
		t.Fail()
	}
}

// differsByAlias reports whether two answers differ only in the name of the outermost function, and the file's
// own symbols bear ours out. LLVM picks any of a function's names, and none for one without a size, such as _init.
func differsByAlias(ours, theirs, path string, address uint64) bool {
	ourLines := strings.Split(ours, "\n")
	theirLines := strings.Split(theirs, "\n")
	if len(ourLines) != len(theirLines) {
		return false
	}
	at := len(ourLines) - 2
	name := ourLines[at]
	ourLines[at] = theirLines[at]
	if !slices.Equal(ourLines, theirLines) {
		return false
	}
	if theirLines[at] == "??" {
		return true
	}
	file, err := elf.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	symbols, _ := file.Symbols()
	exported, _ := file.DynamicSymbols()
	return slices.ContainsFunc(append(symbols, exported...), func(s elf.Symbol) bool {
		return s.Name == name && address-s.Value < s.Size
	})
}

func asLLVMPrints(p *profile.Profile, frame profile.Frame) string {
	var lines []string
	for _, line := range frame.Lines {
		name := p.Functions[line.Function].SystemName
		lines = append(lines, fmt.Sprintf("%s\n%s:%d:%d", name, cmp.Or(line.File, "??"), line.Line, line.Column))
	}
	return cmp.Or(strings.Join(lines, "\n"), "??\n??:0:0")
}
