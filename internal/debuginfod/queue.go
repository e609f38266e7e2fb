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
func (q *Queue) Join(urgent bool) *Ticket {
	t := &Ticket{queue: q, urgent: urgent, turn: make(chan struct{})}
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
		if q.waiting = slices.DeleteFunc(q.waiting, func(other *Ticket) bool { return other == t }); q.running == t {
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

func (q *Queue) change(apply func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if apply(); q.running != nil {
		return
	}
	for _, t := range q.waiting {
		best := q.running
		if (t.urgent || !q.held) && (best == nil || !best.urgent && (t.urgent || t.weight > best.weight)) {
			q.running = t
		}
	}
	if q.running != nil {
		close(q.running.turn)
	}
}
