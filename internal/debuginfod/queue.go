package debuginfod

import (
	"context"
	"slices"
	"sync"
)

// A Queue lets one request start at a time, the heaviest first. So a dead server
// costs one time-out, and whatever arrives before a server fails is what matters most.
type Queue struct {
	mu      sync.Mutex
	held    bool
	waiting []*Ticket
	running *Ticket
}

// A Ticket is a place in a Queue.
type Ticket struct {
	queue  *Queue
	weight uint64
	urgent bool
	turn   chan struct{}
}

// Hold keeps back all but urgent tickets, while their weights are not known, or lets them go.
func (q *Queue) Hold(held bool) { q.change(func() { q.held = held }) }

// Join returns a new ticket. It has to be given to Fetch, or be Done.
func (q *Queue) Join() *Ticket { return q.add(&Ticket{}) }

// JoinUrgently is Join for a file that something is waiting for.
func (q *Queue) JoinUrgently() *Ticket { return q.add(&Ticket{urgent: true}) }

func (q *Queue) add(t *Ticket) *Ticket {
	t.queue = q
	t.turn = make(chan struct{})
	q.change(func() { q.waiting = append(q.waiting, t) })
	return t
}

// Weigh sets the ticket's importance.
func (t *Ticket) Weigh(weight uint64) { t.queue.change(func() { t.weight = weight }) }

// Hurry makes the ticket urgent.
func (t *Ticket) Hurry() { t.queue.change(func() { t.urgent = true }) }

// Done lets the next ticket go. It may be called more than once.
func (t *Ticket) Done() {
	q := t.queue
	q.change(func() {
		q.waiting = slices.DeleteFunc(q.waiting, func(other *Ticket) bool { return other == t })
		if q.running == t {
			q.running = nil
		}
	})
}

func (t *Ticket) wait(ctx context.Context) error {
	select {
	case <-t.turn:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// change applies a change, and then gives the next ticket its turn if none is running.
func (q *Queue) change(apply func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	apply()
	if q.running != nil {
		return
	}
	q.running = q.next()
	if q.running != nil {
		close(q.running.turn)
	}
}

// next returns the first urgent ticket, or else the heaviest unless the queue is held, or nil.
func (q *Queue) next() (heaviest *Ticket) {
	for _, t := range q.waiting {
		if t.urgent {
			return t
		}
		if !q.held && (heaviest == nil || t.weight > heaviest.weight) {
			heaviest = t
		}
	}
	return heaviest
}
