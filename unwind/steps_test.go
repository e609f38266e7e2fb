package unwind_test

import (
	"bytes"
	"compress/gzip"
	"encoding/hex"
	"io"
	"path/filepath"
	"regexp"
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
	space := unwind.AddressSpace{}.With(unwind.Mapping{Start: p.Start, End: p.Start + p.Size, Offset: p.Offset, Module: unwind.NewModule(unwind.ELF(p.Data))})
	arch := cpu.ARM
	if known, ok := map[string]cpu.Arch{"x86-64": cpu.AMD64, "x86": cpu.X86, "arm64": cpu.ARM64, "arm64-signed": cpu.ARM64}[name]; ok {
		arch = known
	}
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

func TestEveryInstructionOnEveryArchitecture(t *testing.T) {
	paths, _ := filepath.Glob(testenv.Fixture("steps-*.gz"))
	if len(paths) < 11 {
		t.Fatalf("only %d fixtures", len(paths))
	}
	throughSignal := regexp.MustCompile(`^in_handler handler \S* (system_call )?raises main _start$`)
	// Without symbols, the instruction set has to be told from the code.
	for _, path := range append(paths, "thumb-stripped", "thumb-clang-stripped", "arm-stripped", "arm-clang-stripped") {
		name := strings.TrimSuffix(strings.TrimPrefix(filepath.Base(path), "steps-"), ".gz")
		p, steps := readSteps(t, name)
		u, wrong := unwind.New(), 0
		for _, s := range steps {
			frames, result := u.Unwind(nil, &s.Snapshot)
			right := result.Stop == profile.Complete
			var names []string
			for _, frame := range frames {
				names = append(names, p.NameAt(frame.PC))
			}
			if len(s.returns) == 1 && s.returns[0] == "signal" {
				right = right && throughSignal.MatchString(strings.Join(names, " ")) && frames[3].Origin == unwind.Interrupted
			} else if right = right && len(frames) == len(s.returns)+1; right {
				for i, digits := range s.returns {
					address, _ := strconv.ParseUint(digits, 16, 64)
					right = right && address-frames[i+1].PC-1 < 4
				}
			}
			if !right {
				if wrong++; wrong <= 3 {
					t.Errorf("%s: got %v at %#x (%v), want the return addresses %v", name, names, frames[0].PC, result.Stop, s.returns)
				}
			}
			if n := testing.AllocsPerRun(1, func() { frames, _ = u.Unwind(frames[:0], &s.Snapshot) }); n != 0 {
				t.Fatalf("%s: a warm unwind allocates %v times", name, n)
			}
		}
		if wrong > 0 || len(steps) < 200 {
			t.Errorf("%s: %d of %d are wrong", name, wrong, len(steps))
		}
	}
}

func BenchmarkWarmUnwind(b *testing.B) {
	for _, name := range []string{"x86-64", "x86", "arm64", "arm64-signed", "thumb", "thumb-clang", "arm", "arm-clang"} {
		b.Run(name, func(b *testing.B) {
			_, steps := readSteps(b, name)
			u, total := unwind.New(), 0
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
