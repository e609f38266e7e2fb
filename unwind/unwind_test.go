package unwind_test

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/testenv"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/unwind"
)

type files struct {
	image     []byte
	generated bool
}

func (f files) Image() ([]byte, uint64) { return f.image, 0 }
func (f files) DebugFiles() [][]byte    { return nil }
func (f files) Generated() bool         { return f.generated }

const (
	sp          = 0x7ff000
	jitCode     = 0x900000
	missingCode = 0xa00000
	junkCode    = 0xb00000
)

// A stack is words by their offset from sp.
type stack map[int]uint64

// snapshot puts testdata/src/frames.S and three other modules into a process.
func snapshot(p *testenv.Program, pc, rbp uint64, size int, words stack) *unwind.Snapshot {
	s := &unwind.Snapshot{Regs: cpu.Regs{Arch: cpu.AMD64}, Stack: make([]byte, size)}
	s.Regs.Set("rip", pc)
	s.Regs.Set("rsp", sp)
	s.Regs.Set("rbp", rbp)
	s.Regs.Set("rbx", 0)
	for at, word := range words {
		binary.LittleEndian.PutUint64(s.Stack[at:], word)
	}
	s.Space = s.Space.With(codeOf(p, files{image: p.Data}))
	others := map[uint64]files{jitCode: {generated: true}, missingCode: {}, junkCode: {image: []byte("junk")}}
	for start, f := range others {
		s.Space = s.Space.With(unwind.Mapping{Start: start, End: start + 0x1000, Module: unwind.NewModule(f)})
	}
	return s
}

// codeOf returns the executable mapping of a program, backed by the given files.
func codeOf(p *testenv.Program, f unwind.Files) unwind.Mapping {
	return unwind.Mapping{
		Start: p.Start, End: p.Start + p.Size, Offset: cpu.FileOffset(p.Offset), Module: unwind.NewModule(f),
	}
}

func offsetOf(p *testenv.Program, address uint64) cpu.FileOffset {
	return cpu.FileOffset(address - p.Start + p.Offset)
}

func pcsOf(frames []unwind.Frame) (pcs []uint64) {
	for _, frame := range frames {
		pcs = append(pcs, frame.PC)
	}
	return pcs
}

// A thread is registers and a stack, and the frames that it has by construction.
type thread struct {
	pc, rbp uint64
	words   stack
	want    []uint64
	result  unwind.Result
}

func checkThreads(t *testing.T, p *testenv.Program, threads map[string]thread) {
	for name, c := range threads {
		s := snapshot(p, c.pc, c.rbp, 0x2000, c.words)
		u := unwind.New()
		frames, result := u.Unwind(nil, s)
		if got := pcsOf(frames); !slices.Equal(got, c.want) || result != c.result {
			t.Errorf("%s: got %#x, %v; want %#x, %v", name, got, result, c.want, c.result)
		}
		if n := testing.AllocsPerRun(10, func() { frames, _ = u.Unwind(frames[:0], s) }); n != 0 {
			t.Errorf("%s: a warm unwind allocates %v times", name, n)
		}
	}
}

// Where the kernel's frame for a signal has two registers, above the handler's return address.
const signalSP, signalPC = 8 + 160, 8 + 168

func TestDescribedCode(t *testing.T) {
	p := testenv.Load(t, testenv.Fixture("frames"))
	at := p.At
	leaf := at("leaf")
	root := at("root_return")
	realigned := at("realigned_return")
	checkThreads(t, p, map[string]thread{
		"a register that a callee saved": {
			pc:    leaf,
			words: stack{0: at("saves_rbx_return"), 8: sp + 0x80, 16: at("by_rbx_return"), 0x88: root},
			want:  []uint64{leaf, at("saves_rbx_return") - 1, at("by_rbx_return") - 1, root - 1},
		},
		"a popped register": {
			pc: at("saves_rbx_popped"), words: stack{0: root},
			want: []uint64{at("saves_rbx_popped"), root - 1},
		},
		"a realigned frame": {
			pc: leaf, rbp: sp + 0x40,
			words: stack{0: realigned, 0x38: sp + 0x100, 0x40: sp + 0x200, 0xf8: at("by_rbp_return"), 0x208: root},
			want:  []uint64{leaf, realigned - 1, at("by_rbp_return") - 1, root - 1},
		},
		"a register that the outer of two realigned frames saved": {
			pc: leaf, rbp: sp + 0x40,
			words: stack{
				0: realigned, 0x30: 1, 0x38: sp + 0x100, 0x40: sp + 0x140,
				0xf8: realigned, 0x130: sp + 0x300, 0x138: sp + 0x200,
				0x1f8: at("by_rbx_return"), 0x308: root,
			},
			want: []uint64{leaf, realigned - 1, realigned - 1, at("by_rbx_return") - 1, root - 1},
		},
		"a signal on a first byte": {
			pc:    leaf,
			words: stack{0: at("sigreturn"), signalSP: sp + 0x400, signalPC: at("saves_rbx"), 0x400: root},
			want:  []uint64{leaf, at("sigreturn"), at("saves_rbx"), root - 1},
		},
		"a signal stack": {
			pc: leaf, words: stack{0: at("sigreturn"), signalSP: 0x5000, signalPC: leaf},
			want:   []uint64{leaf, at("sigreturn"), leaf},
			result: unwind.Result{Stop: profile.MemoryUnreadable, Address: 0x5000},
		},
	})
}

func TestUndescribedCode(t *testing.T) {
	p := testenv.Load(t, testenv.Fixture("frames"))
	at := p.At
	leaf := at("leaf")
	root := at("root_return")
	frameless := at("bare_frameless_body")
	undescribed := unwind.Result{Stop: profile.NoUnwindInfo}
	checkThreads(t, p, map[string]thread{
		"a frame pointer": {
			pc: leaf, rbp: sp + 24, words: stack{0: at("bare_return"), 32: root},
			want: []uint64{leaf, at("bare_return") - 1, root - 1},
		},
		"a prologue": {pc: at("bare_pushed"), words: stack{8: root}, want: []uint64{at("bare_pushed"), root - 1}},
		"an entry": {
			pc: at("bare_with_frame"), rbp: sp + 16, words: stack{0: root, 24: at("bare_return")},
			want: []uint64{at("bare_with_frame"), root - 1},
		},
		"a frameless leaf": {
			pc: frameless, rbp: sp + 16, words: stack{0: root, 24: at("bare_return")},
			want: []uint64{frameless, root - 1},
		},
		"a stale frame pointer is not followed": {
			pc: leaf, rbp: sp + 24, words: stack{0: at("bare_frameless_return"), 32: root},
			want: []uint64{leaf, at("bare_frameless_return") - 1}, result: undescribed,
		},
		"a guess that leads nowhere": {
			pc: frameless, words: stack{0: at("saves_rbx_return"), 16: 0xdead0000},
			want: []uint64{frameless}, result: undescribed,
		},
		"a guess that follows no call": {
			pc: frameless, words: stack{0: at("bare_body")},
			want: []uint64{frameless}, result: undescribed,
		},
		"generated code": {
			pc: jitCode + 5, rbp: sp + 8,
			words: stack{8: sp + 32, 16: jitCode + 0x21, 40: at("saves_rbx_return"), 56: root},
			want:  []uint64{jitCode + 5, jitCode + 0x20, at("saves_rbx_return") - 1, root - 1},
		},
	})
}

func TestBadAddressesAndFiles(t *testing.T) {
	p := testenv.Load(t, testenv.Fixture("frames"))
	leaf := p.At("leaf")
	root := p.At("root_return")
	stuck := p.At("stuck")
	unmapped := unwind.Result{Stop: profile.MapMissing, Address: 0x1234}
	checkThreads(t, p, map[string]thread{
		"a call through null": {words: stack{0: root}, want: []uint64{0, root - 1}},
		"an unmapped pc":      {pc: 0x1234, want: []uint64{0x1234}, result: unmapped},
		"an unmapped caller":  {pc: leaf, words: stack{0: 0x1234}, want: []uint64{leaf}, result: unmapped},
		"a zero caller":       {pc: leaf, want: []uint64{leaf}, result: unwind.Result{Stop: profile.FalseRoot}},
		"a missing file": {
			pc: missingCode, rbp: sp, words: stack{0: root, 8: root},
			want: []uint64{missingCode}, result: unwind.Result{Stop: profile.NoUnwindInfo},
		},
		"a damaged file": {pc: junkCode, want: []uint64{junkCode}, result: unwind.Result{Stop: profile.BadELF}},
		"no progress":    {pc: stuck, want: []uint64{stuck}, result: unwind.Result{Stop: profile.RepeatedFrame}},
	})
}

func TestFramesSayWhereTheirPCsComeFrom(t *testing.T) {
	p := testenv.Load(t, testenv.Fixture("frames"))
	words := stack{0: p.At("sigreturn"), signalSP: sp + 0x400, signalPC: p.At("leaf"), 0x400: p.At("root_return")}
	frames, _ := unwind.New().Unwind(nil, snapshot(p, p.At("leaf"), 0, 0x2000, words))
	var got []unwind.Origin
	for _, frame := range frames {
		got = append(got, frame.Origin)
	}
	want := []unwind.Origin{unwind.Sampled, unwind.Planted, unwind.Interrupted, unwind.Caller}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestFailedReadsAreClassified(t *testing.T) {
	p := testenv.Load(t, testenv.Fixture("frames"))
	for address, want := range map[uint64]profile.Stop{
		0x800ff8: profile.FalseRoot, 0x800ffc: profile.StackTruncated, 0x801000: profile.StackTruncated,
		0x7df000: profile.StackBelowSP, 0x7deff8: profile.MemoryUnreadable, sp + 8<<20: profile.MemoryUnreadable,
	} {
		_, got := unwind.New().Unwind(nil, snapshot(p, p.At("by_rbp"), address-8, 0x2000, nil))
		if got.Stop != want || want != profile.FalseRoot && got.Address != address {
			t.Errorf("reading %#x: got %v, want %v", address, got, want)
		}
	}
	s := snapshot(p, p.At("by_rbp"), 0x805000, 0x2000, nil)
	s.Space = s.Space.With(unwind.Mapping{Start: 0x7f0000, End: 0x805000})
	if _, got := unwind.New().Unwind(nil, s); got.Stop != profile.MemoryUnreadable {
		t.Errorf("beyond the stack's mapping: got %v", got)
	}
}

func TestFrameLimitAndMissingRegisters(t *testing.T) {
	p := testenv.Load(t, testenv.Fixture("frames"))
	words := stack{}
	for at := 0; at < 0x2000; at += 8 {
		words[at] = p.At("leaf") + 1
	}
	s := snapshot(p, p.At("leaf"), 0, 0x2000, words)
	if frames, result := unwind.New().Unwind(nil, s); len(frames) != 512 || result.Stop != profile.MaxFrames {
		t.Errorf("got %d frames, %v", len(frames), result)
	}
	stops := map[cpu.Arch]profile.Stop{cpu.AMD64: profile.NoRegisters, cpu.Unknown: profile.Unsupported}
	for arch, want := range stops {
		if _, result := unwind.New().Unwind(nil, &unwind.Snapshot{Regs: cpu.Regs{Arch: arch}}); result.Stop != want {
			t.Errorf("%v: got %v, want %v", arch, result, want)
		}
	}
}

func TestAMappingReplacesWhatItOverlaps(t *testing.T) {
	a, b := unwind.NewModule(files{}), unwind.NewModule(files{})
	before := unwind.AddressSpace{}.With(unwind.Mapping{Start: 0x1000, End: 0x5000, Module: a})
	after := before.With(unwind.Mapping{Start: 0x2000, End: 0x3000, Module: b})
	for _, want := range []unwind.Mapping{
		{Start: 0x1000, End: 0x2000, Module: a},
		{Start: 0x2000, End: 0x3000, Module: b},
		{Start: 0x3000, End: 0x5000, Offset: 0x2000, Module: a},
	} {
		if got, _ := after.Find(want.End - 1); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	if got, _ := before.Find(0x2000); got.Module != a {
		t.Error("the older address space changed")
	}
}

func FuzzUnwind(f *testing.F) {
	p := testenv.Load(f, testenv.Fixture("frames"))
	f.Add(p.Data, binary.LittleEndian.AppendUint64(nil, p.At("realigned_return")), p.At("leaf"), uint64(sp))
	f.Fuzz(func(t *testing.T, image, stack []byte, pc, rbp uint64) {
		program := *p
		program.Data = image
		s := snapshot(&program, pc, rbp, 0, nil)
		s.Stack = stack
		frames, _ := unwind.New().Unwind(nil, s)
		if frames[0].PC != pc || frames[0].SP != sp || len(frames) > unwind.MaxDepth {
			t.Errorf("%d frames, the first %+v", len(frames), frames[0])
		}
	})
}

func TestStatsFlagStacksThatEndNearGeneratedCode(t *testing.T) {
	p := testenv.Load(t, testenv.Fixture("frames"))
	for index, want := range map[int]bool{2: false, 3: true} {
		words := stack{}
		for frame := 1; frame < 5; frame++ { // each frame but the first is two words, of either kind
			words[16*frame-16] = p.At("saves_rbx_return")
			if frame == index {
				words[16*frame-16] = jitCode + 1
			}
		}
		words[48] = p.At("root_return")
		s := snapshot(p, p.At("leaf"), sp+uint64(16*index-8), 0x100, words)
		frames, stats := unwind.New().UnwindWithStats(nil, s)
		if len(frames) != 5 || stats.MayLackJIT != want || stats.StackStart != sp || stats.StackEnd != sp+0x100 {
			t.Errorf("generated code in frame %d of %d: %+v", index, len(frames), stats)
		}
	}
	s := snapshot(p, p.At("leaf"), 0, 8, stack{0: 0x1234})
	if _, stats := unwind.New().UnwindWithStats(nil, s); !stats.MayLackJIT {
		t.Error("not flagged at an unmapped caller")
	}
	code, _ := s.Space.Find(p.Start)
	s.Space = unwind.AddressSpace{}.With(code)
	if _, stats := unwind.New().UnwindWithStats(nil, s); stats.MayLackJIT {
		t.Error("flagged in a process without generated code")
	}
}

func TestLinkage(t *testing.T) {
	p := testenv.Load(t, testenv.Fixture("frames"))
	module := unwind.NewModule(files{image: p.Data})
	for name, want := range map[string]unwind.Linkage{
		"root": unwind.LinkageRoot, "_start": unwind.LinkageRoot,
		"by_rbp": unwind.LinkageKept, "realigned": unwind.LinkageKept,
		"leaf": unwind.LinkageOmitted, "by_rbx_return": unwind.LinkageOmitted, "bare_body": unwind.LinkageUnknown,
	} {
		if got := module.Linkage(offsetOf(p, p.At(name))); got != want {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}
