//go:build linux && (amd64 || arm64)

package recorder

import (
	"context"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A watch decides when the recording ends.
type watch struct {
	over chan struct{} // closed when the recording should end
	done chan struct{} // closed when nothing is left to wait for

	// These are set before done is closed.
	exitStatus  int
	targetEnded bool // the command or the processes ended, rather than the time
}

func newWatch() *watch { return &watch{over: make(chan struct{}), done: make(chan struct{})} }

func (w *watch) isOver() bool {
	select {
	case <-w.over:
		return true
	default:
		return false
	}
}

// after is time.After, but never for a duration of 0.
func after(duration time.Duration) <-chan time.Time {
	if duration == 0 {
		return nil
	}
	return time.After(duration)
}

// watchProcesses ends the recording when all the processes have ended, or at a signal or the end of the duration.
func watchProcesses(ctx context.Context, o *Options, tasks []task) *watch {
	w := newWatch()
	timeout := after(o.Duration)
	go func() {
		defer close(w.done)
		defer close(w.over)
		for slices.ContainsFunc(tasks, task.stillRuns) {
			select {
			case <-time.After(100 * time.Millisecond):
			case <-ctx.Done():
				return
			case <-o.Signals:
				return
			case <-timeout:
				return
			}
		}
		w.targetEnded = true
	}()
	return w
}

// startCommand ends the recording when the command has ended, or at the end of the duration.
func startCommand(o *Options) (*watch, error) {
	bystander := startWitness()
	if err := o.Command.Start(); err != nil {
		bystander.stop()
		return nil, err
	}
	w := newWatch()
	go w.followCommand(o, bystander)
	return w, nil
}

func (w *watch) followCommand(o *Options, bystander *witness) {
	defer close(w.done)
	exited := make(chan struct{})
	go func() {
		_ = o.Command.Wait() // its state tells
		close(exited)
	}()
	timeout := after(o.Duration)
	terminated := false
	for {
		select {
		case signal := <-o.Signals:
			bystander = passOn(signal.(syscall.Signal), o.Command, bystander)
		case <-timeout:
			close(w.over)
			terminated = o.Command.Process.Signal(syscall.SIGTERM) == nil
		case <-exited:
			if !w.isOver() {
				w.targetEnded = true
				close(w.over)
			}
			w.exitStatus = exitStatusOf(o.Command, terminated)
			bystander.stop()
			return
		}
	}
}

// passOn sends a signal to the command unless it has got it already. It returns the witness for the next one.
func passOn(signal syscall.Signal, command *exec.Cmd, bystander *witness) *witness {
	wentToGroup := bystander.saw(signal)
	group, _ := unix.Getpgid(command.Process.Pid)
	if !wentToGroup || group != unix.Getpgrp() {
		_ = command.Process.Signal(signal) // it may have ended
	}
	if !wentToGroup {
		return bystander
	}
	defer bystander.stop() // the signal stays pending there for good
	return startWitness()
}

// exitStatusOf is what a shell would give, except that it is no failure to be ended by the recorder.
func exitStatusOf(command *exec.Cmd, terminated bool) int {
	how, _ := command.ProcessState.Sys().(syscall.WaitStatus)
	switch {
	case !how.Signaled():
		return how.ExitStatus()
	case terminated:
		return 0
	}
	return 128 + int(how.Signal())
}
