//go:build linux && (amd64 || arm64)

package recorder

import (
	"context"
	"fmt"
	"os/exec"
	"syscall"

	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/internal/workers"
)

// repeat records the further runs once the first has been collected. It stops at a run that is not whole.
// Only a failure of the recording itself is an error.
func (s *session) repeat(ctx context.Context) error {
	if why := s.awaitRun(); why != "" {
		s.writer.MarkPartial(s.latest + 1)
		s.Warn(fmt.Sprintf("run 1 of %d %s, so there is no whole run to compare", s.Repeat, why))
		return nil
	}
	s.result.RunTimes = append(s.result.RunTimes, s.watch.elapsed)
	for run := 2; run <= s.Repeat; run++ {
		why, err := s.recordFurtherRun(ctx)
		if err != nil {
			return err
		}
		if why != "" {
			kept := text.Plural(run-1, "whole run")
			s.Warn(fmt.Sprintf("run %d of %d %s, so the file ends with the %s before it", run, s.Repeat, why, kept))
			return nil
		}
		s.result.RunTimes = append(s.result.RunTimes, s.watch.elapsed)
	}
	return nil
}

// recordFurtherRun adds a run to the file if it is whole, and else says why it is not.
func (s *session) recordFurtherRun(ctx context.Context) (whyNot string, err error) {
	select {
	case signal := <-s.Signals:
		s.watch.exitStatus = statusAfter(signal.(syscall.Signal))
		return "was interrupted", nil
	default:
	}
	if err := s.startAgain(ctx); err != nil {
		s.watch.exitStatus = 1
		return fmt.Sprintf("could not start (%v)", err), nil
	}
	samples, lost := s.converter.samples, s.converter.lost
	s.converter.beginRun(s.latest + 1)
	err = workers.Guard(s.collect)
	whyNot = s.awaitRun()
	if err == nil && whyNot == "" {
		return "", s.writer.KeepRun()
	}
	s.writer.DropRun()
	s.converter.samples = samples
	s.converter.lost = lost
	return whyNot, err
}

// startAgain runs the command with new counters. Closing the old ones ends the recording
// of children that have outlived their run, so none of their work counts towards this one.
func (s *session) startAgain(ctx context.Context) error {
	if s.watch.targetEnded {
		s.warnOfSurvivors()
	}
	s.processes = newProcessTracker()
	clear(s.duplicates.chosen)
	if err := s.counters.openLargest(s.attach); err != nil {
		return err
	}
	earlier := s.Command
	s.Command = exec.CommandContext(ctx, earlier.Path)
	s.Command.Args = earlier.Args
	s.Command.Env = earlier.Env
	s.Command.Dir = earlier.Dir
	s.Command.Stdout = earlier.Stdout
	s.Command.Stderr = earlier.Stderr
	return s.start(ctx)
}

// awaitRun waits for the command to end. If the run is not whole, it says what became of it.
func (s *session) awaitRun() (whyNot string) {
	w := s.watch
	<-w.done
	switch {
	case w.interruption != 0: // even if the command took it calmly
		w.exitStatus = statusAfter(w.interruption)
		return "was interrupted"
	case w.exitStatus != 0 && w.targetEnded: // any status will do as an answer to the end of the duration
		return fmt.Sprintf("failed with status %d", w.exitStatus)
	}
	return ""
}
