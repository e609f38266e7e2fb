package pipeline

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/stackloom/stackloom/internal/process"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/recording"
	"github.com/stackloom/stackloom/unwind"
)

// Labels of threads and events. A positive one is the id in the profile plus one.
const (
	unseen   = 0
	excluded = -1
)

// A sequencer walks one recording. It owns the profile's threads, events and losses.
type sequencer struct {
	*pipeline
	reader   recording.Reader
	source   *moduleSource
	table    *process.Table
	sleeps   sleepTracker
	runtimes *runtimeTracker
	events   []int // labels, by the recording's own index
}

func newSequencer(p *pipeline, reader recording.Reader) *sequencer {
	source := p.modules.newSource(reader.Info())
	p.profile.Inputs = append(p.profile.Inputs, profile.Input{Recorder: reader.Info().Recorder})
	return &sequencer{
		pipeline: p,
		reader:   reader,
		source:   source,
		table:    process.NewTable(source.moduleOf),
		sleeps:   sleepTracker{profile: p.profile},
		runtimes: newRuntimeTracker(p.profile),
	}
}

// input returns the profile's entry for this recording.
func (s *sequencer) input() *profile.Input { return &s.profile.Inputs[len(s.profile.Inputs)-1] }

func (s *sequencer) run(ctx context.Context, submit func(*job)) error {
	for ctx.Err() == nil {
		j := <-s.free
		if err := s.reader.Next(&j.batch); err != nil {
			s.free <- j
			if errors.Is(err, io.EOF) {
				return nil
			}
			return err
		}
		j.samples, j.info.pointerAuthMask, j.info.android = j.samples[:0], s.reader.Info().PointerAuthMask, s.reader.Info().Simpleperf
		for i := range j.batch.Records {
			switch r := &j.batch.Records[i]; change := r.Change.(type) {
			case nil:
				s.addSample(j, r)
			case *recording.Lost:
				s.profile.Lost += change.Count
				s.input().Lost += change.Count
				s.profile.LossTimes = append(s.profile.LossTimes, r.Time)
			case recording.Switch:
				s.addSwitch(r, change)
			case recording.Throttle:
				s.profile.Throttled++
				s.input().Throttled++
			case *recording.Mapping:
				s.runtimes.apply(r)
				if m := s.source.underWine(change, func() unwind.AddressSpace { return s.table.Space(r.PID) }); m != nil {
					r.Change = m
					s.table.Apply(r)
				}
			default:
				s.runtimes.apply(r)
				s.table.Apply(r)
			}
		}
		submit(j)
	}
	return ctx.Err()
}

func (s *sequencer) addSample(j *job, r *recording.Record) {
	if r.Deferred {
		if thread := s.table.Thread(r.PID, r.TID); thread.Label != excluded {
			j.samples = append(j.samples, pending{record: r, view: s.table.View(thread), deferred: true})
		}
		return
	}
	event := s.eventLabel(r.Event)
	if event == excluded || !s.Filter.AdmitsTime(r.Time) {
		return
	}
	thread := s.labelled(r)
	if thread.Label == excluded {
		return
	}
	sample := profile.Sample{Time: r.Time, Weight: r.Weight, Thread: profile.ThreadID(thread.Label - 1), CPU: int16(r.CPU), Event: profile.EventID(event - 1)}
	if r.Derived && s.Filter.Event == "" {
		sample.Flags = profile.Derived
	}
	s.sleeps.sampled(r.TID, &sample, s.sequenced)
	s.sequenced++
	totals := &s.profile.Events[sample.Event]
	totals.Samples++
	totals.Weight += r.Weight
	j.samples = append(j.samples, pending{Sample: sample, record: r, view: s.table.View(thread)})
}

func (s *sequencer) labelled(r *recording.Record) *process.Thread {
	thread := s.table.Thread(r.PID, r.TID)
	if thread.Label == unseen {
		thread.Label = excluded
		t := profile.Thread{PID: thread.PID, TID: thread.TID, Name: thread.Name, Recorder: s.input().Recorder}
		if s.Filter.AdmitsThread(t) {
			s.profile.Threads = append(s.profile.Threads, t)
			thread.Label = len(s.profile.Threads)
			s.runtimes.addThread(thread.PID, profile.ThreadID(thread.Label-1))
		}
	}
	return thread
}

func (s *sequencer) addSwitch(r *recording.Record, change recording.Switch) {
	switch s.sleeps.exact = true; {
	case !change.Out && s.Filter.To != 0:
		s.sleeps.resume(r.TID, min(r.Time, s.Filter.To))
	case !change.Out:
		s.sleeps.resume(r.TID, r.Time)
	case r.TID > 0 && s.Filter.AdmitsTime(r.Time) && s.labelled(r).Label != excluded:
		s.sleeps.leave(r.TID, profile.ThreadID(s.labelled(r).Label-1), r.Time, -1)
	}
}

func (s *sequencer) eventLabel(index int) int {
	for len(s.events) <= index {
		s.events = append(s.events, unseen)
	}
	if s.events[index] != unseen {
		return s.events[index]
	}
	event, events := s.reader.Info().Events[index], &s.profile.Events
	known := slices.IndexFunc(*events, func(e profile.Event) bool { return e.Name == event.Name })
	switch {
	case !s.Filter.AdmitsEvent(event.Name):
		s.events[index], s.skipped = excluded, append(s.skipped, event.Name)
	case known >= 0:
		s.events[index] = known + 1
	default:
		*events = append(*events, profile.Event{Name: event.Name, Unit: event.Unit, StackCopy: event.StackCopy, Switch: event.Switch})
		s.events[index], s.eventRanks = len(*events), append(s.eventRanks, event.Rank)
	}
	return s.events[index]
}
