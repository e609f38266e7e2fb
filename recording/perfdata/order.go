package perfdata

import (
	"sort"

	"github.com/stackloom/stackloom/internal/radix"
)

// A queued is a record that waits for its turn.
type queued struct {
	time         uint64
	chunk        *chunk
	offset, size uint32
}

// An order sorts records by time, as perf's ordered_events does. perf empties the
// buffers of all CPUs in rounds, so a record that is still to come can be older
// than one of the last round, but not than any of the round before.
type order struct {
	queue        []queued
	next, ready  int    // queue[next:ready] is sorted and safe to emit
	sorted       int    // length of the queue after the last sort
	latest       uint64 // time of the newest record so far
	safe         uint64 // no record that is still to come after this round is older
	previous     uint64 // time of the last record, which one without a time shares
	ignoreRounds bool
	emitted      int
	sorter       radix.Sorter[queued]
}

func (o *order) push(q queued) {
	o.queue = append(o.queue, q)
	o.previous = q.time
}

func (o *order) hasReady() bool { return o.next < o.ready }

func (o *order) pop() (queued, bool) {
	if !o.hasReady() {
		return queued{}, false
	}
	o.next++
	o.emitted++
	return o.queue[o.next-1], true
}

func (o *order) endRound() {
	// Waiting for the queue to grow keeps the total cost linear when many records are held back.
	if !o.ignoreRounds && len(o.queue)-o.sorted >= (o.sorted-o.next)/2 {
		o.release(o.safe)
	}
	o.safe = o.latest
}

func (o *order) releaseAll() { o.release(^uint64(0)) }

func (o *order) release(limit uint64) {
	o.queue = o.queue[:copy(o.queue, o.queue[o.next:])]
	o.sorter.Sort(o.queue, func(q *queued) uint64 { return q.time })
	o.next = 0
	o.sorted = len(o.queue)
	o.ready = sort.Search(len(o.queue), func(i int) bool { return o.queue[i].time > limit })
}

func (o *order) shareEmitted() float64 {
	return float64(o.emitted) / float64(max(o.emitted+len(o.queue)-o.next, 1))
}
