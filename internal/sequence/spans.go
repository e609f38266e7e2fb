package sequence

import (
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/recording"
)

func (s *Sequencer) addSpan(r *recording.Record, span *recording.Span) {
	label := s.labelled(r).Label
	if label == excluded {
		return
	}
	s.profile.Spans = append(s.profile.Spans, profile.Span{
		Start:  r.Time,
		End:    span.End,
		Thread: profile.ThreadID(label - 1),
		Name:   s.ledger.spanName(span.Name),
	})
}

func (s *Sequencer) addMark(r *recording.Record, name string) {
	label := s.labelled(r).Label
	if label == excluded {
		return
	}
	mark := profile.Mark{Time: r.Time, Thread: profile.ThreadID(label - 1), Name: s.ledger.spanName(name)}
	s.profile.Marks = append(s.profile.Marks, mark)
}

// markTracepoint adds a mark for a sample of a tracepoint. One that is a thread leaving the CPU shows as a sleep.
func (s *Sequencer) markTracepoint(r *recording.Record) {
	event := &s.machine.Info.Events[r.Event]
	if event.Tracepoint && !event.Switch && !r.Derived {
		s.addMark(r, event.Name)
	}
}

// spanName returns the id of a name, which it adds to the profile if that is new.
func (l *Ledger) spanName(name string) profile.SpanNameID {
	id, isKnown := l.spanNames[name]
	if !isKnown {
		id = profile.SpanNameID(len(l.profile.SpanNames))
		l.spanNames[name] = id
		l.profile.SpanNames = append(l.profile.SpanNames, name)
	}
	return id
}

// NameThreads gives the threads of a log the names that the recordings know, even of threads that have no samples.
func (l *Ledger) NameThreads(threads []profile.Thread) {
	for i := range threads {
		for _, table := range l.processes {
			if name, isKnown := table.NameOf(threads[i].PID, threads[i].TID); isKnown {
				threads[i].Name = name
			}
		}
	}
}
