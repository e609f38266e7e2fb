//go:build linux && (amd64 || arm64)

package recorder

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/recording/perfdata"
)

// A session is the making of one recording.
type session struct {
	*Options
	targets    []task // the processes that were named
	events     []*event
	counters   *counters
	attachment *attachment   // to the targets
	lastID     uint64        // of those that the file's header lists
	watch      *watch        // of the latest run
	input      repeatedInput // nil unless the command is repeated
	latest     uint64        // the time of the newest record

	output    *output
	file      *os.File
	writer    *perfdata.Writer
	kernelIDs map[string][]byte
	machine   perfdata.Machine
	converter *converter
	result    Result

	duplicates   duplicateFilter
	processes    processTracker
	dropouts     map[string]bool // the warnings about them so far
	hadSurvivors bool
}

// Record records until the command or the processes end, or the duration is over. A command is then told to end too.
// A recording of processes also ends when ctx is done.
func Record(ctx context.Context, o Options) (Result, error) {
	return recordWith(ctx, openInKernel, &o)
}

func recordWith(ctx context.Context, open opener, o *Options) (Result, error) {
	// A command inherits the counters of the thread that starts it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	s, err := newSession(open, o)
	if err != nil {
		return Result{}, err
	}
	defer s.close()
	if err := s.prepare(); err != nil {
		return Result{}, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s.machine = thisMachine(s.kernelIDs)
	if err := s.start(ctx); err != nil {
		return Result{}, err
	}
	failure := workers.Guard(s.collect)
	if failure == nil && s.Repeat > 0 {
		failure = s.repeat(ctx)
	}
	cancel()
	err = s.finish(context.WithoutCancel(ctx), failure)
	return s.result, err
}

// newSession finds out what can be recorded, and claims the output.
func newSession(open opener, o *Options) (s *session, err error) {
	s = &session{
		Options:   o,
		counters:  &counters{open: open},
		processes: newProcessTracker(),
		dropouts:  map[string]bool{},
	}
	s.duplicates = duplicateFilter{counters: s.counters, chosen: map[int32]map[slot]uint64{}}
	if s.targets, err = findProcesses(o.PIDs); err != nil {
		return nil, err
	}
	if s.events, err = chooseEvents(open, o); err != nil {
		return nil, err
	}
	if s.counters.slots, err = findSlots(open, s.events, o.Warn); err != nil {
		return nil, err
	}
	if s.output, err = claimOutput(o.Output); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *session) close() {
	s.counters.close()
	if s.converter != nil {
		s.converter.close()
	}
	if s.file != nil {
		_ = s.file.Close() // after a failure, it is still open
	}
	if s.watch != nil {
		s.watch.close()
	}
	if s.input != nil {
		s.input.close()
	}
	s.output.close()
}

// prepare opens the counters and begins the file.
func (s *session) prepare() (err error) {
	if s.Repeat > 1 {
		if s.input, err = newRepeatedInput(s.Command.Stdin, s.Warn); err != nil {
			return err
		}
	}
	var kernelRecords []perfdata.Raw // listed first, because it takes long enough for the rings to fill
	if slices.ContainsFunc(s.events, (*event).samplesKernel) {
		kernelRecords, s.kernelIDs = listKernel()
	}
	if err := s.counters.openLargest(s.attach); err != nil {
		return err
	}
	s.lastID = s.counters.listIDs()
	if err := s.beginFile(); err != nil {
		return err
	}
	for _, record := range kernelRecords {
		s.writer.Add(record)
	}
	return nil
}

func (s *session) beginFile() (err error) {
	if s.file, err = s.output.open(); err != nil {
		return err
	}
	form := perfdata.ChainsOnly
	if s.Raw {
		form = perfdata.WithCopies
	}
	events := describeEvents(s.events)
	if s.writer, err = perfdata.NewWriter(s.file, events, form); err != nil {
		return err
	}
	s.converter, err = newConverter(s.writer, events, form)
	return err
}

func (s *session) attach() (err error) {
	if s.Command != nil {
		return s.counters.attach(thisThread, startAtExec)
	}
	var pids []int
	for _, t := range s.targets {
		pids = append(pids, t.pid)
	}
	s.attachment, err = attachTo(s.counters, pids, func() { s.counters.rings.discard() })
	if err != nil {
		return err
	}
	for _, t := range s.targets {
		if err := s.attachment.refusal(t.pid); err != nil {
			return fmt.Errorf("%v: %w", t, err)
		}
	}
	if len(s.attachment.reached) == 0 {
		return errors.New("the process has ended")
	}
	return nil
}

// start begins a run, and gives the session its watch.
func (s *session) start(ctx context.Context) error {
	w, err := newWatch()
	if err != nil {
		return err
	}
	if err := s.startWatched(ctx, w); err != nil {
		w.close()
		return err
	}
	if s.watch != nil {
		s.watch.close()
	}
	s.watch = w
	return nil
}

func (s *session) startWatched(ctx context.Context, w *watch) error {
	if s.input != nil {
		started, err := s.input.giveTo(s.Command)
		if err != nil {
			return err
		}
		defer started()
	}
	if s.Command != nil {
		return w.startCommand(s.Options)
	}
	// The recording begins here, for all threads alike. What happened before shows in the listing.
	s.counters.rings.discard()
	w.watchProcesses(ctx, s.Options, s.targets)
	s.listProcesses(s.attachment, 0)
	return nil
}

// listProcesses writes what the attached processes are like now, as of a time, and names those that are missed.
func (s *session) listProcesses(a *attachment, time uint64) {
	for _, pid := range a.recorded() {
		s.processes.running[pid] = true
		listProcess(pid, time, s.converter.take)
	}
	var refused []task
	for _, pid := range a.family {
		t := readTask(pid)
		if a.refusal(pid) != nil && !t.ended {
			refused = append(refused, t)
		}
	}
	if len(refused) > 0 {
		s.Warn("these children have other privileges, and are missed: " + listOf(refused) + "; run stackloom as root")
	}
}

// collect moves records from the kernel to the file until the recording is over.
func (s *session) collect() error {
	if !s.output.hasEarlier() { // then there is no need to wait for samples
		if err := s.output.publish(); err != nil {
			return err
		}
	}
	for !s.watch.isOver() {
		s.counters.rings.wait(s.watch.overFile)
		if err := s.moveRecords(s.converter.flushIfDue); err != nil {
			return err
		}
	}
	return s.moveRecords(s.converter.flush)
}

// moveRecords empties the rings, and publishes the recording once it has samples.
func (s *session) moveRecords(flush func() error) error {
	s.counters.rings.drain(s.take)
	if err := flush(); err != nil {
		return err
	}
	if s.writer.HasSamples() {
		return s.output.publish()
	}
	return nil
}

func (s *session) take(record perfdata.Raw) {
	if !s.duplicates.keeps(record) {
		return
	}
	origin := record.Origin()
	s.latest = max(s.latest, origin.Time)
	id := origin.Counter
	e := s.counters.byID[id].event
	// Ids only rise. A counter that is younger than the file's header borrows an id that is listed there.
	if id > s.lastID {
		record = record.WithCounter(e.ids[0])
	}
	if record.Kind() == unix.PERF_RECORD_SAMPLE {
		e.sampled = true
	}
	s.converter.take(record)
	if d := s.processes.see(record); d != nil {
		s.reattach(d)
	}
}
