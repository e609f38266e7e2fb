package profile

import (
	"math"
	"slices"
)

// A SpanNameID is an index into Profile.SpanNames.
type SpanNameID uint32

// A Span is a named stretch of a thread's time, such as a frame of a game or a request to a server.
// The spans of a thread may nest and overlap.
type Span struct {
	Start, End int64 // nanoseconds on the recording's clock; End is not before Start, and is not part of the span
	Thread     ThreadID
	Name       SpanNameID
}

// Duration returns the span's length in nanoseconds.
func (s Span) Duration() int64 { return s.End - s.Start }

// A Mark is a named moment of a thread, such as the hit of a tracepoint.
type Mark struct {
	Time   int64
	Thread ThreadID
	Name   SpanNameID
}

// WithSpans returns the profile with the spans and marks of a log that was kept during the recording, on its clock.
//
// Unlike Merge, it takes threads of the same pid and tid to be the same, and does not count the log as a run.
// It adds a warning if the log's times or processes are not those of the samples.
func (p *Profile) WithSpans(log *Profile) *Profile {
	with := *p
	with.Threads = slices.Clip(p.Threads)
	with.clipSpans()
	with.Warnings = slices.Concat(p.Warnings, log.Warnings, p.misfits(log))
	if len(p.Inputs) == 0 {
		with.Inputs = log.Inputs
	}
	threads := with.matchThreads(log.Threads)
	with.addSpans(log, func(id ThreadID) ThreadID { return threads[id] })
	return &with
}

// clipSpans lets a copy of a profile add to the tables of spans without writing to the original's.
func (p *Profile) clipSpans() {
	p.SpanNames = slices.Clip(p.SpanNames)
	p.Spans = slices.Clip(p.Spans)
	p.Marks = slices.Clip(p.Marks)
}

// matchThreads returns the profile's id of each thread, which is that under its last name. It adds those it lacks.
func (p *Profile) matchThreads(threads []Thread) []ThreadID {
	type ids struct{ pid, tid int32 }
	known := map[ids]ThreadID{}
	runOf := map[int32]int{} // by pid
	for id, thread := range p.Threads {
		known[ids{thread.PID, thread.TID}] = ThreadID(id)
		runOf[thread.PID] = thread.Run
	}
	matched := make([]ThreadID, len(threads))
	for i, thread := range threads {
		id, isKnown := known[ids{thread.PID, thread.TID}]
		if !isKnown {
			id = ThreadID(len(p.Threads))
			thread.Run = runOf[thread.PID]
			p.Threads = append(p.Threads, thread)
		}
		matched[i] = id
	}
	return matched
}

// misfits returns warnings about a log that cannot be of the sampled time or processes.
func (p *Profile) misfits(log *Profile) (warnings []string) {
	if len(p.Samples) == 0 {
		return nil
	}
	var first, last int64 = math.MaxInt64, math.MinInt64
	for i := range p.Samples {
		first = min(first, p.Samples[i].Time)
		last = max(last, p.Samples[i].End())
	}
	if from, to := log.SpanTimes(); to < first || from > last {
		warnings = append(warnings, "no span or mark lies in the time of the samples: "+
			"log them on the recording's clock, which is CLOCK_MONOTONIC for stackloom record and perf record -k mono")
	}
	sampled := map[int32]bool{}
	for _, thread := range p.Threads {
		sampled[thread.PID] = true
	}
	if !slices.ContainsFunc(log.Threads, func(t Thread) bool { return sampled[t.PID] }) {
		warnings = append(warnings, "no span or mark is of a sampled process: "+
			"log the pid and tid that the recorder sees, which differ from those inside a container")
	}
	return warnings
}

// SpanTimes returns the first and the last time of all spans and marks. Without any, last is before first.
func (p *Profile) SpanTimes() (first, last int64) {
	first, last = math.MaxInt64, math.MinInt64
	for _, span := range p.Spans {
		first = min(first, span.Start)
		last = max(last, span.End)
	}
	for _, mark := range p.Marks {
		first = min(first, mark.Time)
		last = max(last, mark.Time)
	}
	return first, last
}

// addSpans adds the other profile's spans and marks, given the new ids of its threads.
func (p *Profile) addSpans(from *Profile, threadOf func(ThreadID) ThreadID) {
	names := p.addSpanNames(from.SpanNames)
	for _, span := range from.Spans {
		span.Thread = threadOf(span.Thread)
		span.Name = names[span.Name]
		p.Spans = append(p.Spans, span)
	}
	for _, mark := range from.Marks {
		mark.Thread = threadOf(mark.Thread)
		mark.Name = names[mark.Name]
		p.Marks = append(p.Marks, mark)
	}
}

// addSpanNames returns the id of each name, and adds those that are new.
func (p *Profile) addSpanNames(names []string) []SpanNameID {
	known := map[string]SpanNameID{}
	for id, name := range p.SpanNames {
		known[name] = SpanNameID(id)
	}
	ids := make([]SpanNameID, len(names))
	for i, name := range names {
		id, isKnown := known[name]
		if !isKnown {
			id = SpanNameID(len(p.SpanNames))
			p.SpanNames = append(p.SpanNames, name)
		}
		ids[i] = id
	}
	return ids
}

// selectSpans replaces the spans and the marks. A span is never cut, as its length is what it has to tell.
func (p *Profile) selectSpans(f *Filter, threads []bool) {
	spans, marks := p.Spans, p.Marks
	p.Spans, p.Marks = nil, nil
	for _, span := range spans {
		from, to := f.overlap(span.Start, span.End)
		if threads[span.Thread] && (from < to || f.AdmitsTime(span.Start)) {
			p.Spans = append(p.Spans, span)
		}
	}
	for _, mark := range marks {
		if threads[mark.Thread] && f.AdmitsTime(mark.Time) {
			p.Marks = append(p.Marks, mark)
		}
	}
}
