package perfdata

import (
	"math"

	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/recording"
)

// perf record --off-cpu has a BPF program measure each sleep and collect its user stack.
const (
	offCPUName   = "offcpu-time"
	offCPUFrames = 32

	// afterAll is the place in the order of the totals that perf appends, whose own times are made up.
	afterAll = math.MaxInt64
)

// completeOffCPU corrects a sample of a BPF program. In the form with raw data, the
// sample's own fields are of whichever thread made way for the one that slept.
func (r *Reader) completeOffCPU(a *attr, sample *recording.Record) {
	if sample.Time == afterAll {
		sample.Time = int64(r.order.latest)
	}
	if a.name != offCPUName || !a.has(sampleRaw) {
		return
	}
	c := a.rawData(sample.Payload)
	readThread(&c, sample)
	sample.Weight = c.U64()
	sample.Decoder = offCPUChain{a}
}

func (a *attr) rawData(record []byte) cursor.Cursor {
	c := cursor.At(record, uint64(a.fixedSize))
	if a.has(sampleRead) {
		a.counters(&c)
	}
	if a.has(sampleCallchain) {
		c.Array(c.U64(), 8)
	}
	return c.Sub(uint64(c.U32()))
}

// An offCPUChain decodes the chain in a sample's raw data.
type offCPUChain struct{ *attr }

// DecodeStack implements recording.StackDecoder.
func (o offCPUChain) DecodeStack(record []byte, s *recording.Stack) bool {
	o.reset(s)
	c := o.rawData(record)
	c.Skip(16) // pid, tid, period
	o.splitChain(c.Array(c.U64(), 8), s, &s.User)
	s.HasCallers = true
	if s.User.Len() == 0 {
		s.User.Add(0)
	}
	return !c.Failed()
}
