// Package unwind turns a thread's registers and a copy of its stack into frames.
//
// A site is a place in a module's file, and a step leads from a frame to its caller. Each site's unwind
// information is reduced to a small rule, so a warm step is one table look-up and two loads. Those simple steps
// track only the stack pointer (sp), the frame pointer (fp) and the program counter (pc); the other registers
// are loaded from where they were saved only if a later frame turns out to need them.
//
// Types that say nothing else are plain values: they need no closing, and
// goroutines may share one as long as none changes it.
package unwind

import (
	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/profile"
)

// MaxDepth is the most frames that a stack is given.
const MaxDepth = 512

// A Snapshot is a thread at one moment.
type Snapshot struct {
	Regs  cpu.Regs
	Stack []byte // a copy of memory from the stack pointer upwards
	Space AddressSpace

	// The rest is optional.
	Memory []Region // further memory, such as the stack that a signal interrupted
	// PointerAuthMask has the bits of an arm64 return address that hold its signature. Without it they are inferred.
	PointerAuthMask uint64
	// Bytecode asks for a frame, after each of Android's interpreter, at the instruction being interpreted.
	Bytecode bool
}

// A Region is a copy of memory.
type Region struct {
	Start uint64
	Data  []byte
}

// A Frame is one machine frame.
type Frame struct {
	// PC is the value of a [cpu.InstructionAddress]: in a caller, the return address moved back into the call.
	// On Arm it keeps the Thumb bit, the lowest, which tells the two instruction sets apart.
	PC     uint64
	SP     uint64
	Site   SiteID
	Origin Origin // of PC
}

// Instruction returns PC with its type.
func (f Frame) Instruction() cpu.InstructionAddress { return cpu.InstructionAddress(f.PC) }

// A Result says how an unwind ended.
type Result struct {
	Stop profile.Stop
	// Address is what could not be read, for StackTruncated, StackBelowSP and
	// MemoryUnreadable, or the pc that lay in no code, for MapMissing.
	Address uint64
}

// An Unwinder caches what it learns of each site. It belongs to one goroutine, and needs no closing.
type Unwinder struct {
	table  siteTable
	recent recentCode
	thread thread

	// Few sites ever need these.
	stopsAtZero map[SiteID]profile.Stop
	otherPlans  map[SiteID]*plan
}

func newUnwinder(shared *sharedSites) *Unwinder {
	return &Unwinder{
		table:       newSiteTable(shared),
		stopsAtZero: map[SiteID]profile.Stop{},
		otherPlans:  map[SiteID]*plan{},
	}
}

// New returns an Unwinder.
func New() *Unwinder { return newUnwinder(&sharedSites{}) }

// Fork returns an Unwinder for another goroutine. The two share what they learn, and number sites alike.
func (u *Unwinder) Fork() *Unwinder { return newUnwinder(u.table.shared) }

// Sites returns every site that frames so far refer to. Later calls only append to it.
func (u *Unwinder) Sites() []Site { return u.table.refresh() }

// Unwind appends the frames of s to dst, innermost first, and says why it stopped.
// The first is always the sampled one, unless the result is NoRegisters or
// Unsupported for want of registers. It does not allocate once its sites are known.
func (u *Unwinder) Unwind(dst []Frame, s *Snapshot) ([]Frame, Result) {
	t := &u.thread
	if stop := t.start(s, len(dst)); stop != proceed {
		return dst, Result{Stop: stop}
	}
	u.recent.use(s.Space)
	frames, result := u.walk(dst, len(dst)+MaxDepth)
	if blamesDescription(result.Stop) {
		frames, result = u.retry(frames, len(dst), s, result)
	}
	// A cut stack would be joined, and then pass for whole.
	if t.maySkipCaller && (result.Stop == profile.Complete || result.Stop == profile.StackTruncated) {
		result = Result{Stop: profile.UncertainCaller}
	}
	return frames, result
}
