package symbol

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/stackloom/stackloom/internal/format/debuginfo"
	"github.com/stackloom/stackloom/internal/mem"
	"github.com/stackloom/stackloom/internal/radix"
	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/profile"
)

const batchSize = 128

// Query asks for a file offset and returns at once. Equal queries share one handle.
func (m *Module) Query(offset uint64) *Query {
	m.mu.Lock()
	defer m.mu.Unlock()
	q := m.queries[offset]
	if q != nil {
		return q
	}
	if len(m.slab) == 0 {
		m.slab = make([]Query, min(len(m.queries)+1, 1024))
	}
	q, m.slab = &m.slab[0], m.slab[1:]
	q.module, q.offset = m, offset
	m.queries[offset], m.queue = q, append(m.queue, q)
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
		queries[i].module, queries[i].offset = m, offset
		m.queue = append(m.queue, &queries[i])
	}
	m.resolver.symbolsDiscovered.Add(int64(len(offsets)))
	m.dispatch()
	return queries
}

// pendingOffsets returns the queued offsets from the nth on. While the module is loading, the queue only grows.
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
	served := m.source != nil && m.resolver.ctx.Err() == nil
	for served && m.running < workers.Count() && len(m.queue) > m.running*batchSize {
		if served = m.resolver.start(m.work); served {
			m.running++
		}
	}
	if served {
		return
	}
	status := profile.NameNotLoaded
	if m.info.Status == profile.ModuleMismatch {
		status = profile.NameMismatch
	}
	for _, q := range m.queue {
		m.resolver.settle(q, Result{Status: status, Address: q.offset})
	}
	m.queue = nil
	m.changed.Broadcast()
}

func (m *Module) work() {
	m.mu.Lock()
	defer m.mu.Unlock()
	b := batch{unnamed: profile.NameNotFound}
	switch m.info.Status {
	case profile.ModuleFailed:
		b.unnamed = profile.NameNotLoaded
	case profile.ModuleMismatch:
		b.unnamed = profile.NameMismatch
	}
	for len(m.queue) > 0 && m.source != nil {
		queries, from := m.queue[:min(len(m.queue), batchSize)], m.source
		m.queue = m.queue[len(queries):]
		m.mu.Unlock()
		b.resolve(m, from, queries)
		m.mu.Lock()
		for i, q := range queries {
			m.resolver.settle(q, b.results[i])
		}
		if m.info.Lines += b.lines; b.err != nil && (m.damagedAt == 0 || b.errAt < m.damagedAt-1) {
			m.damagedAt, m.info.Degraded = b.errAt+1, true
			problem, _ := errors.AsType[*Problem](asProblem(b.err))
			m.info.Reason, m.info.Remedy = problem.Reason, problem.Remedy
		}
		m.changed.Broadcast()
	}
	m.running--
}

// A batch is the reusable state of one worker.
type batch struct {
	unnamed profile.NameStatus // of an address for which there is no name
	raw     []debuginfo.Frame
	results [batchSize]Result
	ends    [batchSize]int // of each result's frames in raw
	lines   int
	err     error
	errAt   uint64
}

func (b *batch) fail(offset uint64, err error) {
	if err != nil && (b.err == nil || offset < b.errAt) {
		b.err, b.errAt = err, offset
	}
}

func (b *batch) resolve(m *Module, from source, queries []*Query) {
	b.raw, b.lines, b.err = b.raw[:0], 0, nil
	for i, q := range queries {
		r := &b.results[i]
		*r = Result{Status: b.unnamed, Address: q.offset}
		b.fail(q.offset, workers.Guard(func() (err error) {
			b.raw, r.Address, r.Start, err = from.lookup(b.raw, q.offset)
			return err
		}))
		b.ends[i] = len(b.raw)
	}
	frames := make([]Frame, len(b.raw))
	if err := workers.Guard(func() error { m.intern(frames, b.raw); return nil }); err != nil {
		b.fail(queries[0].offset, err)
		return
	}
	start := 0
	for i, end := range b.ends[:len(queries)] {
		if r := &b.results[i]; end > start {
			if r.Frames = frames[start:end:end]; frames[end-1].Function.Name != "" {
				r.Status = profile.NameFound
			}
			r.Shared = b.raw[end-1].Shared
			if frames[start].Line != 0 {
				b.lines++
			}
		}
		start = end
	}
}

var unnamed = &Function{}

// intern copies names out of the mapped files, each once.
func (m *Module) intern(frames []Frame, raw []debuginfo.Frame) {
	m.namesMu.Lock()
	defer m.namesMu.Unlock()
	for i := range raw {
		f := &raw[i]
		frames[i] = Frame{m.function(f), f.File, f.Line, f.Column, f.Discriminator}
	}
}

// function returns the module's one Function for a frame. namesMu must be held.
func (m *Module) function(f *debuginfo.Frame) *Function {
	if len(f.Name) == 0 {
		return unnamed
	}
	borrowed := Function{mem.String(f.Name), profile.Origin{Name: mem.String(f.Origin.Name), File: f.Origin.File, Line: f.Origin.Line}}
	if borrowed.Origin.Name == borrowed.Name {
		borrowed.Origin.Name = ""
	}
	borrowed.Origin.File = oneSpelling(borrowed.Origin.File)
	function := m.functions[borrowed]
	if function == nil {
		function = &Function{strings.Clone(borrowed.Name), borrowed.Origin}
		function.Origin.Name = strings.Clone(borrowed.Origin.Name)
		m.functions[*function] = function
		m.resolver.stringBytes.Add(int64(len(function.Name) + len(function.Origin.Name)))
	}
	return function
}

// oneSpelling returns the same path for a header however the units that include it spell it.
func oneSpelling(file string) string {
	if strings.Contains(file, `\`) { // of Windows, where case does not count
		file = strings.ToLower(strings.ReplaceAll(file, `\`, "/"))
	}
	if strings.Contains(file, "./") || strings.Contains(file, "//") {
		return path.Clean(file)
	}
	return file
}
