package pipeline

import (
	"cmp"
	"slices"

	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/recording"
	"github.com/stackloom/stackloom/unwind"
)

// A worker turns the samples of a job into sites.
type worker struct {
	unwinder *unwind.Unwinder
	noJoin   bool
	group    [groupSize]decoded
	stack    *recording.Stack // of the sample in hand
	snapshot unwind.Snapshot
	frames   []unwind.Frame
	warmer   warmer
}

type decoded struct {
	recording.Stack
	whole bool
}

func (w *worker) run(jobs <-chan *job) {
	for j := range jobs {
		j.frames, w.snapshot.PointerAuthMask, w.snapshot.Bytecode = j.frames[:0], j.info.pointerAuthMask, j.info.android
		j.err = workers.Guard(func() error {
			for group := range slices.Chunk(j.samples, groupSize) {
				w.unwindGroup(j, group)
			}
			return nil
		})
		j.sites = w.unwinder.Sites()
		j.done <- struct{}{}
	}
}

func (w *worker) unwindGroup(j *job, samples []pending) {
	w.warmer.warmRecords(samples)
	for i := range samples {
		r := samples[i].record
		w.group[i].whole = r.Decoder.DecodeStack(r.Payload, &w.group[i].Stack)
	}
	for i := range samples {
		w.warmer.warmCopy(samples[i].Thread, &w.group[i].Stack)
	}
	for i := range samples {
		sample := &samples[i]
		w.frames, w.stack = w.frames[:0], &w.group[i].Stack
		sample.Stop = w.unwind(sample, w.group[i].whole)
		start := len(j.frames)
		if cap(j.frames)-start < len(w.frames) {
			j.frames = slices.Grow(j.frames, start+len(w.frames))
		}
		j.frames = j.frames[:start+len(w.frames)]
		sample.callersHash = condense(j.frames[start:], sample, w.frames)
		sample.end, sample.cookie, sample.inUser = int32(len(j.frames)), w.stack.Cookie, len(w.stack.User) > 0
		if w.stack.HasRegs {
			w.warmer.learn(sample.Thread, j.frames[start:])
		}
	}
}

// unwind leaves the kernel's frames and then the user's in w.frames.
func (w *worker) unwind(sample *pending, whole bool) (stop profile.Stop) {
	s := w.stack
	w.place(unwind.Chain{Addresses: s.Guest[:min(len(s.Guest), 1)]})
	w.place(unwind.Chain{Addresses: s.Kernel, Space: sample.view.Kernel, Adjusted: s.Adjusted, KeepUnmapped: true})
	kernelFrames := len(w.frames)
	if sample.view.InExec(s) {
		pc, _ := s.UserPC()
		w.place(unwind.Chain{Addresses: []uint64{pc}, Space: sample.view.BeforeExec})
		sample.unwound = int32(len(w.frames))
		return profile.InExec
	}
	if whole && s.HasRegs {
		if stop = w.unwindCopy(sample); !chainIsBetter(s, len(w.frames)-kernelFrames, stop) {
			sample.unwound = int32(kernelFrames)
			w.flagJIT(sample, kernelFrames, stop)
			return stop
		}
		w.frames = w.frames[:kernelFrames]
	}
	if s.Inferred > 0 && w.noJoin {
		s.User, s.Stop, s.Inferred = s.User[:len(s.User)-s.Inferred], uint8(profile.StackTruncated), 0
	}
	chain := unwind.Chain{Addresses: s.User, Space: sample.view.User, Adjusted: s.Adjusted || s.Source == recording.Branches, KeepUnmapped: s.Source == recording.Unwound || s.Source == recording.Vouched}
	if !whole {
		chain.Addresses = s.User[:min(len(s.User), 1)]
	}
	chainStop := w.place(chain)
	if sample.deferred && w.endsExec(sample) {
		w.frames = w.frames[:0]
		return profile.InExec
	}
	sample.unwound = int32(len(w.frames))
	switch {
	case !whole:
		return profile.BadSample
	case s.HasRegs && len(s.User) <= 1:
		return stop
	case !s.HasCallers:
		return profile.NoCallGraph
	case len(s.Guest) > 0:
		return profile.MapMissing
	case s.Cut, s.Cookie != 0 && !sample.deferred: // until its chain comes
		return profile.CutByRecorder
	case s.Source == recording.Vouched:
		sample.Inferred = uint16(min(s.Inferred, len(w.frames)))
		if chainStop = profile.Stop(min(s.Stop, profile.StopCount-1)); s.ShortCopy {
			sample.Flags |= profile.ShortCopy
		}
	case len(s.User) > 0 && s.Source == recording.Continued:
		sample.Flags |= profile.Chained | profile.Traced
	case len(s.User) > 0 && s.Source == recording.FramePointers:
		sample.Flags |= profile.Chained
	case len(s.User) > 0:
		sample.Flags |= profile.Traced
		chainStop = cmp.Or(deviceStop(s.DeviceError), chainStop)
	}
	if w.flagJIT(sample, kernelFrames, chainStop); s.Limited && chainStop == profile.Complete {
		return profile.MaxFrames
	}
	return chainStop
}

// chainIsBetter weighs a chain that came with the registers against what was unwound from them. One that
// Android unwound had all the files. One of frame pointers can be long and yet nonsense, so it is a last resort.
func chainIsBetter(s *recording.Stack, unwound int, stop profile.Stop) bool {
	lacksTables := stop == profile.NoUnwindInfo || stop == profile.BadELF || stop == profile.Unsupported
	return unwound == 0 || len(s.User) > unwound && (s.Source != recording.FramePointers || lacksTables)
}

func (w *worker) place(chain unwind.Chain) (stop profile.Stop) {
	if chain.Arch = w.stack.Arch; len(chain.Addresses) > 0 {
		w.frames, stop = w.unwinder.Place(w.frames, &chain)
	}
	return stop
}

func (w *worker) unwindCopy(sample *pending) profile.Stop {
	s := w.stack
	w.snapshot.Regs, w.snapshot.Stack, w.snapshot.Space = s.Regs, s.Copy, sample.view.User
	var result unwind.Result
	if w.frames, result = w.unwinder.Unwind(w.frames, &w.snapshot); s.ShortCopy {
		sample.Flags |= profile.ShortCopy
	}
	return result.Stop
}

func (w *worker) flagJIT(sample *pending, kernelFrames int, stop profile.Stop) {
	cutAtUnmapped := stop == profile.MapMissing || stop == profile.FalseRoot
	if w.unwinder.MayLackJIT(w.frames[kernelFrames:], cutAtUnmapped, sample.view.User) {
		sample.Flags |= profile.MayLackJIT
	}
}
