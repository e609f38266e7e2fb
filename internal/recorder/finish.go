//go:build linux && (amd64 || arm64)

package recorder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
)

// finish closes the file and gives it the name that it deserves. failure is what ended the recording early, or nil.
func (s *session) finish(ctx context.Context, failure error) error {
	w := s.watch
	result := &s.result
	result.Samples = s.converter.samples
	result.Lost = s.converter.lost
	if result.Samples == 0 {
		result.WhyEmpty = s.whyNoSamples()
	}
	s.counters.close()
	failure = cmp.Or(failure, s.writer.Finish(s.machine), s.file.Close())
	if failure != nil {
		failure = s.salvage(failure)
	}
	<-w.done // a command runs to its end even if the recording has failed
	result.ExitStatus = w.exitStatus
	result.Size = s.writer.Size()
	if failure != nil {
		return failure
	}
	if w.targetEnded {
		s.warnOfSurvivors()
	}
	if s.failedAtOnce() {
		if err := s.output.withdraw(); err != nil {
			return err
		}
		result.Discarded = s.output.hasEarlier()
		if result.Discarded {
			return nil
		}
	}
	if result.Samples > 0 {
		s.warnOfSilentEvents()
	}
	if result.ExitStatus != 0 {
		if path := s.output.spareOldest(); path != "" {
			s.Warn("the command failed early, so the recording that this one would have pushed out is kept as " + path)
		}
	}
	if err := s.output.keepWhole(); err != nil {
		return err
	}
	s.makeSelfContained(ctx)
	return nil
}

// failedAtOnce reports whether the command ended before it got to its work. A shell that cannot start
// a program, and a loader that lacks a library, may be sampled a few times before they give up.
func (s *session) failedAtOnce() bool {
	const cannotRun, notFound = 126, 127
	result := &s.result
	if result.ExitStatus == cannotRun || result.ExitStatus == notFound {
		return result.Samples <= s.Frequency/10
	}
	return result.ExitStatus != 0 && result.Samples == 0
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
