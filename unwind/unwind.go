// Package unwind turns a thread's registers and a copy of its stack into frames.
//
// Unwind information is reduced to a small rule for each (module, offset), so a
// warm step is one table look-up and two loads. Those steps track only the stack
// pointer, the frame pointer and the return address; they note where the other
// registers were saved, and load them only if a later frame turns out to need them.
//
// Types that say nothing else are plain values: they need no closing, and
// goroutines may share one as long as none changes it.
package unwind

import (
	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/format/cfi"
	"github.com/stackloom/stackloom/profile"
)

// MaxDepth is the most frames that a stack is given.
const MaxDepth = 512

// proceed is what a step returns in place of a reason to stop.
const proceed profile.Stop = 0xff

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
	// In a caller, PC is the return address moved back into the call instruction.
	// On Arm it keeps the Thumb bit.
	PC, SP      uint64
	Site        SiteID
	Interrupted bool // by a signal, so that PC is exact, as it is in the innermost frame and in a signal's trampoline
}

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
	return &Unwinder{table: newSiteTable(shared), stopsAtZero: map[SiteID]profile.Stop{}, otherPlans: map[SiteID]*plan{}}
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

// walk appends frames from where the thread is, until the stack ends or dst has limit of them.
func (u *Unwinder) walk(dst []Frame, limit int) ([]Frame, Result) {
	t := &u.thread
	guessed := -2 // index of a frame that only a guess led to
	for {
		var site *siteEntry
		var stop profile.Stop
		dst, site, stop = u.stepQuickly(dst, limit)
		switch {
		case stop != proceed:
		case site != nil:
			wasGuess := false
			if site.kind == ruleGeneral {
				dst, stop = u.stepByPlan(dst, u.table.plan(site.id, t.arch), limit)
			} else if site.kind == ruleRealigned {
				stop = t.stepRealigned(site.rule)
			} else if stop, wasGuess = u.stepUndescribed(dst, site.rule); wasGuess {
				guessed = len(dst)
			}
		case t.pc == 0 && !t.exact:
			stop = u.stopAtZero(dst[len(dst)-1])
		case t.exact: // a call through a bad pointer leaves the return address in place
			dst = append(dst, Frame{t.pc, t.sp, u.table.intern(nil, t.pc), t.interrupted})
			if u.guess(dst) {
				continue
			}
			fallthrough
		default:
			stop, t.failedAt = profile.MapMissing, t.pc
		}
		switch {
		case stop == proceed:
		case guessed == len(dst)-1 && stop != profile.Complete:
			return dst[:guessed], Result{Stop: profile.NoUnwindInfo}
		default:
			return dst, Result{stop, t.failedAt}
		}
	}
}

// atLimit stands for the site of a frame that there is no room for. The thread is left at that frame.
var atLimit = siteEntry{rule: rule{kind: ruleStop, stop: profile.MaxFrames}}

// stepQuickly appends frames for as long as their steps are simple. Unless the stack
// ends, it returns the site of the last frame, or nil if the next pc lies in no code.
func (u *Unwinder) stepQuickly(dst []Frame, limit int) ([]Frame, *siteEntry, profile.Stop) {
	t := &u.thread
	pc, sp, fp, back := t.pc, t.sp, t.fp, t.arch.CallBack
	if t.exact {
		back = 0
	}
	var site *siteEntry
	for code := &noCode; ; back = t.arch.CallBack {
		address := pc - back
		if address-code.start >= code.size {
			if code = u.recent.find(address); code == nil {
				site = nil
				break
			}
		}
		var key uint32
		if site, key = u.table.entries.find(code.moduleID, address+code.toOffset); key&hasRule == 0 {
			site = u.table.resolve(code.module, address+code.toOffset, t.arch)
		}
		if site.beforePlanted && back != 0 {
			address, back = pc, 0
			site = u.table.resolve(code.module, address+code.toOffset, t.arch)
		}
		if len(dst) >= limit {
			site = &atLimit
			break
		}
		if back != 0 {
			address -= uint64(site.callPad)
		}
		if dst = append(dst, Frame{address, sp, site.id, back == 0 && t.interrupted && pc == t.pc}); site.kind > ruleFromFP {
			break
		}

		cfa := sp
		if site.kind == ruleFromFP {
			cfa = fp
		}
		cfa += uint64(site.cfaOffset)
		caller, ok := t.load(cfa + uint64(site.returnOffset))
		switch caller &= t.codeMask; {
		case !ok:
			return dst, nil, t.unreadable(cfa + uint64(site.returnOffset))
		case cfa == sp && caller == pc:
			return dst, nil, profile.RepeatedFrame
		}
		// Compilers do not describe the pops of an epilogue: a slot below sp is already back in its register.
		if slot := cfa + uint64(site.fpOffset); site.fpOffset != 0 && slot >= sp {
			fp, _ = t.load(slot)
		}
		pc, sp = caller, cfa
	}
	t.pc, t.sp, t.fp, t.exact = pc, sp, fp, back == 0
	return dst, site, proceed
}

// stepByPlan steps from the last of the frames with all registers.
func (u *Unwinder) stepByPlan(frames []Frame, p *plan, limit int) ([]Frame, profile.Stop) {
	t := &u.thread
	t.catchUp(frames, &u.table)
	if p.bytecode != nil && t.bytecode && len(frames) < limit {
		position, err := cfi.Evaluate(p.bytecode, 0, t.arch.WordSize, t)
		if code := u.recent.find(position); err == nil && code != nil {
			frames = append(frames, Frame{position, t.sp, u.table.intern(code.module, position+code.toOffset), false})
		}
	}
	t.regsAt = len(frames)
	return frames, t.stepGeneral(p)
}
