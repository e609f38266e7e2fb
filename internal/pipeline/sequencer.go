package pipeline

import (
	"context"
	"errors"
	"io"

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
	tracker  *sleepTracker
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
		tracker:  newSleepTracker(p.profile),
		runtimes: newRuntimeTracker(p.profile),
	}
}

// input returns the profile's entry for this recording.
func (s *sequencer) input() *profile.Input { return &s.profile.Inputs[len(s.profile.Inputs)-1] }

func (s *sequencer) run(ctx context.Context, submit func(*job)) error {
	for ctx.Err() == nil {
		j := <-s.free
		if err := s.fill(j); err != nil {
			s.free <- j
			if !errors.Is(err, io.EOF) {
				return err
			}
			s.sleeps = append(s.sleeps, s.tracker.finish(s.profile)...)
			return nil
		}
		submit(j)
	}
	return ctx.Err()
}

// fill reads the next batch into a job.
func (s *sequencer) fill(j *job) error {
	if err := s.reader.Next(&j.batch); err != nil {
		return err
	}
	j.samples = j.samples[:0]
	j.info.pointerAuthMask = s.reader.Info().PointerAuthMask
	j.info.android = s.reader.Info().Simpleperf
	for i := range j.batch.Records {
		var err error
		if r := &j.batch.Records[i]; r.Change == nil {
			err = s.addSample(j, r)
		} else {
			err = s.addChange(r)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *sequencer) addChange(r *recording.Record) error {
	switch change := r.Change.(type) {
	case *recording.Lost:
		if s.profile.Lost+change.Count < change.Count {
			return profile.ErrLossOverflow
		}
		s.profile.Lost += change.Count
		s.input().Lost += change.Count
		s.profile.LossTimes = append(s.profile.LossTimes, r.Time)
	case recording.Switch:
		s.addSwitch(r, change)
	case recording.Exit:
		s.tracker.ended(r.TID, r.Time)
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
		s.trackThread(r)
	}
	return nil
}

// trackThread tells the tracker of a thread that has started or changed its name during the recording.
func (s *sequencer) trackThread(r *recording.Record) {
	switch change := r.Change.(type) {
	case *recording.Fork:
		if !change.Listed {
			s.tracker.started(r.TID, r.Time)
		}
	case *recording.Comm:
		if r.Time != 0 && s.table.Thread(r.PID, r.TID).Label == unseen {
			s.tracker.renamed(r.TID, r.Time)
		}
	}
}

func (s *sequencer) addSample(j *job, r *recording.Record) error {
	if r.Deferred {
		if thread := s.table.Thread(r.PID, r.TID); thread.Label != excluded {
			j.samples = append(j.samples, pending{record: r, view: s.table.View(thread), deferred: true})
		}
		return nil
	}
	s.tracker.tick(r.Time)
	label, err := s.eventLabel(r.Event)
	if err != nil || label == excluded {
		return err
	}
	thread := s.labelled(r)
	if thread.Label == excluded {
		return nil
	}
	sample := profile.Sample{
		Time:   r.Time,
		Weight: r.Weight,
		Thread: profile.ThreadID(thread.Label - 1),
		CPU:    int16(r.CPU),
		Event:  profile.EventID(label - 1),
	}
	if r.Derived && s.Filter.Event == "" {
		sample.Flags = profile.Derived
	}
	if !s.track(r, &sample) {
		return nil
	}
	s.sequenced++
	j.samples = append(j.samples, pending{Sample: sample, record: r, view: s.table.View(thread)})
	return s.profile.Events[sample.Event].Add(&sample)
}

// track tells the tracker of a sample, and reports whether the sample is needed.
func (s *sequencer) track(r *recording.Record, sample *profile.Sample) bool {
	isNeeded := s.Filter.AdmitsTime(r.Time)
	if r.Derived { // it says nothing new of its thread, not even if it counts switches
		s.tracker.seen(r.TID, sample.Thread, r.Time)
		return isNeeded
	}
	s.tracker.sampled(r.TID, sample.Thread, r.Time)
	if !s.profile.Events[sample.Event].Switch {
		return isNeeded
	}
	// A sleep that begins before the selected times may reach into them, and needs its stack then.
	isNeeded = isNeeded || r.Time < s.Filter.From
	index := noSample
	if isNeeded {
		index = s.sequenced
	}
	s.tracker.hasSwitches = true
	s.tracker.left(r.TID, sample.Thread, r.Time, index)
	return isNeeded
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
	s.tracker.hasSwitches = true
	s.tracker.exact = true
	s.tracker.tick(r.Time)
	if r.TID <= 0 {
		return
	}
	if !change.Out {
		s.tracker.wake(r.TID, r.Time)
	}
	label := s.labelled(r).Label
	switch {
	case label == excluded:
	case change.Out:
		s.tracker.left(r.TID, profile.ThreadID(label-1), r.Time, noSample)
	default:
		s.tracker.returned(r.TID, profile.ThreadID(label-1), r.Time)
	}
}

func (s *sequencer) eventLabel(index int) (int, error) {
	for len(s.events) <= index {
		s.events = append(s.events, unseen)
	}
	if s.events[index] != unseen {
		return s.events[index], nil
	}
	e := s.reader.Info().Events[index]
	event := profile.Event{Name: e.Name, Unit: e.Unit, StackCopy: e.StackCopy, Switch: e.Switch}
	if !s.Filter.Admits(event) {
		s.events[index] = excluded
		s.skipped = append(s.skipped, e.Name)
		return excluded, nil
	}
	id, err := s.profile.AddEvent(event)
	if err != nil {
		return excluded, err
	}
	if int(id) == len(s.eventRanks) {
		s.eventRanks = append(s.eventRanks, e.Rank)
	}
	s.events[index] = int(id) + 1
	return s.events[index], nil
}
