package art

import (
	"slices"
	"strings"

	"github.com/stackloom/stackloom/profile"
)

// A role is what a frame is to the runtime.
type role uint8

const (
	nativeCode role = iota
	javaMethod
	inRuntime
	jniTrampoline // through which Java calls a native method
)

func (r role) isMachinery() bool { return r == inRuntime || r == jniTrampoline }

func roleOf(p *profile.Profile, frame *profile.Frame) role {
	if len(frame.Lines) > 0 {
		outermost := frame.Lines[len(frame.Lines)-1]
		if strings.HasSuffix(p.Functions[outermost.Function].Name, "jni_trampoline") {
			return jniTrampoline
		}
	}
	if frame.Module == profile.NoModule {
		return nativeCode
	}
	module := &p.Modules[frame.Module]
	switch {
	case module.Name == "libart.so" || module.Name == "libartd.so":
		return inRuntime
	case module.Kind == profile.Bytecode || module.Kind == profile.Generated:
		return javaMethod
	}
	return nativeCode
}

// hideInterpreter drops each run of ART's own frames that borders on a Java method:
// they are how one method calls the next, and would bury the methods.
func hideInterpreter(p *profile.Profile) *profile.Profile {
	isART := func(m profile.Module) bool { return strings.HasPrefix(m.Name, "libart") }
	if !slices.ContainsFunc(p.Modules, isART) {
		return p
	}
	h := hider{profile: p, roles: make([]role, len(p.Frames))}
	for id := range p.Frames {
		h.roles[id] = roleOf(p, &p.Frames[id])
	}
	isJava := func(id profile.FrameID) bool { return h.roles[id] == javaMethod }
	return p.RewriteStacks(isJava, h.rewrite)
}

type hider struct {
	profile *profile.Profile
	roles   []role // by frame
}

// roleAt takes what lies beyond either end of a stack for native code.
func (h hider) roleAt(frames []profile.StackFrame, i int) role {
	if i < 0 || i >= len(frames) {
		return nativeCode
	}
	return h.roles[frames[i].ID]
}

func (h hider) rewrite(_ *profile.Sample, frames []profile.StackFrame) (kept []profile.StackFrame) {
	bordersJava := false // of the run of machinery that the frame is in
	for i, frame := range frames {
		isMachinery := h.roleAt(frames, i).isMachinery()
		if isMachinery && !h.roleAt(frames, i-1).isMachinery() {
			bordersJava = h.runBordersJava(frames, i)
		}
		// What a JNI trampoline calls is a native method, even if ART supplies it.
		if isMachinery && bordersJava && h.roleAt(frames, i+1) != jniTrampoline {
			continue
		}
		if len(kept) == 0 || !h.isReplacedOnStack(frame.ID, kept[len(kept)-1].ID) {
			kept = append(kept, frame)
		}
	}
	return kept
}

func (h hider) runBordersJava(frames []profile.StackFrame, start int) bool {
	end := start
	for h.roleAt(frames, end).isMachinery() {
		end++
	}
	return h.roleAt(frames, start-1) == javaMethod || h.roleAt(frames, end) == javaMethod
}

// isReplacedOnStack reports whether an interpreted method has merely gone on in its own compiled code.
func (h hider) isReplacedOnStack(caller, callee profile.FrameID) bool {
	p := h.profile
	outer, inner := &p.Frames[caller], &p.Frames[callee]
	if len(outer.Lines) == 0 || len(inner.Lines) == 0 {
		return false
	}
	if p.Modules[outer.Module].Kind != profile.Bytecode || p.Modules[inner.Module].Kind != profile.Generated {
		return false
	}
	return p.Functions[outer.Lines[0].Function].Name == p.Functions[inner.Lines[0].Function].Name
}
