package pipeline

import (
	"slices"

	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/recording"
	"github.com/stackloom/stackloom/unwind"
)

// A worker turns the samples of a job into sites.
type worker struct {
	unwinder *unwind.Unwinder
	group    [groupSize]decoded
	stack    *recording.Stack // of the sample in hand
	snapshot unwind.Snapshot
	frames   []unwind.Frame
	warmer   warmer

	frameOf []profile.FrameID // by site; only the collector uses it
}

type decoded struct {
	recording.Stack
	whole bool
}

func (w *worker) run(jobs <-chan *job) {
	for j := range jobs {
		j.frames = j.frames[:0]
		j.err = workers.Guard(func() error {
			for group := range slices.Chunk(j.samples, groupSize) {
				w.unwindGroup(j, group)
			}
			return nil
		})
		j.worker, j.sites = w, w.unwinder.Sites()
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
		for _, frame := range w.frames {
			j.frames = append(j.frames, frame.Site)
		}
		sample.end = len(j.frames)
		if w.stack.HasRegs {
			w.warmer.learn(sample.Thread, w.frames)
		}
	}
}

// unwind leaves the kernel's frames and then the user's in w.frames.
func (w *worker) unwind(sample *pending, whole bool) unwind.Stop {
	s := w.stack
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
	s, before := w.stack, len(w.frames)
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
