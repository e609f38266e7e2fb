package unwind_test

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/hex"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/testenv"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/unwind"
)

// A step is testdata/src/steps.c at one instruction.
type step struct {
	unwind.Snapshot
	returns []string // the true return addresses, or "signal"
}

func readSteps(t testing.TB, name string) (*testenv.Program, []step) {
	p := testenv.Load(t, testenv.Fixture("steps-"+strings.TrimSuffix(name, "-stripped")))
	if strings.HasSuffix(name, "-stripped") {
		clear(p.Data[0x20:0x24]) // where a 32-bit file's section headers are
	}
	space := unwind.AddressSpace{}.With(codeOf(p, unwind.ELF(p.Data)))
	others := map[string]cpu.Arch{"x86-64": cpu.AMD64, "x86": cpu.X86, "arm64": cpu.ARM64, "arm64-signed": cpu.ARM64}
	arch := cmp.Or(others[name], cpu.ARM)
	unpacked, err := gzip.NewReader(bytes.NewReader(testenv.Read(t, p.Path+".gz")))
	if err != nil {
		t.Fatal(err)
	}
	text, _ := io.ReadAll(unpacked)
	var steps []step
	for line := range strings.Lines(string(text)) {
		parts := strings.Split(strings.TrimSpace(line), "|")
		s := step{unwind.Snapshot{Regs: cpu.Regs{Arch: arch}, Space: space}, strings.Fields(parts[0])}
		for _, register := range strings.Fields(parts[1]) {
			name, digits, _ := strings.Cut(register, "=")
			value, _ := strconv.ParseUint(digits, 16, 64)
			s.Regs.Set(name, value)
		}
		s.Stack, _ = hex.DecodeString(parts[2])
		steps = append(steps, s)
	}
	return p, steps
}

var throughSignal = regexp.MustCompile(`^in_handler handler \S* (system_call )?raises main _start$`)

// has reports whether the frames are the true ones.
func (s *step) has(frames []unwind.Frame, names string) bool {
	if len(s.returns) == 1 && s.returns[0] == "signal" {
		return throughSignal.MatchString(names) && frames[3].Origin == unwind.Interrupted
	}
	return slices.EqualFunc(frames[1:], s.returns, func(caller unwind.Frame, digits string) bool {
		returnTo, _ := strconv.ParseUint(digits, 16, 64)
		return caller.PC < returnTo && returnTo-caller.PC <= 4
	})
}

func TestEveryInstructionOnEveryArchitecture(t *testing.T) {
	paths, _ := filepath.Glob(testenv.Fixture("steps-*.gz"))
	if len(paths) < 11 {
		t.Fatalf("only %d fixtures", len(paths))
	}
	// Without symbols, the instruction set has to be told from the code.
	names := []string{"thumb-stripped", "thumb-clang-stripped", "arm-stripped", "arm-clang-stripped"}
	for _, path := range paths {
		names = append(names, strings.TrimSuffix(strings.TrimPrefix(filepath.Base(path), "steps-"), ".gz"))
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) { checkSteps(t, name) })
	}
}

func checkSteps(t *testing.T, name string) {
	p, steps := readSteps(t, name)
	u := unwind.New()
	wrong := 0
	for _, s := range steps {
		frames, result := u.Unwind(nil, &s.Snapshot)
		var names []string
		for _, frame := range frames {
			names = append(names, p.NameAt(frame.PC))
		}
		if result.Stop != profile.Complete || !s.has(frames, strings.Join(names, " ")) {
			wrong++
			if wrong <= 3 {
				const format = "got %v at %#x (%v), want the return addresses %v"
				t.Errorf(format, names, frames[0].PC, result.Stop, s.returns)
			}
		}
		if n := testing.AllocsPerRun(1, func() { frames, _ = u.Unwind(frames[:0], &s.Snapshot) }); n != 0 {
			t.Fatalf("a warm unwind allocates %v times", n)
		}
	}
	if wrong > 0 || len(steps) < 200 {
		t.Errorf("%d of %d are wrong", wrong, len(steps))
	}
}

func BenchmarkWarmUnwind(b *testing.B) {
	for name := range strings.FieldsSeq("x86-64 x86 arm64 arm64-signed thumb thumb-clang arm arm-clang") {
		b.Run(name, func(b *testing.B) {
			_, steps := readSteps(b, name)
			u := unwind.New()
			total := 0
			var frames []unwind.Frame
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				frames, _ = u.Unwind(frames[:0], &steps[i%len(steps)].Snapshot)
				total += len(frames)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(total), "ns/frame")
		})
	}
}
