// Package unwind turns a thread's registers and a copy of its stack into frames.
//
// Unwind information is reduced to a small rule for each (module, offset), so a
// warm step is one table look-up and two loads. Those steps track only the stack
// pointer, the frame pointer and the return address; they note where the other
// registers were saved, and load them only if a later frame turns out to need them.
package unwind

import (
	"github.com/stackloom/stackloom/cpu"
)

// MaxDepth is the most frames that a stack is given.
const MaxDepth = 512

// A Snapshot is a thread at one moment.
type Snapshot struct {
	Regs  cpu.Regs
	Stack []byte // a copy of memory from the stack pointer upwards
	Space AddressSpace
}

// A Frame is one machine frame.
type Frame struct {
	// PC is exact in the innermost frame and around signals. In callers it is
	// the return address moved back into the call instruction.
	PC, SP uint64
	Site   SiteID
}

// A Result says how an unwind ended.
type Result struct {
	Stop Stop
	// Address is what could not be read, for StackTruncated, StackBelowSP and
	// MemoryUnreadable, or the pc that lay in no code, for MapMissing.
	Address uint64
}

// An Unwinder caches what it learns of each site. It belongs to one goroutine, and needs no closing.
type Unwinder struct {
	table  siteTable
	recent recentCode
	thread thread
}

// New returns an Unwinder.
func New() *Unwinder {
	u := &Unwinder{table: siteTable{plans: map[SiteID]*plan{}}}
	u.table.grow()
	return u
}

// Sites returns every site that frames so far refer to. Later calls only append to it.
func (u *Unwinder) Sites() []Site { return u.table.sites }

// Unwind appends the frames of s to dst, innermost first, and says why it stopped.
// The first is always the sampled one, unless the result is NoRegisters or
// Unsupported for want of registers. It does not allocate once its sites are known.
func (u *Unwinder) Unwind(dst []Frame, s *Snapshot) ([]Frame, Result) {
	t := &u.thread
	if stop := t.start(s, len(dst)); stop != proceed {
		return dst, Result{Stop: stop}
	}
	u.recent.use(s.Space)
	limit := len(dst) + MaxDepth
	guessed := -2 // index of a frame that only a guess led to
	for {
		var site *siteEntry
		var stop Stop
		dst, site, stop = u.stepQuickly(dst, limit)
		switch {
		case stop != proceed:
		case site != nil:
			wasGuess := false
			if stop, wasGuess = u.stepSlowly(dst, site); wasGuess {
				guessed = len(dst)
			}
		case t.pc == 0 && !t.exact:
			stop = Complete
		case t.exact: // a call through a bad pointer leaves the return address in place
			dst = append(dst, Frame{t.pc, t.sp, u.table.intern(nil, t.pc).id})
			if u.guess(dst) {
				continue
			}
			fallthrough
		default:
			stop, t.failedAt = MapMissing, t.pc
		}
		switch {
		case stop == proceed:
		case guessed == len(dst)-1 && stop != Complete:
			return dst[:guessed], Result{Stop: NoUnwindInfo}
		default:
			return dst, Result{stop, t.failedAt}
		}
	}
}

// stepQuickly appends frames for as long as their steps are simple. Unless the stack
// ends, it returns the site of the last frame, or nil if the next pc lies in no code.
func (u *Unwinder) stepQuickly(dst []Frame, limit int) ([]Frame, *siteEntry, Stop) {
	t := &u.thread
	pc, sp, fp, back := t.pc, t.sp, t.fp, t.arch.callBack
	if t.exact {
		back = 0
	}
	var site *siteEntry
	for code := &noCode; ; back = t.arch.callBack {
		address := pc - back
		if address-code.start >= code.size {
			if code = u.recent.find(address); code == nil {
				site = nil
				break
			}
		}
		if site = u.table.slot(code.moduleID, address+code.toOffset); site.kind == ruleUnresolved {
			site = u.table.resolve(code.module, address+code.toOffset, t.arch)
		}
		if site.beforeSignalReturn && back != 0 {
			address, back = pc, 0
			site = u.table.resolve(code.module, address+code.toOffset, t.arch)
		}
		if len(dst) == limit {
			return dst, nil, MaxFrames
		}
		if dst = append(dst, Frame{address, sp, site.id}); site.kind > ruleFromFP {
			break
		}

		cfa := sp
		if site.kind == ruleFromFP {
			cfa = fp
		}
		cfa += uint64(site.cfaOffset)
		caller, ok := t.load(cfa + uint64(site.returnOffset))
		switch {
		case !ok:
			return dst, nil, t.unreadable(cfa + uint64(site.returnOffset))
		case cfa == sp && caller == pc:
			return dst, nil, RepeatedFrame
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

// stepSlowly takes a step that is not simple from the last of the frames, and reports whether it had to guess.
func (u *Unwinder) stepSlowly(frames []Frame, site *siteEntry) (stop Stop, guessed bool) {
	t := &u.thread
	switch site.kind {
	case ruleGeneral:
		t.catchUp(frames, &u.table)
		t.regsAt = len(frames)
		return t.stepGeneral(u.table.plan(site.id, t.arch)), false
	case ruleStop:
		return site.stop, false
	case ruleLeafOrFramePointer:
		if t.exact && u.guess(frames) {
			return proceed, true
		}
		fallthrough
	case ruleFramePointer:
		if stop = u.followFramePointer(frames); stop != NoUnwindInfo {
			return stop, false
		}
	}
	if t.exact && u.guess(frames) {
		return proceed, true
	}
	return NoUnwindInfo, false
}

// isReturnAddress is the check on what no table vouches for.
func (u *Unwinder) isReturnAddress(address uint64) bool {
	e := u.recent.space.ranges.Find(address - 1)
	return e != nil && e.Value.module != nil && e.Value.module.followsCall(address+e.Value.toOffset, u.thread.arch)
}

// guess steps as if the function had only just been called.
func (u *Unwinder) guess(frames []Frame) bool {
	t := &u.thread
	pc, ok := t.load(t.sp)
	if !ok || !u.isReturnAddress(pc) {
		return false
	}
	t.pc, t.sp, t.exact, t.regsAt = pc, t.sp+uint64(t.arch.WordSize), false, len(frames)
	return true
}

// followFramePointer returns NoUnwindInfo if the register does not lead to a plausible caller.
func (u *Unwinder) followFramePointer(frames []Frame) Stop {
	t := &u.thread
	word := uint64(t.arch.WordSize)
	if t.fp < t.sp || t.fp%word != 0 {
		return NoUnwindInfo
	}
	fp, _ := t.load(t.fp)
	pc, ok := t.load(t.fp + word)
	if !ok {
		if t.unreadable(t.fp+word) == StackTruncated {
			return StackTruncated
		}
		t.failedAt = 0
		return NoUnwindInfo
	}
	if !u.isReturnAddress(pc) {
		return NoUnwindInfo
	}
	t.regs.Known, t.regsAt = 0, len(frames) // the frame may have changed any register
	t.pc, t.sp, t.fp, t.exact = pc, t.fp+2*word, fp, false
	return proceed
}
