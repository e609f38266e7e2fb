package timedpprof

import (
	"errors"

	"github.com/stackloom/stackloom/profile"
)

type storedSpan struct {
	Start, End   int64
	Thread, Name uint32
}

func storeSpan(s profile.Span) storedSpan {
	return storedSpan{Start: s.Start, End: s.End, Thread: uint32(s.Thread), Name: uint32(s.Name)}
}

func (s storedSpan) restore() profile.Span {
	thread := profile.ThreadID(s.Thread)
	return profile.Span{Start: s.Start, End: s.End, Thread: thread, Name: profile.SpanNameID(s.Name)}
}

type storedMark struct {
	Time         int64
	Thread, Name uint32
}

func storeMark(m profile.Mark) storedMark {
	return storedMark{Time: m.Time, Thread: uint32(m.Thread), Name: uint32(m.Name)}
}

func (m storedMark) restore() profile.Mark {
	return profile.Mark{Time: m.Time, Thread: profile.ThreadID(m.Thread), Name: profile.SpanNameID(m.Name)}
}

func (f *Facts) checkSpans() error {
	p := &f.Profile
	isListed := func(thread profile.ThreadID, name profile.SpanNameID) bool {
		return uint(thread) < uint(len(p.Threads)) && uint(name) < uint(len(p.SpanNames))
	}
	for _, span := range p.Spans {
		if !isListed(span.Thread, span.Name) || span.End < span.Start || span.Duration() < 0 {
			return errors.New("a span has no thread, no name or an impossible length")
		}
	}
	for _, mark := range p.Marks {
		if !isListed(mark.Thread, mark.Name) {
			return errors.New("a mark has no thread or no name")
		}
	}
	return nil
}
