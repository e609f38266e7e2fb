package resolve

import (
	"slices"

	"github.com/stackloom/stackloom/internal/naming"
	"github.com/stackloom/stackloom/internal/radix"
	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/profile"
)

// Query asks for an offset and returns at once. Equal queries share one handle.
func (m *Module) Query(offset uint64) *Query {
	m.mu.Lock()
	defer m.mu.Unlock()
	if q := m.queries[offset]; q != nil {
		return q
	}
	if len(m.spare) == 0 {
		const mostAtOnce = 1024
		m.spare = make([]Query, min(len(m.queries)+1, mostAtOnce))
	}
	q := &m.spare[0]
	m.spare = m.spare[1:]
	m.queries[offset] = q
	m.enqueue(q, offset)
	m.resolver.symbolsDiscovered.Add(1)
	m.dispatch()
	return q
}

// QueryAll is Query for offsets that have not been asked for before. It is faster, above all if
// they are in order, but its handles are its own: an offset that is asked for again is resolved again.
func (m *Module) QueryAll(offsets []uint64) []Query {
	queries := make([]Query, len(offsets))
	m.mu.Lock()
	defer m.mu.Unlock()
	m.queue = slices.Grow(m.queue, len(offsets))
	for i, offset := range offsets {
		m.enqueue(&queries[i], offset)
	}
	m.resolver.symbolsDiscovered.Add(int64(len(offsets)))
	m.dispatch()
	return queries
}

func (m *Module) enqueue(q *Query, offset uint64) {
	q.module = m
	q.offset = offset
	m.queue = append(m.queue, q)
}

// pendingOffsets is the module's naming.Pending. While the module is loading, the queue only grows.
func (m *Module) pendingOffsets(n int) (offsets []uint64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, q := range m.queue[min(n, len(m.queue)):] {
		offsets = append(offsets, q.offset)
	}
	return offsets
}

// dispatch starts workers for the queue, or fails it if there will be none. The lock must be held.
func (m *Module) dispatch() {
	if m.info.Status == profile.ModulePending {
		return
	}
	if m.running == 0 {
		// Neighbours share units and functions, so workers then seldom wait for each other.
		radix.Sort(m.queue, func(q **Query) uint64 { return (*q).offset })
	}
	if !m.startWorkers() {
		m.failQueue()
	}
}

// startWorkers reports whether the queue will be served.
func (m *Module) startWorkers() bool {
	if m.source == nil || m.resolver.ctx.Err() != nil {
		return false
	}
	for m.running < workers.Count() && len(m.queue) > m.running*batchSize {
		if !m.resolver.start(m.work) {
			return false
		}
		m.running++
	}
	return true
}

func (m *Module) failQueue() {
	status := profile.NameNotLoaded
	if m.info.Status == profile.ModuleMismatch {
		status = profile.NameMismatch
	}
	for _, q := range m.queue {
		m.resolver.answer(q, Result{Status: status, Address: q.offset})
	}
	m.queue = nil
	m.changed.Broadcast()
}

// unnamedStatus returns the status of an offset for which a module in some state has no name.
func unnamedStatus(status profile.ModuleStatus) profile.NameStatus {
	switch status {
	case profile.ModuleFailed:
		return profile.NameNotLoaded
	case profile.ModuleMismatch:
		return profile.NameMismatch
	}
	return profile.NameNotFound
}

// work answers batches of queries until the queue is empty. It holds the lock except while it looks them up.
func (m *Module) work() {
	m.mu.Lock()
	defer m.mu.Unlock()
	b := batch{unnamed: unnamedStatus(m.info.Status), functions: &m.functions}
	for len(m.queue) > 0 && m.source != nil {
		source := m.source
		queries := m.queue[:min(len(m.queue), batchSize)]
		m.queue = m.queue[len(queries):]
		m.mu.Unlock()
		b.resolve(source, queries)
		m.mu.Lock()
		m.publish(&b, queries)
	}
	m.running--
}

func (m *Module) publish(b *batch, queries []*Query) {
	for i, q := range queries {
		m.resolver.answer(q, b.results[i])
	}
	m.info.Lines += b.lines
	if m.failure.note(b.failure.offset, b.failure.err) {
		problem := naming.Explain(m.failure.err)
		m.info.Degraded = true
		m.info.Reason = problem.Reason
		m.info.Remedy = problem.Remedy
	}
	m.changed.Broadcast()
}
