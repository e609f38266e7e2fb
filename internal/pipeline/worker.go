package pipeline

import (
	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/recording"
	"github.com/stackloom/stackloom/unwind"
)

// A worker turns the samples of a job into sites.
type worker struct {
	unwinder *unwind.Unwinder
	stack    recording.Stack
	snapshot unwind.Snapshot
	frames   []unwind.Frame

	frameOf []profile.FrameID // by site; only the collector uses it
}

func (w *worker) run(jobs <-chan *job) {
	for j := range jobs {
		j.frames = j.frames[:0]
		j.err = workers.Guard(func() error {
			for i := range j.samples {
				sample := &j.samples[i]
				w.frames = w.frames[:0]
				sample.Stop = w.unwind(sample)
				for _, frame := range w.frames {
					j.frames = append(j.frames, frame.Site)
				}
				sample.end = len(j.frames)
			}
			return nil
		})
		j.worker, j.sites = w, w.unwinder.Sites()
		j.done <- struct{}{}
	}
}

// unwind leaves the kernel's frames and then the user's in w.frames.
func (w *worker) unwind(sample *pending) unwind.Stop {
	s := &w.stack
	whole := sample.record.Decoder.DecodeStack(sample.record.Payload, s)
	w.place(s.Guest[:min(len(s.Guest), 1)], unwind.AddressSpace{}, false)
	stop := w.place(s.Kernel, sample.kernel, true)
	switch {
	case !whole:
		w.place(s.User[:min(len(s.User), 1)], sample.user, false)
		return unwind.BadSample
	case s.HasRegs:
		return w.unwindCopy(sample)
	case len(s.User) > 0:
		stop = w.place(s.User, sample.user, false)
		sample.Flags |= profile.Chained
	}
	switch {
	case !s.HasCallers:
		sample.Flags &^= profile.Chained
		return unwind.NoCallGraph
	case s.Limited && stop == unwind.Complete:
		return unwind.MaxFrames
	case len(s.Guest) > 0:
		return unwind.MapMissing
	}
	return stop
}

func (w *worker) place(addresses []uint64, space unwind.AddressSpace, keepUnmapped bool) (stop unwind.Stop) {
	if len(addresses) > 0 {
		w.frames, stop = w.unwinder.Place(w.frames, &unwind.Chain{Addresses: addresses, Space: space, Arch: w.stack.Arch, KeepUnmapped: keepUnmapped})
	}
	return stop
}

func (w *worker) unwindCopy(sample *pending) unwind.Stop {
	s, before := &w.stack, len(w.frames)
	w.snapshot.Regs, w.snapshot.Stack, w.snapshot.Space = s.Regs, s.Copy, sample.user
	var result unwind.Result
	if w.frames, result = w.unwinder.Unwind(w.frames, &w.snapshot); len(w.frames) == before {
		w.place(s.User[:min(len(s.User), 1)], sample.user, false)
	}
	if s.ShortCopy {
		sample.Flags |= profile.ShortCopy
	}
	return result.Stop
}
