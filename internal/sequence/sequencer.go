package sequence

import (
	"fmt"
	"slices"

	"github.com/stackloom/stackloom/internal/modules"
	"github.com/stackloom/stackloom/internal/process"
	"github.com/stackloom/stackloom/internal/runtimes"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/recording"
)

// A Sample has all that it takes to find its stack, at any time and on any goroutine.
type Sample struct {
	profile.Sample                   // zero if the record is Deferred
	Record         *recording.Record // valid until its batch is released
	View           *process.View
}

// A label says what has become of a thread or an event. A positive one is its id in the profile plus one.
const (
	unseen   = 0
	excluded = -1
)

// A Sequencer follows one recording. It belongs to one goroutine.
type Sequencer struct {
	ledger   *Ledger
	profile  *profile.Profile
	machine  *modules.Machine
	tracker  *sleepTracker
	runtimes *runtimes.Detector
	parents  parents
	events   []int // labels, by the recording's own index
	run      int   // of the profile, that the records are of now
}

// Begin starts on the recording of a machine. The one before must have ended.
func (l *Ledger) Begin(machine *modules.Machine) *Sequencer {
	run := l.profile.RunCount()
	l.profile.Inputs = append(l.profile.Inputs, profile.Input{Recorder: machine.Info.Recorder})
	return &Sequencer{
		ledger:   l,
		profile:  l.profile,
		machine:  machine,
		tracker:  newSleepTracker(l.profile),
		runtimes: runtimes.NewDetector(l.profile),
		run:      run,
	}
}

// input returns the profile's entry for this recording.
func (s *Sequencer) input() *profile.Input { return &s.profile.Inputs[len(s.profile.Inputs)-1] }

// AppendSamples follows the next records, and appends those that are admitted samples.
// info is what the recording has said of itself up to the last of them.
func (s *Sequencer) AppendSamples(dst []Sample, records []recording.Record, info *recording.Info) ([]Sample, error) {
	s.machine.Info = *info
	for i := range records {
		var err error
		switch r := &records[i]; {
		case r.Change != nil:
			err = s.addChange(r)
		case r.Deferred:
			dst = s.appendDeferred(dst, r)
		default:
			dst, err = s.appendSample(dst, r)
		}
		if err != nil {
			return dst, err
		}
	}
	return dst, nil
}

// End takes all that the recording has said of itself. The name is for warnings.
func (s *Sequencer) End(name string, info *recording.Info) {
	s.machine.Info = *info
	s.endSleeps()
	s.ledger.processes = append(s.ledger.processes, s.machine.Processes)
	s.input().Host = info.Host
	s.input().Start = info.Start
	s.input().CutShort = info.CutShort
	for _, warning := range slices.Concat(s.machine.Warnings, info.Warnings) {
		s.profile.Warnings = append(s.profile.Warnings, name+": "+warning)
	}
}

func (s *Sequencer) addChange(r *recording.Record) error {
	switch change := r.Change.(type) {
	case *recording.Lost:
		return s.addLoss(r.Time, change.Count)
	case recording.Switch:
		s.addSwitch(r, change)
	case recording.Exit:
		s.tracker.ended(r.TID, r.Time)
	case recording.NextRun:
		return s.beginRun(r)
	case *recording.Span:
		s.addSpan(r, change)
	case *recording.Mark:
		s.addMark(r, change.Name)
	case recording.Throttle:
		s.profile.Throttled++
		s.input().Throttled++
	default:
		s.runtimes.Apply(r)
		s.machine.Apply(r)
		s.trackThread(r)
	}
	return nil
}

// beginRun ends the threads of the run so far, and their sleeps.
func (s *Sequencer) beginRun(r *recording.Record) error {
	if s.input().Repeats+1 >= profile.MaxRuns {
		return fmt.Errorf("it has more than %d runs", profile.MaxRuns)
	}
	s.endSleeps()
	s.tracker = newSleepTracker(s.profile)
	s.runtimes = runtimes.NewDetector(s.profile)
	s.parents = parents{}
	s.machine.Apply(r)
	s.input().Repeats++
	s.run++
	return nil
}

func (s *Sequencer) endSleeps() {
	s.ledger.sleeps = append(s.ledger.sleeps, s.tracker.finish(s.profile)...)
}

func (s *Sequencer) addLoss(time int64, count uint64) error {
	if s.profile.Lost+count < count {
		return profile.ErrLossOverflow
	}
	s.profile.Lost += count
	s.input().Lost += count
	s.profile.LossTimes = append(s.profile.LossTimes, time)
	return nil
}

// trackThread tells the tracker of a thread that has started or changed its name during the recording.
func (s *Sequencer) trackThread(r *recording.Record) {
	switch change := r.Change.(type) {
	case *recording.Fork:
		if !change.Listed {
			s.tracker.started(r.TID, r.Time)
			s.parents.addFork(r.PID, s.machine.Processes.Thread(r.PID, r.TID).Name, change)
		}
	case *recording.Comm:
		if r.Time != 0 && s.machine.Processes.Thread(r.PID, r.TID).Label == unseen {
			s.tracker.renamed(r.TID, r.Time)
		}
	}
}

func (s *Sequencer) appendDeferred(dst []Sample, r *recording.Record) []Sample {
	thread := s.machine.Processes.Thread(r.PID, r.TID)
	if thread.Label == excluded {
		return dst
	}
	return append(dst, Sample{Record: r, View: s.machine.Processes.View(thread)})
}

func (s *Sequencer) appendSample(dst []Sample, r *recording.Record) ([]Sample, error) {
	s.tracker.tick(r.Time)
	s.markTracepoint(r)
	label, err := s.eventLabel(r.Event)
	if err != nil || label == excluded {
		return dst, err
	}
	thread := s.labelled(r)
	if thread.Label == excluded {
		return dst, nil
	}
	sample := profile.Sample{
		Time:   r.Time,
		Weight: r.Weight,
		Thread: profile.ThreadID(thread.Label - 1),
		CPU:    int16(r.CPU),
		Event:  profile.EventID(label - 1),
	}
	if r.Derived && s.ledger.filter.Event == "" {
		sample.Flags = profile.Derived
	}
	if !s.track(r, &sample) {
		return dst, nil
	}
	s.ledger.samples++
	dst = append(dst, Sample{Sample: sample, Record: r, View: s.machine.Processes.View(thread)})
	return dst, s.profile.Events[sample.Event].Add(&sample)
}

// track tells the tracker of a sample, and reports whether the sample is needed.
func (s *Sequencer) track(r *recording.Record, sample *profile.Sample) bool {
	filter := &s.ledger.filter
	isNeeded := filter.AdmitsTime(r.Time)
	if r.Derived { // it says nothing new of its thread, not even if it counts switches
		s.tracker.seen(r.TID, sample.Thread, r.Time)
		return isNeeded
	}
	s.tracker.sampled(r.TID, sample.Thread, r.Time)
	if !s.profile.Events[sample.Event].Switch {
		return isNeeded
	}
	// A sleep that begins before the selected times may reach into them, and needs its stack then.
	isNeeded = isNeeded || r.Time < filter.From
	index := noSample
	if isNeeded {
		index = s.ledger.samples
	}
	s.tracker.hasSwitches = true
	s.tracker.left(r.TID, sample.Thread, r.Time, index)
	return isNeeded
}

// labelled returns the thread of a record, which it adds to the profile if that is new and admitted.
func (s *Sequencer) labelled(r *recording.Record) *process.Thread {
	thread := s.machine.Processes.Thread(r.PID, r.TID)
	if thread.Label != unseen {
		return thread
	}
	thread.Label = excluded
	entry := profile.Thread{PID: thread.PID, TID: thread.TID, Name: thread.Name, Recorder: s.input().Recorder}
	entry.Run = s.run
	entry.Parent = s.parents.byChild[thread.PID]
	if s.ledger.filter.AdmitsThread(entry) {
		s.profile.Threads = append(s.profile.Threads, entry)
		thread.Label = len(s.profile.Threads)
		s.runtimes.AddThread(thread.PID, profile.ThreadID(thread.Label-1))
	}
	return thread
}

func (s *Sequencer) addSwitch(r *recording.Record, change recording.Switch) {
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

// eventLabel returns the label of one of the recording's events, which it adds to the profile if that is new.
func (s *Sequencer) eventLabel(index int) (int, error) {
	for len(s.events) <= index {
		s.events = append(s.events, unseen)
	}
	if s.events[index] != unseen {
		return s.events[index], nil
	}
	e := s.machine.Info.Events[index]
	event := profile.Event{Name: e.Name, Unit: e.Unit, StackCopy: e.StackCopy, Switch: e.Switch, Sampling: e.Sampling}
	if !s.ledger.filter.Admits(event) {
		s.events[index] = excluded
		s.ledger.Skipped = append(s.ledger.Skipped, e.Name)
		return excluded, nil
	}
	id, err := s.profile.AddEvent(event)
	if err != nil {
		return excluded, err
	}
	if int(id) == len(s.ledger.eventRanks) {
		s.ledger.eventRanks = append(s.ledger.eventRanks, e.Rank)
	}
	s.events[index] = int(id) + 1
	return s.events[index], nil
}
