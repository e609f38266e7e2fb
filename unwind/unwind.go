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
	u := &Unwinder{}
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
	if stop := t.start(s); stop != proceed {
		return dst, Result{Stop: stop}
	}
	u.recent.use(s.Space)
	first := len(dst)
	guessed := -2 // index of a frame that only a guess led to
	code := &codeRange{}
	for {
		address := t.pc
		if !t.exact {
			address -= t.arch.callBack
		}
		if address-code.start >= code.size {
			if code = u.recent.find(address); code == nil {
				if !t.exact {
					if guessed == len(dst)-1 {
						return dst[:guessed], Result{Stop: NoUnwindInfo}
					}
					return dst, Result{MapMissing, t.pc}
				}
				// A call through a bad pointer leaves the return address in place.
				dst, code = append(dst, Frame{address, t.sp, u.table.intern(nil, address).id}), &codeRange{}
				if !u.guess() {
					return dst, Result{MapMissing, address}
				}
				continue
			}
		}
		site := u.table.slot(code.module.id, address+code.toOffset)
		if site.kind == ruleUnresolved {
			site = u.table.intern(code.module, address+code.toOffset)
			site.rule = code.module.rule(site.offset, t.arch)
		}
		if site.beforeSignalReturn && !t.exact {
			t.exact = true
			continue
		}
		if len(dst)-first == MaxDepth {
			return dst, Result{Stop: MaxFrames}
		}
		dst = append(dst, Frame{address, t.sp, site.id})

		var stop Stop
		if site.kind <= ruleFromFP {
			stop = t.stepSimple(&site.rule)
		} else {
			wasGuess := false
			if stop, wasGuess = u.stepSlowly(&site.rule); wasGuess {
				guessed = len(dst)
			}
		}
		switch {
		case stop == proceed && t.pc == 0 && !t.exact:
			return dst, Result{Stop: Complete}
		case stop == proceed:
		case guessed == len(dst)-1 && stop != Complete:
			return dst[:guessed], Result{Stop: NoUnwindInfo}
		default:
			return dst, Result{stop, t.failedAt}
		}
	}
}

// stepSlowly takes the steps that are not simple, and reports whether it had to guess.
func (u *Unwinder) stepSlowly(r *rule) (stop Stop, guessed bool) {
	t := &u.thread
	switch r.kind {
	case ruleGeneral:
		return t.stepGeneral(r.plan), false
	case ruleStop:
		return r.stop, false
	case ruleLeafOrFramePointer:
		if t.exact && u.guess() {
			return proceed, true
		}
		fallthrough
	case ruleFramePointer:
		if stop = u.followFramePointer(); stop != NoUnwindInfo {
			return stop, false
		}
	}
	if t.exact && u.guess() {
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
func (u *Unwinder) guess() bool {
	t := &u.thread
	pc, ok := t.load(t.sp)
	if !ok || !u.isReturnAddress(pc) {
		return false
	}
	t.pc, t.sp, t.exact = pc, t.sp+uint64(t.arch.WordSize), false
	return true
}

// followFramePointer returns NoUnwindInfo if the register does not lead to a plausible caller.
func (u *Unwinder) followFramePointer() Stop {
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
	t.forgetSaved()
	t.pc, t.sp, t.fp, t.exact = pc, t.fp+2*word, fp, false
	return proceed
}
