package etl

import (
	"cmp"
	"encoding/binary"
	"slices"
	"sort"

	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/recording"
	"github.com/stackloom/stackloom/recording/internal/held"
)

// maxFrames is as many as Windows walks.
const maxFrames = 192

// A sample has its stack in parts, which are events of their own.
type sample struct {
	*event
	kernel, user *event // an unbound key stands for a part that is lost
	inProcess    bool   // so that it should have a user part
}

func isKernel(address uint64, wordSize uint8) bool {
	return address >= 0xffff000000000000 || wordSize == 4 && address >= 0x80000000
}

// addresses returns those of a stack or of a key's definition, packed.
func (e *event) addresses() []byte {
	switch {
	case e == nil:
		return nil
	case e.hook == hookStack:
		return e.payload[min(16, len(e.payload)):]
	case e.hook == hookKeyDeleted, e.hook == hookKeyAtEnd:
		return e.payload[min(int(e.wordSize), len(e.payload)):]
	}
	return nil
}

func (e *event) endsInKernel() bool {
	packed := e.addresses()
	last := cursor.At(packed, uint64(len(packed))-uint64(e.wordSize))
	return isKernel(last.Uint(int(e.wordSize)), e.wordSize)
}

// bindKeys returns the definition for each event that refers to a key. It is the next one, as keys are reused.
func bindKeys(events []*event) []*event {
	type key struct {
		value  uint64
		kernel bool
	}
	parts, next := make([]*event, len(events)), map[key]*event{}
	for i, e := range slices.Backward(events) {
		switch c := e.read(); e.hook {
		case hookKeyDeleted, hookKeyAtEnd:
			next[key{c.Uint(int(e.wordSize)), e.endsInKernel()}] = e
		case hookKernelKey, hookUserKey:
			c.Skip(16)
			parts[i] = cmp.Or(next[key{c.Uint(int(e.wordSize)), e.hook == hookKernelKey}], e)
		case hookStack:
			parts[i] = e
		}
	}
	return parts
}

// joinStacks lists the samples, each with the parts that have its time and thread.
func joinStacks(events []*event) (samples []sample) {
	type thread struct {
		recent  []int32 // samples, by time
		waiting []int32 // for a user part, which is walked when the thread leaves the kernel
	}
	threads := map[uint32]*thread{}
	threadOf := func(tid uint32) *thread {
		if threads[tid] == nil {
			threads[tid] = &thread{}
		}
		return threads[tid]
	}
	for i, part := range bindKeys(events) {
		e := events[i]
		if c := cursor.At(e.payload, uint64(e.wordSize)); e.hook == hookSample {
			t := threadOf(c.U32())
			t.recent, samples = append(t.recent, int32(len(samples))), append(samples, sample{event: e})
		} else if e.hook == hookThreadEnd {
			c = cursor.At(e.payload, 4)
			threadOf(c.U32()).waiting = nil
		}
		if part == nil {
			continue
		}
		c := e.read()
		time, pid, t := c.U64(), c.U32(), threadOf(c.U32())
		at := len(t.recent) - 1
		if at >= 0 && samples[t.recent[at]].time > time {
			at = sort.Search(at, func(i int) bool { return samples[t.recent[i]].time >= time })
		}
		isOwned, isKernelPart := at >= 0 && samples[t.recent[at]].time == time, e.hook == hookKernelKey || e.hook == hookStack && e.endsInKernel()
		const systemProcess = 4
		switch {
		case isKernelPart && isOwned:
			s := &samples[t.recent[at]]
			if s.kernel, s.inProcess = part, pid != 0 && pid != systemProcess && int32(pid) != -1; s.inProcess && s.user == nil {
				t.waiting = append(t.waiting, t.recent[at])
			}
		case !isKernelPart:
			// A sample in user code shows that the thread has left the kernel, so what still waits has lost its part.
			if isOwned {
				if s := &samples[t.recent[at]]; s.kernel == nil && !s.inKernel() {
					t.waiting = slices.DeleteFunc(t.waiting, func(n int32) bool { return n < t.recent[at] })
				}
				samples[t.recent[at]].user = part
			}
			for _, n := range t.waiting {
				samples[n].user = part
			}
			t.waiting = t.waiting[:0]
		}
	}
	return samples
}

func (s *sample) address() uint64 {
	c := s.read()
	return c.Uint(int(s.wordSize))
}

func (s *sample) inKernel() bool { return isKernel(s.address(), s.wordSize) }

// A decoder's payloads are indices into it.
type decoder []sample

func (d decoder) DecodeStack(payload []byte, stack *recording.Stack) bool {
	s := &d[binary.LittleEndian.Uint32(payload)]
	size, all := int(s.wordSize), stack.Kernel[:0]
	all = held.AppendAddresses(held.AppendAddresses(all, s.kernel.addresses(), size), s.user.addresses(), size)
	// Without its innermost part, what remains of a stack would be taken for the sampled code's callers.
	hasCallers := len(all) > 0 && isKernel(all[0], s.wordSize) == s.inKernel()
	if !hasCallers {
		all = append(all[:0], s.address())
	}
	split := 0
	for split < len(all) && isKernel(all[split], s.wordSize) {
		split++
	}
	*stack = recording.Stack{
		Kernel: all[:split], User: append(stack.User[:0], all[split:]...), Source: recording.Unwound, HasCallers: hasCallers,
		Limited: len(all)-split >= maxFrames || len(s.kernel.addresses()) >= maxFrames*size, Cut: s.inProcess && split == len(all),
	}
	return true
}
