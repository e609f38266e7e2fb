//go:build linux && (amd64 || arm64)

package recorder

import (
	"cmp"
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

// A session is one run of the recorder.
type session struct {
	*Options
	targets    []task // the processes that were named
	events     []*event
	counters   *counters
	attachment *attachment // to the targets
	lastID     uint64      // of those that the file's header lists

	output    *output
	file      *os.File
	writer    *perfdata.Writer
	kernelIDs map[string][]byte
	converter *converter

	duplicates duplicateFilter
	census     census
	dropouts   map[string]bool // the warnings about them so far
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
	w, err := s.start(ctx)
	if err != nil {
		return Result{}, err
	}
	err = workers.Guard(func() error { return s.collect(w) })
	cancel()
	return s.finish(context.WithoutCancel(ctx), w, err)
}

// newSession finds out what can be recorded, and claims the output.
func newSession(open opener, o *Options) (s *session, err error) {
	s = &session{
		Options:  o,
		counters: &counters{open: open},
		census:   census{running: map[int]bool{}, loading: map[int]string{}},
		dropouts: map[string]bool{},
	}
	s.duplicates = duplicateFilter{s.counters, map[int32]map[slot]uint64{}}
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
		s.converter.programs.close()
	}
	if s.file != nil {
		_ = s.file.Close() // after a failure, it is still open
	}
	s.output.close()
}

// prepare opens the counters and begins the file.
func (s *session) prepare() error {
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
	s.converter, err = newConverter(s.writer, events, s.Raw)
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

func (s *session) start(ctx context.Context) (*watch, error) {
	if s.Command != nil {
		return startCommand(s.Options)
	}
	// The recording begins here, for all threads alike. What happened before shows in the listing.
	s.counters.rings.discard()
	w := watchProcesses(ctx, s.Options, s.targets)
	s.listProcesses(s.attachment, 0)
	return w, nil
}

// listProcesses writes what the attached processes are like now, as of a time, and names those that are missed.
func (s *session) listProcesses(a *attachment, time uint64) {
	for _, pid := range a.recorded() {
		s.census.running[pid] = true
		listProcess(pid, time, s.converter.take)
	}
	var refused []task
	for _, pid := range a.family {
		if t := readTask(pid); a.refusal(pid) != nil && !t.ended {
			refused = append(refused, t)
		}
	}
	if len(refused) > 0 {
		s.Warn("these children have other privileges, and are missed: " + listOf(refused) + "; run stackloom as root")
	}
}

// collect moves records from the kernel to the file until the recording is over.
func (s *session) collect(w *watch) error {
	if !s.output.hasEarlier() { // then there is no need to wait for samples
		if err := s.output.publish(); err != nil {
			return err
		}
	}
	for last := false; !last; {
		last = w.isOver()
		if !last {
			s.counters.rings.wait()
		}
		s.counters.rings.drain(s.take)
		if err := s.converter.flushIfDue(last); err != nil {
			return err
		}
		if s.writer.HasSamples() {
			if err := s.output.publish(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *session) take(record perfdata.Raw) {
	if !s.duplicates.keeps(record) {
		return
	}
	id := record.Origin().Counter
	e := s.counters.byID[id].event
	// Ids only rise. A counter that is younger than the file's header borrows an id that is listed there.
	if id > s.lastID {
		record = record.WithCounter(e.ids[0])
	}
	if record.Kind() == unix.PERF_RECORD_SAMPLE {
		e.sampled = true
	}
	s.converter.take(record)
	if d := s.census.see(record); d != nil {
		s.reattach(d)
	}
}

// finish closes the file and gives it the name that it deserves. failure is what ended the recording early, or nil.
func (s *session) finish(ctx context.Context, w *watch, failure error) (Result, error) {
	c := s.converter
	if c.Samples == 0 {
		c.WhyEmpty = s.whyNoSamples()
	}
	s.counters.close()
	failure = cmp.Or(failure, s.writer.Finish(thisMachine(s.kernelIDs)), s.file.Close())
	if failure != nil {
		failure = s.salvage(failure)
	}
	<-w.done // a command runs to its end even if the recording has failed
	c.ExitStatus = w.exitStatus
	c.Size = s.writer.Size()
	if failure != nil {
		return c.Result, failure
	}
	if w.targetEnded {
		s.warnOfSurvivors()
	}
	if s.failedAtOnce() {
		if err := s.output.withdraw(); err != nil {
			return c.Result, err
		}
		c.Discarded = s.output.hasEarlier()
		if c.Discarded {
			return c.Result, nil
		}
	}
	if c.Samples > 0 {
		s.warnOfSilentEvents()
	}
	if c.ExitStatus != 0 {
		if path := s.output.spareOldest(); path != "" {
			s.Warn("the command failed early, so the recording that this one would have pushed out is kept as " + path)
		}
	}
	if err := s.output.keepWhole(); err != nil {
		return c.Result, err
	}
	c.makeSelfContained(ctx, s.Output, s.Warn)
	return c.Result, nil
}

// failedAtOnce reports whether the command ended before it got to its work. A shell that cannot start
// a program, and a loader that lacks a library, may be sampled a few times before they give up.
func (s *session) failedAtOnce() bool {
	const cannotRun, notFound = 126, 127
	c := s.converter
	if c.ExitStatus == cannotRun || c.ExitStatus == notFound {
		return c.Samples <= s.Frequency/10
	}
	return c.ExitStatus != 0 && c.Samples == 0
}

// salvage keeps what was written before a failure, and adds to the error where it is.
func (s *session) salvage(failure error) error {
	if !s.writer.HasSamples() {
		failure = errors.Join(failure, s.output.withdraw())
		return fmt.Errorf("nothing could be recorded, and no file has changed: %w", failure)
	}
	path, err := s.output.keepPart()
	if err != nil {
		return fmt.Errorf("recording stopped early: %w", errors.Join(failure, err))
	}
	return fmt.Errorf("recording stopped early, and what came before is kept in %s: %w", path, failure)
}
