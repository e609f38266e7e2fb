package pipeline

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/stackloom/stackloom/internal/collect"
	"github.com/stackloom/stackloom/internal/sequence"
	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/recording"
)

// A job is a batch of records on its way through the steps. Jobs are reused, which bounds memory.
type job struct {
	records recording.Batch
	info    recording.Info // as it was once the records had been read
	batch   collect.Batch
	err     error
	unwound chan error
}

// newJobs returns enough jobs to keep all cores busy.
func newJobs() chan *job {
	jobs := make(chan *job, 2*workers.Count()+2)
	for range cap(jobs) {
		jobs <- &job{unwound: make(chan error, 1)}
	}
	return jobs
}

// A stream takes one recording through the steps. Each step has a goroutine, and unwinding has one for each
// core, so that no step that has to go in order holds up many cores:
//
//	read ─▶ sequence ─▶ unwind ─▶ release ─▶ match ─▶ number ─▶ intern
type stream struct {
	*analysis
	ledger   *sequence.Ledger
	name     string
	reader   recording.Reader
	stop     context.CancelFunc // ends the reading
	progress func(float64)
}

func (s *stream) run(ctx context.Context) error {
	sequencer := s.ledger.Begin(s.modules.NewMachine(*s.reader.Info()))
	jobs := s.readAll(ctx)
	jobs = inOrder(jobs, func(j *job) (err error) {
		j.batch.Samples, err = sequencer.AppendSamples(j.batch.Samples[:0], j.records.Records, &j.info)
		return err
	})
	jobs = s.unwindAll(jobs)
	jobs = inOrder(jobs, func(j *job) error {
		s.matcher.Match(&j.batch)
		return nil
	})
	jobs = inOrder(jobs, func(j *job) error {
		collect.Number(s.frames, &j.batch)
		return nil
	})
	jobs = inOrder(jobs, func(j *job) error {
		s.interner.Intern(&j.batch, j.records.Progress)
		return nil
	})
	if err := cmp.Or(s.retire(jobs), ctx.Err()); err != nil {
		return err
	}
	sequencer.End(s.name, s.reader.Info())
	return nil
}

// readAll fills idle jobs until the recording ends, reading fails or ctx is cancelled.
func (s *stream) readAll(ctx context.Context) <-chan *job {
	out := make(chan *job, cap(s.idle)) // with room for all jobs, no channel blocks its sender
	go func() {
		defer close(out)
		for ctx.Err() == nil {
			j := <-s.idle
			err := workers.Guard(func() error { return s.reader.Next(&j.records) })
			if errors.Is(err, io.EOF) {
				s.idle <- j
				return
			}
			j.err = err
			j.info = *s.reader.Info()
			j.info.Events = slices.Clone(j.info.Events) // a later record may rename one
			out <- j
			if err != nil {
				return
			}
		}
	}()
	return out
}

// inOrder starts a goroutine that takes one job after another through a step. After an error it only passes them on.
func inOrder(in <-chan *job, step func(*job) error) <-chan *job {
	out := make(chan *job, cap(in))
	go func() {
		defer close(out)
		var failure error
		for j := range in {
			failure = cmp.Or(failure, j.err)
			if failure == nil {
				failure = workers.Guard(func() error { return step(j) })
			}
			j.err = failure
			out <- j
		}
	}()
	return out
}

// unwindAll unwinds the jobs on all cores. It hands them on in order, and releases their records.
func (s *stream) unwindAll(in <-chan *job) <-chan *job {
	waiting := make(chan *job, cap(in))
	started := make(chan *job, cap(in))
	out := make(chan *job, cap(in))
	go func() {
		defer close(started)
		defer close(waiting)
		for j := range in {
			waiting <- j
			started <- j
		}
	}()
	for _, unwinder := range s.unwinders {
		go func() {
			for j := range waiting {
				j.unwound <- j.unwindWith(unwinder)
			}
		}()
	}
	go func() {
		defer close(out)
		var releases sync.WaitGroup // unmapping is as much work as a step
		defer releases.Wait()
		for j := range started {
			j.err = <-j.unwound
			if j.records.Release != nil {
				releases.Go(j.records.Release)
				j.records.Release = nil
			}
			out <- j
		}
	}()
	return out
}

func (j *job) unwindWith(unwinder *collect.Unwinder) error {
	if j.err != nil {
		return j.err
	}
	return workers.Guard(func() error {
		unwinder.Unwind(&j.batch, &j.info)
		return nil
	})
}

// retire makes the jobs idle again, and returns the first error. It reports progress on the caller's goroutine.
func (s *stream) retire(jobs <-chan *job) error {
	var failure error
	for j := range jobs {
		failure = cmp.Or(failure, j.err)
		if failure == nil {
			s.samples += j.batch.SampleCount()
			s.progress(j.records.Progress)
		} else {
			s.stop()
		}
		s.idle <- j
	}
	return failure
}
