package collect

import (
	"github.com/stackloom/stackloom/internal/sequence"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/recording"
	"github.com/stackloom/stackloom/unwind"
)

const (
	groupSize = 8
	cacheLine = 64
)

// A warmer brings the bytes that a group of samples will need into the cache.
// Unwinding is a chain of loads that each wait for the last, and a recording is
// never in the cache. Loads that depend on nothing overlap their waits instead.
type warmer struct {
	// Where the return addresses were in the last stack of some threads. Most will be there again.
	slots [16][]unwind.Node
	sum   byte // keeps the compiler from dropping the loads
}

func (w *warmer) warmRecords(samples []sequence.Sample) {
	const headSize = 6 * cacheLine // the fixed fields and the registers
	sum := w.sum
	for i := range samples {
		if p := samples[i].Record.Payload; len(p) >= headSize {
			sum += p[0] + p[cacheLine] + p[2*cacheLine] + p[3*cacheLine] + p[4*cacheLine] + p[len(p)-1]
		}
	}
	w.sum = sum
}

func (w *warmer) warmCopy(thread profile.ThreadID, s *recording.Stack) {
	if !s.HasRegs {
		return
	}
	const topSize = 1 << 10 // the innermost frames are seldom where they were
	sum := w.sum
	stack := s.Copy
	for top := stack[:min(len(stack), topSize)]; len(top) >= 4*cacheLine; top = top[4*cacheLine:] {
		sum += top[0] + top[cacheLine] + top[2*cacheLine] + top[3*cacheLine]
	}
	sp, _ := s.Regs.Get(s.Regs.Arch.Layout().SP)
	for _, caller := range w.slots[int(thread)%len(w.slots)] {
		if at := caller.SP - 1 - uint32(sp); uint64(at) < uint64(len(stack)) {
			sum += stack[at]
		}
	}
	w.sum = sum
}

func (w *warmer) learn(thread profile.ThreadID, nodes []unwind.Node) {
	slots := &w.slots[int(thread)%len(w.slots)]
	*slots = append((*slots)[:0], nodes...)
}
