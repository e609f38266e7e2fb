package unwind_test

import (
	"bytes"
	"debug/elf"
	"slices"
	"testing"

	"github.com/stackloom/stackloom/internal/testenv"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/unwind"
)

func TestTheEntryPointOfALibraryIsNoRoot(t *testing.T) {
	p := testenv.Load(t, testenv.Fixture("library"))
	entry := p.At("nominal_entry")
	root := p.At("root_return")
	file, err := elf.NewFile(bytes.NewReader(p.Data))
	if err != nil {
		t.Fatal(err)
	}
	if file.Entry != entry {
		t.Fatalf("the fixture's entry point is %#x, want %#x", file.Entry, entry)
	}
	for name, d := range map[string]doubt{
		"its caller is found": {pc: entry, words: stack{8: root}, returns: []uint64{root}},
		"its caller is lost":  {pc: entry, stop: profile.NoUnwindInfo},
	} {
		t.Run(name, func(t *testing.T) { d.check(t, p) })
	}
	module := unwind.NewModule(unwind.ELF(p.Data))
	if module.Linkage(offsetOf(p, entry)) == unwind.LinkageRoot {
		t.Error("a recorded chain that ends there counts as complete")
	}
}

// splitFiles is a binary and its separate debug files.
type splitFiles struct {
	files
	debug [][]byte
}

func (f splitFiles) DebugFiles() [][]byte { return f.debug }

func TestNonsenseIsTriedAgainByTheSeparateDebugFile(t *testing.T) {
	p := testenv.Load(t, testenv.Fixture("library"))
	debug := [][]byte{testenv.Read(t, testenv.Fixture("library.debug"))}
	pc := p.At("misdescribed")
	root := p.At("root_return")
	const rightSlot, wrongSlot = 8, 40 // of the return address, by the debug file and by the binary
	alone := []uint64{pc}
	whole := []uint64{pc, root - 1}
	for name, c := range map[string]struct {
		debug [][]byte
		words stack
		want  []uint64
		stop  profile.Stop
	}{
		"the binary reads zero":    {debug, stack{rightSlot: root}, whole, profile.Complete},
		"the binary reads data":    {debug, stack{rightSlot: root, wrongSlot: 0x7777}, whole, profile.Complete},
		"there is no debug file":   {nil, stack{rightSlot: root}, alone, profile.FalseRoot},
		"both files read nonsense": {debug, stack{rightSlot: 0x7777}, alone, profile.FalseRoot},
	} {
		t.Run(name, func(t *testing.T) {
			s := snapshot(p, pc, 0, 0x200, c.words)
			s.Space = s.Space.With(codeOf(p, splitFiles{files{image: p.Data}, c.debug}))
			frames, result := unwind.New().Unwind(nil, s)
			got := pcsOf(frames)
			if !slices.Equal(got, c.want) || result.Stop != c.stop {
				t.Errorf("got %#x, %v; want %#x, %v", got, result.Stop, c.want, c.stop)
			}
		})
	}
}
