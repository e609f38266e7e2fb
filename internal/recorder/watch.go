//go:build linux && (amd64 || arm64)

package recorder

import (
	"cmp"
	"context"
	"os"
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

	// overFile is over for those who poll: the end of a pipe, which is ready once overWriter is closed.
	overFile, overWriter *os.File

	// These are set before done is closed.
	exitStatus   int
	targetEnded  bool           // the command or the processes ended, rather than the time
	elapsed      time.Duration  // of a command
	interruption syscall.Signal // that came while the command ran, or 0
}

func newWatch() (w *watch, err error) {
	w = &watch{over: make(chan struct{}), done: make(chan struct{})}
	w.overFile, w.overWriter, err = os.Pipe()
	return w, err
}

func (w *watch) close() {
	_ = w.overFile.Close()
	_ = w.overWriter.Close() // unless end has done so
}

// end ends the recording.
func (w *watch) end() {
	close(w.over)
	_ = w.overWriter.Close()
}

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
func (w *watch) watchProcesses(ctx context.Context, o *Options, tasks []task) {
	timeout := after(o.Duration)
	go func() {
		defer close(w.done)
		defer w.end()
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
}

// startCommand ends the recording when the command has ended, or at the end of the duration.
func (w *watch) startCommand(o *Options) error {
	groupWitness := startWitness()
	start := time.Now()
	if err := o.Command.Start(); err != nil {
		groupWitness.stop()
		return err
	}
	go w.followCommand(o, groupWitness, start)
	return nil
}

func (w *watch) followCommand(o *Options, groupWitness *witness, start time.Time) {
	defer close(w.done)
	exited := make(chan struct{})
	go func() {
		_ = o.Command.Wait() // its state tells
		w.elapsed = time.Since(start)
		close(exited)
	}()
	timeout := after(o.Duration)
	terminated := false
	for {
		select {
		case signal := <-o.Signals:
			w.interruption = signal.(syscall.Signal)
			groupWitness = passOn(w.interruption, o.Command, groupWitness)
		case <-timeout:
			w.end()
			terminated = o.Command.Process.Signal(syscall.SIGTERM) == nil
		case <-exited:
			if !w.isOver() {
				w.targetEnded = true
				w.end()
			}
			w.exitStatus = exitStatusOf(o.Command, terminated)
			// The command may have ended of a Ctrl-C before that has reached the recorder.
			w.interruption = cmp.Or(w.interruption, groupWitness.interruption())
			groupWitness.stop()
			return
		}
	}
}

// passOn sends a signal to the command unless it has got it already. It returns the witness for the next one.
func passOn(signal syscall.Signal, command *exec.Cmd, groupWitness *witness) *witness {
	wentToGroup := groupWitness.saw(signal)
	group, _ := unix.Getpgid(command.Process.Pid)
	if !wentToGroup || group != unix.Getpgrp() {
		_ = command.Process.Signal(signal) // it may have ended
	}
	if !wentToGroup {
		return groupWitness
	}
	defer groupWitness.stop() // the signal stays pending there for good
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
	return statusAfter(how.Signal())
}

// statusAfter is the status that a shell gives for a command that a signal has ended.
func statusAfter(signal syscall.Signal) int { return 128 + int(signal) }
