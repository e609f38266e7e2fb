package stacks

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/unwind"
)

// A chain of frame pointers does not say why it ends, nor what it skipped.
// This file works both out from the unwind information of the frames in it.

// startupFunctions start a program or a thread. C libraries keep no frame pointer
// in them, so a chain that has got this far has all that there is to know.
var startupFunctions = []string{
	"_start", "__libc_start_call_main", "__libc_start_main", "__libc_start_main_impl", "libc_start_main_stage2",
	"start_thread", "_dl_start", "_dl_start_user", "main",
	"__libc_init", "__start_thread", "_start_main", "__dl__start", // Android
	"RtlUserThreadStart", "_RtlUserThreadStart", "__RtlUserThreadStart", "LdrInitializeThunk", // Windows
	"RtlUserFiberStart",
}

// cloneFunctions start a new thread, but also run in the thread that asks for it.
var cloneFunctions = []string{"clone", "__clone", "clone3", "__clone3", "__bionic_clone"}

// A frameRole is what a frame tells of the chains that it is in.
type frameRole struct {
	linkage  unwind.Linkage
	starts   bool // a program or a thread
	named    bool
	inKernel bool
	inSystem systemLibrary
}

// A systemLibrary is one in which threads start.
type systemLibrary uint8

const (
	otherModule systemLibrary = iota
	libc
	ntdll
	kernel32
)

func systemLibraryOf(name string) systemLibrary {
	switch {
	case strings.HasPrefix(name, "libc."):
		return libc
	case strings.EqualFold(name, "ntdll.dll"):
		return ntdll
	case strings.EqualFold(name, "kernel32.dll"):
		return kernel32
	}
	return otherModule
}

func frameRoles(p *profile.Profile, linkages []unwind.Linkage) []frameRole {
	isStartup := make([]bool, len(p.Functions))
	isClone := make([]bool, len(p.Functions))
	for id := range p.Functions {
		isStartup[id] = slices.Contains(startupFunctions, p.Functions[id].SystemName)
		isClone[id] = slices.Contains(cloneFunctions, p.Functions[id].SystemName)
	}
	libraries := make([]systemLibrary, len(p.Modules))
	for id := range p.Modules {
		libraries[id] = systemLibraryOf(p.Modules[id].Name)
	}
	roles := make([]frameRole, len(p.Frames))
	for id := range p.Frames {
		frame := &p.Frames[id]
		role := &roles[id]
		role.linkage = linkages[id]
		role.starts = role.linkage == unwind.LinkageRoot
		role.named = len(frame.Lines) > 0
		role.inKernel = frame.Module != profile.NoModule && p.Modules[frame.Module].Kind == profile.Kernel
		if frame.Module == profile.NoModule || p.Modules[frame.Module].Kind != profile.Native {
			continue // a script may call any of its functions main
		}
		role.inSystem = libraries[frame.Module]
		if role.named {
			function := frame.Lines[len(frame.Lines)-1].Function
			inNewThread := isClone[function] && role.linkage == unwind.LinkageUnknown
			role.starts = role.starts || isStartup[function] || inNewThread
		}
	}
	return roles
}

// A judgement is what the frames of a stack show, read from the outermost inwards.
type judgement struct {
	outermost   frameRole
	depth       uint8 // counted only as far as a root is sought
	onlyNtdll   bool
	rooted      bool
	skipsCaller bool
	// skipsAboveLeaf is skipsCaller without the innermost frame of user code.
	skipsAboveLeaf bool
}

// withCallee returns the judgement of the stack that has one more frame.
func (j judgement) withCallee(frame frameRole) judgement {
	// In a stripped C library the caller of main has no name, so the second frame counts too.
	const rootDepth = 2
	if !frame.inKernel {
		j.skipsAboveLeaf = j.skipsCaller
	}
	if j.depth == 0 {
		j.outermost = frame
	} else if frame.linkage == unwind.LinkageOmitted && !frame.starts {
		j.skipsCaller = true
	}
	// Windows starts each thread in ntdll, which calls kernel32. That shows without any file.
	startsOnWindows := j.onlyNtdll && frame.inSystem == kernel32
	j.onlyNtdll = frame.inSystem == ntdll && (j.depth == 0 || j.onlyNtdll && j.depth < rootDepth)
	j.rooted = j.rooted || startsOnWindows || j.depth < rootDepth && frame.starts
	j.depth = min(j.depth+1, rootDepth)
	return j
}

// stopOfChain says why a chain of frame pointers ends. found is what reading it has shown.
func (j judgement) stopOfChain(found profile.Stop) profile.Stop {
	switch {
	case j.rooted:
		return profile.Complete
	case found == profile.MaxFrames:
		return found
	case j.outermost.linkage == unwind.LinkageUnknown:
		return cmp.Or(found, profile.Unchecked)
	case j.outermost.linkage == unwind.LinkageSwitch:
		return profile.StackSwitch
	}
	return profile.NoFramePointer
}

// stopOfTrace is stopOfChain for a stack that the recorder collected by other means.
func (j judgement) stopOfTrace(found profile.Stop) profile.Stop {
	last := j.outermost
	switch {
	case j.rooted:
		return profile.Complete
	case found != profile.Complete:
		return found
	case !last.named && last.inSystem != otherModule:
		return profile.Unchecked
	}
	return profile.CutByRecorder
}

// JudgeChains gives each recorded chain of a named profile its stop reason. One is complete only if its root is
// recognised. linkages is by frame, and may be nil if there are no chains.
func JudgeChains(p *profile.Profile, linkages []unwind.Linkage) {
	if linkages == nil {
		return
	}
	roles := frameRoles(p, linkages)
	judgements := make([]judgement, p.Stacks.Len())
	for stack := 1; stack < len(judgements); stack++ {
		callers, frame := p.Stacks.Pop(profile.StackID(stack))
		judgements[stack] = judgements[callers].withCallee(roles[frame])
	}
	for i := range p.Samples {
		s := &p.Samples[i]
		j := judgements[s.Stack]
		switch {
		case s.Flags&profile.Chained != 0:
			s.Stop = j.stopOfChain(s.Stop)
			leafWasUnwound := s.Flags&profile.Traced != 0
			if j.skipsAboveLeaf || j.skipsCaller && !leafWasUnwound {
				s.Flags |= profile.SkipsCaller
			}
		case s.Flags&profile.Traced != 0:
			s.Stop = j.stopOfTrace(s.Stop)
		}
	}
}
