package unwind

import (
	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/format/cfi"
	"github.com/stackloom/stackloom/profile"
)

// proceed is what a step returns in place of a reason to stop.
const proceed profile.Stop = 0xff

// walk appends frames from where the thread is, until the stack ends or dst has limit of them.
func (u *Unwinder) walk(dst []Frame, limit int) ([]Frame, Result) {
	t := &u.thread
	lengthWithGuess := -1 // of dst, once it ends in a frame that only a guess led to
	for {
		var site *siteEntry
		var stop profile.Stop
		dst, site, stop = u.stepQuickly(dst, limit)
		switch {
		case stop != proceed: // a simple step has failed
		case site == nil:
			dst, stop = u.stepOutsideCode(dst)
		case site.kind == ruleStop:
			stop = site.stop
		case site.kind == ruleGeneral:
			dst, stop = u.stepByPlan(dst, u.table.plan(site.id, t.arch), limit)
		case site.kind == ruleRealigned:
			stop = t.stepRealigned(&site.rule)
		default:
			var guessed bool
			stop, guessed = u.stepUndescribed(dst, site.kind)
			if guessed {
				lengthWithGuess = len(dst) + 1
			}
		}
		if stop == proceed {
			continue
		}
		if len(dst) == lengthWithGuess && stop != profile.Complete { // no further step bears the guess out
			return dst[:len(dst)-1], Result{Stop: profile.NoUnwindInfo}
		}
		return dst, Result{Stop: stop, Address: t.failedAt}
	}
}

// atLimit stands for the site of a frame that there is no room for. The thread is left at that frame.
var atLimit = siteEntry{rule: rule{kind: ruleStop, stop: profile.MaxFrames}}

// stepQuickly appends frames for as long as their steps are simple. Unless the stack
// ends, it returns the site of the last frame, or nil if the next pc lies in no code.
// Nearly all of the time is spent here.
func (u *Unwinder) stepQuickly(dst []Frame, limit int) ([]Frame, *siteEntry, profile.Stop) {
	t := &u.thread
	code := &noCode
	for {
		address := t.pc.instruction(t.arch)
		if !code.holds(address) {
			code = u.recent.find(address)
			if code == nil {
				return dst, nil, proceed
			}
		}
		site, key := u.table.entries.find(code.moduleID, code.offsetOf(address))
		if key&hasRule == 0 {
			site = u.table.resolve(code, address, t.arch)
		}
		if t.pc.origin == Caller {
			address -= cpu.InstructionAddress(site.callPad)
			if site.beforePlanted {
				t.pc.origin = Planted
				address = t.pc.next()
				site = u.table.resolve(code, address, t.arch)
			}
		}
		if len(dst) >= limit {
			return dst, &atLimit, proceed
		}
		dst = append(dst, Frame{PC: uint64(address), SP: t.sp, Site: site.id, Origin: t.pc.origin})
		if !site.kind.isSimple() {
			return dst, site, proceed
		}
		if stop := t.stepSimply(&site.rule); stop != proceed {
			return dst, nil, stop
		}
	}
}

// stepSimply steps by a rule of the kind ruleFromSP or ruleFromFP.
func (t *thread) stepSimply(r *rule) profile.Stop {
	cfa := t.sp + uint64(r.cfaOffset)
	if r.kind == ruleFromFP {
		cfa = t.fp + uint64(r.cfaOffset)
	}
	returnSlot := cfa + uint64(r.returnOffset)
	word, ok := t.loadFromStack(returnSlot) // which spares nearly every step the call below
	if !ok {
		word, ok = t.load(returnSlot)
	}
	if !ok {
		return t.unreadable(returnSlot)
	}
	caller := returningTo(t.returnAddress(word))
	if cfa == t.sp && caller.value == t.pc.value {
		return profile.RepeatedFrame
	}
	// Compilers do not describe the pops of an epilogue: a slot below sp is already back in its register.
	fpSlot := cfa + uint64(r.fpOffset)
	if r.fpOffset != 0 && fpSlot >= t.sp {
		t.fp, _ = t.load(fpSlot)
	}
	t.pc = caller
	t.sp = cfa
	return proceed
}

// stepOutsideCode deals with a pc that lies in no executable mapping.
func (u *Unwinder) stepOutsideCode(frames []Frame) ([]Frame, profile.Stop) {
	t := &u.thread
	switch {
	case t.pc.isInstruction(): // a call through a bad pointer leaves the return address in place
		site := u.table.internUnmapped(t.pc.next())
		frames = append(frames, Frame{PC: t.pc.value, SP: t.sp, Site: site, Origin: t.pc.origin})
		if u.guessLeaf(frames) {
			return frames, proceed
		}
	case t.pc.value == 0:
		return frames, u.stopAtZero(frames[len(frames)-1])
	}
	t.failedAt = t.pc.value
	return frames, profile.MapMissing
}

// stepByPlan steps from the last of the frames with all registers.
func (u *Unwinder) stepByPlan(frames []Frame, p *plan, limit int) ([]Frame, profile.Stop) {
	t := &u.thread
	t.catchUp(frames, &u.table)
	if p.bytecode != nil && t.wantsBytecode && len(frames) < limit {
		frames = u.appendBytecodeFrame(frames, p)
	}
	t.regsAt = len(frames)
	return frames, t.stepGeneral(p)
}

// appendBytecodeFrame appends a frame for what Android's interpreter is running, if that can be found.
func (u *Unwinder) appendBytecodeFrame(frames []Frame, p *plan) []Frame {
	t := &u.thread
	value, err := cfi.Evaluate(p.bytecode, 0, t.arch.WordSize, t)
	address := cpu.InstructionAddress(value)
	code := u.recent.find(address)
	if err != nil || code == nil {
		return frames
	}
	site := u.table.intern(code.module, code.offsetOf(address))
	return append(frames, Frame{PC: value, SP: t.sp, Site: site, Origin: Interpreted})
}
