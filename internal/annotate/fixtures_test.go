package annotate

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stackloom/stackloom/internal/disasm"
	"github.com/stackloom/stackloom/internal/pathname"
	"github.com/stackloom/stackloom/internal/reopen"
	"github.com/stackloom/stackloom/internal/source"
	"github.com/stackloom/stackloom/internal/testenv"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/symbol"
)

// sampledAt returns a profile of a fixture, with one sample at the first address, two at the second, and so on.
func sampledAt(t *testing.T, fixture string, addresses ...uint64) *profile.Profile {
	t.Helper()
	path := testenv.Fixture(fixture)
	resolver := symbol.NewResolver(t.Context(), symbol.Options{})
	defer resolver.Close()
	p := &profile.Profile{
		Events:  []profile.Event{{Name: "samples"}},
		Modules: []profile.Module{{ModuleInfo: resolver.Register(symbol.Spec{Path: path}).Wait()}},
	}
	binaries := reopen.New(t.Context(), p, reopen.Options{})
	defer binaries.Close()
	binary, err := binaries.Open(0)
	if err != nil {
		t.Fatal(err)
	}
	functions := map[string]profile.FunctionID{}
	for i, address := range addresses {
		chain, start := binary.Lookup(address - binary.Base)
		frame := profile.Frame{Address: address - binary.Base, Start: start}
		for _, f := range chain {
			name := string(f.Name)
			if _, isKnown := functions[name]; !isKnown {
				functions[name] = profile.FunctionID(len(p.Functions))
				p.Functions = append(p.Functions, profile.Function{Name: symbol.Demangle(name), SystemName: name})
			}
			frame.Lines = append(frame.Lines, profile.Line{Function: functions[name], File: f.File, Line: f.Line})
		}
		p.Frames = append(p.Frames, frame)
		p.Samples = append(p.Samples, profile.Sample{Stack: p.Stacks.Push(0, profile.FrameID(i)), Repeats: uint32(i)})
	}
	return p
}

// addressesIn returns the instructions for which llvm-symbolizer has named a function, inlined or not.
func addressesIn(t *testing.T, fixture, function string) (addresses []uint64) {
	t.Helper()
	for answer := range strings.SplitSeq(string(testenv.Read(t, testenv.Fixture(fixture+".answers"))), "\n\n") {
		first, chain, _ := strings.Cut(answer, "\n")
		if address, err := strconv.ParseUint(first, 0, 64); err == nil && strings.Contains(chain, function) {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

// expectSamples checks what sampledAt has made, and that the function has no other instructions but padding.
func expectSamples(t *testing.T, a *Annotation, addresses []uint64) {
	t.Helper()
	seen := 0
	for _, part := range a.Parts {
		for _, instruction := range part.Instructions {
			want := slices.Index(addresses, instruction.Address) + 1
			isPadding := want == 0 && regexp.MustCompile(`nop|xchg|int3`).MatchString(instruction.Text)
			if isPadding {
				continue
			}
			seen++
			if instruction.Cost.Samples != want || instruction.Kind == disasm.Unknown || instruction.Text == "" {
				t.Errorf("got %+v, want %d samples", instruction, want)
			}
		}
	}
	if seen != len(addresses) || seen == 0 {
		t.Errorf("got %d instructions, want %d; %q", seen, len(addresses), a.Notes)
	}
}

func TestFunctionsOfELFAndPE(t *testing.T) {
	const entry = "entry\n"
	fixtures := []string{"shapes-gcc5", "shapes-clang5", "shapes-x86", "win-x64.exe", "win-x86.exe", "win-arm64.exe"}
	for _, fixture := range fixtures {
		t.Run(fixture, func(t *testing.T) {
			addresses := addressesIn(t, fixture, entry)
			a := annotated(t, sampledAt(t, fixture, addresses...), "entry")
			expectSamples(t, a, addresses)
			got := textOf(t, a, TextOptions{All: true})
			if !regexp.MustCompile(`(call|bl) .*<geometry::fold`).MatchString(got) {
				t.Errorf("no named call in:\n%s", got)
			}
			// Clang notes checksums, and GCC does not.
			isVerified := a.Sources[0].File.Status == source.Verified
			if want := fixture == "shapes-clang5" || pathname.IsWindows(fixture); isVerified != want {
				t.Errorf("got %+v", a.Sources[0].File.Status)
			}
		})
	}
}

func TestAFunctionThatIsOnlyInlined(t *testing.T) {
	addresses := addressesIn(t, "shapes-gcc5", "clamped")
	a := annotated(t, sampledAt(t, "shapes-gcc5", addresses...), "clamped")
	expectSamples(t, a, addresses)
	got := textOf(t, a, TextOptions{})
	if !regexp.MustCompile(`(?s)100.00% +▶ +3 +inline int clamped.*Instructions inlined into `).MatchString(got) {
		t.Errorf("got:\n%s", got)
	}
}

func TestAColdPieceWithoutSamplesIsFound(t *testing.T) {
	var start uint64
	for name, s := range testenv.Load(t, testenv.Fixture("shapes-gcc5")).Symbols {
		if strings.Contains(name, "fold") && !strings.Contains(name, "cold") && !strings.Contains(name, "Local") {
			start = s.Value
		}
	}
	a := annotated(t, sampledAt(t, "shapes-gcc5", start), "fold")
	if len(a.Parts) != 2 || !strings.Contains(a.Parts[1].Symbol, ".cold") || !a.Parts[1].Instructions[0].IsTarget {
		t.Errorf("got:\n%s", textOf(t, a, TextOptions{All: true}))
	}
}

func TestArmWithoutDebugInformation(t *testing.T) {
	for _, fixture := range []string{"steps-arm64", "steps-arm", "steps-thumb"} {
		t.Run(fixture, func(t *testing.T) {
			const thumbBit = 1
			program := testenv.Load(t, testenv.Fixture(fixture))
			start := program.At("tail_calls") &^ thumbBit
			a := annotated(t, sampledAt(t, fixture, start), "tail_calls")
			instructions := a.Parts[0].Instructions
			last := instructions[len(instructions)-1]
			end := start + program.Symbols["tail_calls"].Size
			if instructions[0].Cost.Samples != 1 || last.Address+uint64(last.Size) != end {
				t.Errorf("got %+v", instructions)
			}
			got := textOf(t, a, TextOptions{})
			call := fmt.Sprintf(`bl +%x <leaf_with_frame>`, program.At("leaf_with_frame")&^thumbBit)
			if !regexp.MustCompile(`(?s)build it with -g.*` + call).MatchString(got) {
				t.Errorf("got:\n%s", got)
			}
		})
	}
}

func TestASourceWithAnotherChecksumIsNotShown(t *testing.T) {
	edited := append([]byte("// one more line\n"), testenv.Read(t, testenv.Path("testdata", "src", "shapes.cc"))...)
	folder := filepath.Dir(testenv.Write(t, filepath.Join(t.TempDir(), "shapes.cc"), edited))
	for _, fixture := range []string{"shapes-clang5", "win-x64.exe"} {
		p := sampledAt(t, fixture, addressesIn(t, fixture, "entry\n")[0])
		binaries := reopen.New(t.Context(), p, reopen.Options{})
		finder := source.NewFinder(p, binaries, source.Options{Maps: []source.Map{{From: "/src", To: folder}}})
		file := finder.At(0, p.Frames[0].Address, p.Frames[0].Lines[0].File)
		if file.Status != source.Differs || file.Lines != nil || !strings.Contains(file.Caveat(), "--source-map") {
			t.Errorf("%s: got %+v", fixture, file)
		}
		binaries.Close()
	}
}
