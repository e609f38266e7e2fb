package etl

import (
	"cmp"
	"encoding/binary"
	"slices"
	"sort"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/recording"
	"github.com/stackloom/stackloom/recording/internal/held"
)

// maxFrames is as many as Windows walks.
const maxFrames = 192

// A sample has its stack in parts, which are events of their own.
type sample struct {
	*event
	kernel, user *event // a key without a definition stands for a part that is lost
	inProcess    bool   // so that it should have a user part
}

// ownerSize is that of the time, pid and tid of its sample, with which a part of a stack begins.
const ownerSize = 16

func isKernel(address uint64, wordSize uint8) bool {
	return address >= 0xffff000000000000 || wordSize == 4 && address >= 0x80000000
}

// addresses returns those of a stack or of a key's definition, packed.
func (e *event) addresses() []byte {
	switch {
	case e == nil:
		return nil
	case e.hook == hookStack:
		return e.payload[min(ownerSize, len(e.payload)):]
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
	parts := make([]*event, len(events))
	next := map[key]*event{}
	for i, e := range slices.Backward(events) {
		c := e.read()
		switch e.hook {
		case hookKeyDeleted, hookKeyAtEnd:
			next[key{c.Uint(int(e.wordSize)), e.endsInKernel()}] = e
		case hookKernelKey, hookUserKey:
			c.Skip(ownerSize)
			parts[i] = cmp.Or(next[key{c.Uint(int(e.wordSize)), e.hook == hookKernelKey}], e)
		case hookStack:
			parts[i] = e
		}
	}
	return parts
}

// An assembler gives samples the parts of their stacks.
type assembler struct {
	samples []sample
	threads map[uint32]*threadSamples
}

// threadSamples has indices of samples, by time.
type threadSamples struct {
	all     []int32
	waiting []int32 // for a user part, which is walked when the thread leaves the kernel
}

// assembleStacks lists the samples, each with the parts that have its time and thread.
func assembleStacks(events []*event) []sample {
	a := assembler{threads: map[uint32]*threadSamples{}}
	for i, part := range bindKeys(events) {
		e := events[i]
		switch {
		case e.hook == hookSample:
			c := e.readAfterWord()
			t := a.thread(c.U32())
			t.all = append(t.all, int32(len(a.samples)))
			a.samples = append(a.samples, sample{event: e})
		case e.hook == hookThreadEnd:
			c := cursor.At(e.payload, 4) // after the pid
			a.thread(c.U32()).waiting = nil
		case part != nil:
			a.addPart(e, part)
		}
	}
	return a.samples
}

func (a *assembler) thread(tid uint32) *threadSamples {
	t := a.threads[tid]
	if t == nil {
		t = &threadSamples{}
		a.threads[tid] = t
	}
	return t
}

// addPart takes an event that is a part or refers to one, and that part.
func (a *assembler) addPart(e, part *event) {
	c := e.read()
	time := c.U64()
	pid := int32(c.U32())
	t := a.thread(c.U32())
	owner, isOwned := a.sampleAt(t, time)
	isKernelPart := e.hook == hookKernelKey || e.hook == hookStack && e.endsInKernel()
	if isKernelPart {
		if isOwned {
			a.setKernelPart(t, owner, part, pid)
		}
		return
	}
	if isOwned {
		a.setUserPart(t, owner, part)
	}
	for _, waiting := range t.waiting {
		a.samples[waiting].user = part
	}
	t.waiting = t.waiting[:0]
}

// sampleAt returns the index of a thread's sample of that time.
func (a *assembler) sampleAt(t *threadSamples, time uint64) (index int32, found bool) {
	if len(t.all) == 0 {
		return 0, false
	}
	at := len(t.all) - 1 // which it nearly always is
	if a.samples[t.all[at]].time > time {
		at = sort.Search(at, func(i int) bool { return a.samples[t.all[i]].time >= time })
	}
	index = t.all[at]
	return index, a.samples[index].time == time
}

func (a *assembler) setKernelPart(t *threadSamples, index int32, part *event, pid int32) {
	const idleProcess, systemProcess, noProcess = 0, 4, -1
	s := &a.samples[index]
	s.kernel = part
	s.inProcess = pid != idleProcess && pid != systemProcess && pid != noProcess
	if s.inProcess && s.user == nil {
		t.waiting = append(t.waiting, index)
	}
}

func (a *assembler) setUserPart(t *threadSamples, index int32, part *event) {
	s := &a.samples[index]
	s.user = part
	// A sample in user code shows that the thread has left the kernel, so what still waits has lost its part.
	if s.kernel == nil && !s.inKernel() {
		t.waiting = slices.DeleteFunc(t.waiting, func(waiting int32) bool { return waiting < index })
	}
}

func (s *sample) address() uint64 {
	c := s.read()
	return c.Uint(int(s.wordSize))
}

func (s *sample) inKernel() bool { return isKernel(s.address(), s.wordSize) }

// A decoder's payloads are indices into it.
type decoder []sample

const indexSize = 4

func (d decoder) DecodeStack(payload []byte, stack *recording.Stack) bool {
	s := &d[binary.LittleEndian.Uint32(payload)]
	size := int(s.wordSize)
	*stack = recording.Stack{Kernel: stack.Kernel, User: stack.User, Source: recording.Unwound}
	clearChains(stack)
	for _, packed := range [...][]byte{s.kernel.addresses(), s.user.addresses()} {
		for address := range held.Addresses(packed, size) {
			s.chainFor(stack, address).Add(address)
		}
	}
	// Without its innermost part, what remains of a stack would be taken for the sampled code's callers.
	startsInKernel := stack.Kernel.Len() > 0
	stack.HasCallers = (startsInKernel || stack.User.Len() > 0) && startsInKernel == s.inKernel()
	if !stack.HasCallers {
		clearChains(stack)
		s.chainFor(stack, s.address()).Add(s.address())
	}
	stack.AtDepthLimit = stack.User.Len() >= maxFrames || len(s.kernel.addresses()) >= maxFrames*size
	stack.PartMissing = s.inProcess && stack.User.Len() == 0
	return true
}

func clearChains(stack *recording.Stack) {
	stack.Kernel.Truncate(0)
	stack.User.Truncate(0)
}

// chainFor returns the chain that the next address belongs to. The kernel's ends at the first of user code.
func (s *sample) chainFor(stack *recording.Stack, address uint64) *cpu.Chain {
	if stack.User.Len() == 0 && isKernel(address, s.wordSize) {
		return &stack.Kernel
	}
	return &stack.User
}
