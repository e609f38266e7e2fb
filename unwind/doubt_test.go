package unwind_test

import (
	"debug/elf"
	"debug/gosym"
	"os"
	"slices"
	"testing"

	"github.com/stackloom/stackloom/internal/testenv"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/unwind"
)

// A doubt is a thread in testdata/src/doubtful.S or in generated code, and the stack that it has by construction.
type doubt struct {
	pc, rbp, rax uint64
	rbx, r13     uint64
	runtime      unwind.Runtime
	aligned      bool // the stack pointer is a multiple of 16, which it is not just after a call that keeps to the ABI
	words        stack
	returns      []uint64
	stop         profile.Stop
}

func (d doubt) check(t *testing.T, p *testenv.Program) {
	s := snapshot(p, d.pc, d.rbp, 0x200, d.words)
	s.Regs.Set("rax", d.rax)
	s.Regs.Set("rbx", d.rbx)
	s.Regs.Set("r13", d.r13)
	if !d.aligned {
		s.Regs.Set("rsp", sp+8)
		s.Stack = s.Stack[8:]
	}
	library := unwind.Mapping{Start: 0x1000, End: 0x2000, Module: unwind.NewModule(files{}), Runtime: d.runtime}
	s.Space = s.Space.With(library)
	u := unwind.New()
	frames, result := u.Unwind(nil, s)
	var returns []uint64
	for _, frame := range frames[1:] {
		returns = append(returns, frame.PC+1)
	}
	if !slices.Equal(returns, d.returns) || result.Stop != d.stop {
		t.Errorf("got %#x, %v; want %#x, %v", returns, result.Stop, d.returns, d.stop)
	}
	if n := testing.AllocsPerRun(10, func() { frames, _ = u.Unwind(frames[:0], s) }); n != 0 {
		t.Errorf("a warm unwind allocates %v times", n)
	}
}

func TestOnlyTheStartOfAThreadIsARoot(t *testing.T) {
	p := testenv.Load(t, testenv.Fixture("doubtful"))
	thread := p.At("start_thread_return")
	afterStart := p.At("_start") + p.Symbols["_start"].Size
	for name, d := range map[string]doubt{
		"zero in an ordinary function": {pc: p.At("omits_frame"), stop: profile.FalseRoot},
		"zero where a thread starts":   {pc: p.At("omits_frame"), words: stack{8: thread}, returns: []uint64{thread}},
		"the code that follows _start": {pc: afterStart, stop: profile.NoUnwindInfo},
	} {
		t.Run(name, func(t *testing.T) { d.check(t, p) })
	}
}

func TestNonsenseIsTriedAnotherWay(t *testing.T) {
	p := testenv.Load(t, testenv.Fixture("doubtful"))
	root := p.At("start_return")
	stale := p.At("stale_return")
	interpreter := p.At("interpreter_return")
	for name, d := range map[string]doubt{
		"a stale table reads zero": {pc: p.At("stale"), words: stack{16: root}, returns: []uint64{root}},
		"a stale table reads data": {pc: p.At("stale"), words: stack{16: root, 48: 0x7777}, returns: []uint64{root}},
		"it does so in two callers": {
			pc: p.At("omits_frame"), words: stack{8: stale, 24: stale, 40: root}, returns: []uint64{stale, stale, root},
		},
		"both tables read nonsense": {
			pc: p.At("stale"), words: stack{16: p.At("helper_body")}, stop: profile.FalseRoot,
		},
		"a helper under its caller's description": {
			pc: p.At("helper_body"), words: stack{8: interpreter, 40: root}, returns: []uint64{interpreter, root},
		},
		"a return address of some other call": {
			pc: p.At("helper_body"), words: stack{8: p.At("start_indirect_return")}, stop: profile.FalseRoot,
		},
	} {
		t.Run(name, func(t *testing.T) { d.check(t, p) })
	}
}

// A place in a generated function, the return address into its generated caller, and the frame of one of the two.
const (
	body   = jitCode + 0x100
	caller = jitCode + 0x801
	frame  = sp + 0x40
)

func TestGeneratedCodeGetsItsCallerOrIsMarked(t *testing.T) {
	p := testenv.Load(t, testenv.Fixture("doubtful"))
	direct := p.At("start_return")
	root := p.At("start_indirect_return")
	keeps := p.At("keeps_frame_return")
	omits := p.At("omits_frame_return")
	// The word at the stack pointer is the caller if the frame is the caller's, and is left over otherwise.
	either := stack{8: caller, 0x48: root}
	withCaller := []uint64{caller, root}
	without := []uint64{root}
	for name, d := range map[string]doubt{
		"a frame and no other return address": {pc: body, rbp: frame, words: stack{0x48: root}, returns: without},
		"the frame is that of a compiled caller": {
			pc: body, rbp: frame, words: stack{8: keeps, 0x48: direct}, returns: []uint64{keeps, direct},
		},
		"the same, with registers pushed": {
			pc: body, rbp: frame, words: stack{24: keeps, 0x48: direct}, returns: []uint64{direct},
			stop: profile.UncertainCaller,
		},
		"the same, over a word that another function left": {
			pc: body, rbp: frame, words: stack{8: p.At("sibling_return"), 0x48: direct}, returns: []uint64{direct},
			stop: profile.UncertainCaller,
		},
		"past the shortest prologue": {
			pc: body + 8, rax: body, rbp: frame, words: either, returns: without, stop: profile.UncertainCaller,
		},
		"the frame pointer is any number": {
			pc: body, rbp: sp + 0x1000, words: stack{8: omits, 16: root}, returns: []uint64{omits, root},
		},
		"just entered through a register": {pc: body + 4, rax: body, rbp: frame, words: either, returns: withCaller},
		"just entered, and rbp pushed": {
			pc: body + 4, rax: body, rbp: frame, words: stack{8: frame, 16: caller, 0x48: root}, returns: withCaller,
		},
		"no evidence either way": {
			pc: body, rbp: frame, words: either, returns: without, stop: profile.UncertainCaller,
		},
		"a word left over in V8": {runtime: unwind.V8, pc: body, rbp: frame, words: either, returns: without},
		"V8 has just returned through a register": {
			runtime: unwind.V8, pc: body + 16, rax: body + 16, rbp: frame, words: either, returns: without,
		},
		"a prologue in HotSpot": {runtime: unwind.HotSpot, pc: body, rbp: frame, words: either, returns: withCaller},
	} {
		t.Run(name, func(t *testing.T) { d.check(t, p) })
	}
}

func TestAnAlignedStackPointerInGeneratedCode(t *testing.T) {
	p := testenv.Load(t, testenv.Fixture("doubtful"))
	root := p.At("start_indirect_return")
	atTop := stack{0: caller, 0x48: root}
	halfMade := stack{16: frame, 24: caller, 0x48: root}
	without := []uint64{root}
	for name, d := range map[string]doubt{
		"an aligned frame in HotSpot": {
			runtime: unwind.HotSpot, aligned: true, pc: body, rbp: frame, words: atTop, returns: without,
		},
		"the same, called by the interpreter": {
			runtime: unwind.HotSpot, aligned: true, pc: body, rbp: frame, r13: frame + 24, words: atTop,
			returns: without,
		},
		"entering an interpreted method": {
			runtime: unwind.HotSpot, aligned: true, pc: body, rbp: frame, r13: sp + 8, words: atTop,
			returns: without, stop: profile.UncertainCaller,
		},
		"leaving an interpreted method": {
			runtime: unwind.HotSpot, aligned: true, pc: body, rbp: frame, rbx: sp + 24, words: atTop,
			returns: without, stop: profile.UncertainCaller,
		},
		"HotSpot may have just pushed rbp": {
			runtime: unwind.HotSpot, aligned: true, pc: body, rbp: frame, words: stack{0: frame, 8: caller, 0x48: root},
			returns: without, stop: profile.UncertainCaller,
		},
		"a leaf in HotSpot has made room for its frame": {
			runtime: unwind.HotSpot, aligned: true, pc: body + 7, rbp: frame, words: halfMade, returns: without,
			stop: profile.UncertainCaller,
		},
		"it has saved rbp too": {
			runtime: unwind.HotSpot, aligned: true, pc: body + 12, rbp: frame, words: halfMade, returns: without,
			stop: profile.UncertainCaller,
		},
		"the same words where no prologue can be": {
			runtime: unwind.HotSpot, aligned: true, pc: body + 24, rbp: frame, words: halfMade, returns: without,
		},
		"the same pc over a return address alone": {
			runtime: unwind.HotSpot, aligned: true, pc: body + 7, rbp: frame, words: stack{24: caller, 0x48: root},
			returns: without,
		},
		"an aligned frame in an unknown runtime": {
			aligned: true, pc: body, rbp: frame, words: atTop, returns: without, stop: profile.UncertainCaller,
		},
	} {
		t.Run(name, func(t *testing.T) { d.check(t, p) })
	}
}

func TestTheSignalHandlerOfGoIsNoRoot(t *testing.T) {
	path, _ := os.Executable()
	file, err := elf.Open(path)
	if err != nil {
		t.Skip("this test's own program is no ELF file")
	}
	defer file.Close()
	data, _ := file.Section(".gopclntab").Data()
	table, err := gosym.NewTable(nil, gosym.NewLineTable(data, file.Section(".text").Addr))
	if err != nil {
		t.Fatal(err)
	}
	p := testenv.Load(t, path)
	module := unwind.NewModule(unwind.ELF(p.Data))
	for name, want := range map[string]unwind.Linkage{
		"runtime.goexit": unwind.LinkageRoot, "runtime.sigtramp": unwind.LinkageSwitch,
	} {
		if got := module.Linkage(offsetOf(p, table.LookupFunc(name).Entry)); got != want {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}
