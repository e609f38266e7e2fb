package resolve

import (
	"github.com/stackloom/stackloom/internal/format/debuginfo"
	"github.com/stackloom/stackloom/internal/naming"
	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/profile"
)

const batchSize = 128

// A failure is the error of the lowest offset whose look-up failed. Unlike the first, that does not depend on timing.
type failure struct {
	offset uint64
	err    error
}

// note reports whether it took the error.
func (f *failure) note(offset uint64, err error) bool {
	if err == nil || f.err != nil && f.offset <= offset {
		return false
	}
	*f = failure{offset: offset, err: err}
	return true
}

// A batch is the reusable state of one worker.
type batch struct {
	unnamed   profile.NameStatus // of an offset for which there is no name
	functions *functionTable

	borrowed []debuginfo.Frame // of all its queries, with names that lie in the mapped files
	ends     [batchSize]int    // of each query's frames in borrowed
	results  [batchSize]Result
	lines    int // results that have one
	failure  failure
}

func (b *batch) resolve(source naming.Source, queries []*Query) {
	b.borrowed = b.borrowed[:0]
	b.lines = 0
	b.failure = failure{}
	for i, q := range queries {
		b.lookup(source, q.offset, &b.results[i])
		b.ends[i] = len(b.borrowed)
	}
	var frames []Frame
	err := workers.Guard(func() error {
		frames = b.functions.copyFrames(b.borrowed)
		return nil
	})
	if err != nil {
		b.failure.note(queries[0].offset, err)
		return
	}
	start := 0
	for i, end := range b.ends[:len(queries)] {
		if end > start {
			b.setFrames(&b.results[i], frames[start:end:end])
			b.results[i].Shared = b.borrowed[end-1].Shared
		}
		start = end
	}
}

// lookup leaves the frames in borrowed.
func (b *batch) lookup(source naming.Source, offset uint64, result *Result) {
	*result = Result{Status: b.unnamed, Address: offset}
	err := workers.Guard(func() error {
		answer, err := source.Lookup(b.borrowed, offset)
		b.borrowed = answer.Frames
		result.Address = answer.Address
		result.Start = answer.Start
		return err
	})
	b.failure.note(offset, err)
}

func (b *batch) setFrames(result *Result, chain []Frame) {
	result.Frames = chain
	if chain[len(chain)-1].Function.Name != "" {
		result.Status = profile.NameFound
	}
	if chain[0].Line != 0 {
		b.lines++
	}
}
