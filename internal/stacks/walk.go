// Package stacks turns what a sample holds into frames and a reason why they end. It has the
// rules for that, which are the same while recording and in the analysis.
package stacks

import (
	"cmp"
	"slices"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/process"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/recording"
	"github.com/stackloom/stackloom/unwind"
)

// A Sample is what a walk starts from.
type Sample struct {
	Stack *recording.Stack
	View  *process.View // the memory of its process at its time
	// Damaged is set if its record was not whole.
	Damaged bool
	// Deferred is set if it is no sample, but the user part of earlier ones.
	Deferred bool
}

// A Method is how the user frames of a stack were found.
type Method uint8

// The methods.
const (
	FromChain Method = iota // the addresses in Stack.User, which a walk may have changed
	FromCopy                // unwinding the copy of the stack; only such frames have stack pointers
	FromExec                // only the call of exec is known
)

// A Walk is the stack of a sample. It is valid until its Walker is used again.
type Walk struct {
	Frames    []unwind.Frame // innermost first, so the kernel's and then the user's
	FirstUser int            // the index of the first frame of user code
	Method    Method
	Stop      profile.Stop
	Flags     profile.Flags
	Inferred  int // how many of the outermost frames the recorder joined on
}

// A Walker walks one sample after another. It belongs to one goroutine.
type Walker struct {
	// NoJoin drops the frames that a recorder has joined on.
	NoJoin bool

	unwinder *unwind.Unwinder
	snapshot unwind.Snapshot
	sample   Sample
	walk     Walk
	unwound  cpu.Chain // scratch
}

// NewWalker returns a walker that has the unwinder to itself.
func NewWalker(unwinder *unwind.Unwinder) *Walker { return &Walker{unwinder: unwinder} }

// Describe tells the walker of the recording that the next samples are of.
func (w *Walker) Describe(info *recording.Info) {
	w.snapshot.PointerAuthMask = info.PointerAuthMask
	w.snapshot.Bytecode = info.Simpleperf
}

// Sites returns every site that frames so far refer to.
func (w *Walker) Sites() []unwind.Site { return w.unwinder.Sites() }

// Walk returns the stack of a sample.
func (w *Walker) Walk(sample Sample) *Walk {
	w.sample = sample
	w.walk = Walk{Frames: w.walk.Frames[:0]}
	s := sample.Stack
	if s.Guest.Len() > 0 {
		s.Guest.Truncate(1)
		w.place(&unwind.Chain{Addresses: s.Guest})
	}
	if s.Kernel.Len() > 0 {
		w.place(&unwind.Chain{Addresses: s.Kernel, Space: sample.View.Kernel, KeepUnmapped: true})
	}
	w.walk.FirstUser = len(w.walk.Frames)
	w.walk.Stop = w.walkUser()
	return &w.walk
}

func (w *Walker) place(chain *unwind.Chain) (stop profile.Stop) {
	chain.Arch = w.sample.Stack.Arch
	w.walk.Frames, stop = w.unwinder.Place(w.walk.Frames, chain)
	return stop
}

func (w *Walker) userFrames() []unwind.Frame { return w.walk.Frames[w.walk.FirstUser:] }

func (w *Walker) walkUser() profile.Stop {
	s, view := w.sample.Stack, w.sample.View
	if view.InExec(s) {
		pc, _ := s.UserPC()
		call := cpu.Chain{Instructions: []cpu.InstructionAddress{pc}}
		w.place(&unwind.Chain{Addresses: call, Space: view.BeforeExec})
		w.walk.Method = FromExec
		return profile.InExec
	}
	if w.sample.Damaged {
		s.User.Truncate(1)
		w.placeChain()
		return profile.BadSample
	}
	if !s.HasRegs {
		return w.walkChain()
	}

	stop := w.unwindCopy()
	if stop == profile.StackTruncated {
		w.continueChain()
	}
	if !chainIsBetter(s, len(w.userFrames()), stop) {
		w.walk.Method = FromCopy
		w.flagJIT(stop)
		return stop
	}
	w.walk.Frames = w.walk.Frames[:w.walk.FirstUser]
	if s.User.Len() <= 1 { // it has no callers to offer either
		w.placeChain()
		return stop
	}
	return w.walkChain()
}

func (w *Walker) unwindCopy() profile.Stop {
	s := w.sample.Stack
	w.snapshot.Regs = s.Regs
	w.snapshot.Stack = s.Copy
	w.snapshot.Space = w.sample.View.User
	if s.ShortCopy {
		w.walk.Flags |= profile.ShortCopy
	}
	var result unwind.Result
	w.walk.Frames, result = w.unwinder.Unwind(w.walk.Frames, &w.snapshot)
	return result.Stop
}

// FillChain makes a chain of user frames that were unwound, as a recorder would have it.
func FillChain(chain *cpu.Chain, frames []unwind.Frame, arch cpu.Arch) {
	layout := arch.Layout()
	chain.Truncate(0)
	for i, frame := range frames {
		if i == 0 {
			chain.Instructions = append(chain.Instructions, frame.Instruction())
		} else {
			chain.Returns = append(chain.Returns, layout.ReturnFrom(frame.Instruction()))
		}
	}
}

// continueChain is for a copy that has run out. If the kernel's chain of frame pointers agrees with all the
// callers that were unwound and goes further, the sample's chain becomes the unwound frames and then the rest of it.
func (w *Walker) continueChain() {
	s := w.sample.Stack
	if s.Source != recording.FramePointers || s.User.Len() <= 1 {
		return
	}
	FillChain(&w.unwound, w.userFrames(), s.Arch)
	unwound := w.unwound.Returns
	linked := s.User.Returns
	// The chain lacks the first caller where the sampled function has no frame yet.
	for lacking := range 2 {
		callers := unwound[min(lacking, len(unwound)):]
		if len(callers) > 1 && len(linked) > len(callers) && slices.Equal(linked[:len(callers)], callers) {
			s.User.Instructions[0] = w.unwound.Instructions[0]
			s.User.Returns = slices.Concat(unwound, linked[len(callers):])
			s.Source = recording.Continued
			return
		}
	}
}

// chainIsBetter weighs a chain that came with the registers against what was unwound from them. One that
// a recorder unwound had all the files. One of frame pointers can be long and yet nonsense, so it is a last resort.
func chainIsBetter(s *recording.Stack, unwound int, stop profile.Stop) bool {
	if unwound == 0 {
		return true
	}
	lacksTables := stop == profile.NoUnwindInfo || stop == profile.BadELF || stop == profile.Unsupported
	return s.User.Len() > unwound && (s.Source != recording.FramePointers || lacksTables)
}

func (w *Walker) placeChain() profile.Stop {
	s := w.sample.Stack
	if s.User.Len() == 0 {
		return profile.Complete
	}
	return w.place(&unwind.Chain{
		Addresses:    s.User,
		Space:        w.sample.View.User,
		KeepUnmapped: s.Source == recording.Unwound || s.Source == recording.Trusted,
	})
}

// walkChain takes the user frames from the recorded chain. JudgeChains checks its end, once the frames have names.
func (w *Walker) walkChain() profile.Stop {
	s := w.sample.Stack
	if s.Inferred > 0 && w.NoJoin {
		s.User.Truncate(s.User.Len() - s.Inferred)
		s.Stop = profile.StackTruncated
		s.Inferred = 0
	}
	stop := w.placeChain()
	awaitsChain := s.Cookie != 0 && !w.sample.Deferred
	switch {
	case w.sample.Deferred && w.startsProgram():
		w.walk.Frames = w.walk.Frames[:0]
		w.walk.Method = FromExec
		return profile.InExec
	case !s.HasCallers:
		return profile.NoCallGraph
	case s.Guest.Len() > 0:
		return profile.MapMissing
	case s.PartMissing || awaitsChain:
		return profile.CutByRecorder
	}
	stop = w.applySource(stop)
	w.flagJIT(stop)
	if s.AtDepthLimit && stop == profile.Complete {
		return profile.MaxFrames
	}
	return stop
}

// applySource notes how the chain was collected, and returns why it ends as far as its recorder says.
func (w *Walker) applySource(stop profile.Stop) profile.Stop {
	s := w.sample.Stack
	switch {
	case s.Source == recording.Trusted:
		w.walk.Inferred = min(s.Inferred, len(w.walk.Frames))
		if s.ShortCopy {
			w.walk.Flags |= profile.ShortCopy
		}
		return min(s.Stop, profile.StopCount-1)
	case s.User.Len() == 0:
	case s.Source == recording.Continued:
		w.walk.Flags |= profile.Chained | profile.Traced
	case s.Source == recording.FramePointers:
		w.walk.Flags |= profile.Chained
	default:
		w.walk.Flags |= profile.Traced
		return cmp.Or(deviceStop(s.DeviceError), stop)
	}
	return stop
}

// deviceStops are the reasons for the error codes of Android's unwinder.
var deviceStops = []profile.Stop{
	profile.Complete, profile.StackTruncated, profile.NoUnwindInfo, profile.Unsupported,
	profile.MapMissing, profile.MaxFrames, profile.RepeatedFrame, profile.BadELF,
}

func deviceStop(code int) profile.Stop {
	if code < len(deviceStops) {
		return deviceStops[code]
	}
	return profile.CutByRecorder
}

// startsProgram reports whether a deferred chain is the start of a new program, rather than the caller of exec.
func (w *Walker) startsProgram() bool {
	if len(w.walk.Frames) != 1 || !w.sample.View.MayBeStarting() {
		return false
	}
	site := w.Sites()[w.walk.Frames[0].Site]
	return site.Module != nil && site.Module.Linkage(site.Offset) == unwind.LinkageRoot
}

func (w *Walker) flagJIT(stop profile.Stop) {
	cutAtUnmapped := stop == profile.MapMissing || stop == profile.FalseRoot
	if w.unwinder.MayLackJIT(w.userFrames(), cutAtUnmapped, w.sample.View.User) {
		w.walk.Flags |= profile.MayLackJIT
	}
}
