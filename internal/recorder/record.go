//go:build linux && (amd64 || arm64)

package recorder

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/stackloom/stackloom/internal/workers"
)

// Record records until the process ends, the duration is over or ctx is done. A command is then told to end too.
func Record(ctx context.Context, o Options) (Result, error) {
	if o.Command != nil && o.Command.Err != nil {
		return Result{}, o.Command.Err
	} else if o.Command != nil {
		if _, err := exec.LookPath(o.Command.Path); err != nil { // before an older recording is moved
			return Result{}, err
		}
	}
	// The events are opened on this thread, switched off. A command inherits them, and its exec switches them on.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	events, err := chooseEvents(&o)
	threads := []int{0}
	if err == nil && o.Command == nil {
		threads, err = threadsOf(o.PID)
	}
	var rs rings
	defer rs.close()
	if err == nil {
		err = rs.open(events, threads)
	}
	if err != nil {
		return Result{}, err
	}
	out, err := createFile(o.Output, events, o.Raw)
	if err != nil {
		return Result{}, err
	}
	c := newConverter(out, events, o.Raw)
	defer c.programs.close()
	var kernelIDs []byte
	if events[0].attr.Bits&unix.PerfBitExcludeKernel == 0 {
		kernelIDs = listKernel(out.add)
	}
	if o.Command == nil {
		listProcess(o.PID, threads, c.take)
	} else if err := o.Command.Start(); err != nil {
		return Result{}, errors.Join(err, out.finish(nil))
	}
	ended, status := watch(ctx, &o)
	err = workers.Guard(func() error {
		for last := false; !last && out.err == nil; {
			if last = ended.Err() != nil; !last {
				rs.wait()
			}
			rs.drain(c.take)
			c.flushIfDue(last)
		}
		return nil
	})
	rs.close()
	if err = errors.Join(err, out.finish(kernelIDs)); err != nil {
		err = fmt.Errorf("recording stopped early, and what came before is kept: %w", err)
	}
	if o.Command != nil { // it runs to its end even if the recording has failed
		c.ExitStatus = <-status
	}
	c.Size = out.dataAt + out.size
	if err == nil {
		c.makeSelfContained(context.WithoutCancel(ctx), o.Output, o.Warn)
	}
	return c.Result, err
}

// watch returns a context that is done when the recording should end, and the command's exit status.
func watch(ctx context.Context, o *Options) (context.Context, <-chan int) {
	ended, end := context.WithCancel(ctx)
	status, exited := make(chan int, 1), make(chan struct{})
	var timeout, tick <-chan time.Time
	if o.Duration > 0 {
		timeout = time.After(o.Duration)
	}
	if o.Command == nil {
		tick = time.Tick(100 * time.Millisecond)
	} else {
		go func() {
			_ = o.Command.Wait() // its state tells
			close(exited)
		}()
	}
	go func() {
		defer end()
		for stopped := false; ; {
			select {
			case <-exited:
				code := o.Command.ProcessState.ExitCode()
				if how, ok := o.Command.ProcessState.Sys().(syscall.WaitStatus); ok && how.Signaled() && stopped {
					code = 0
				} else if ok && how.Signaled() {
					code = 128 + int(how.Signal())
				}
				status <- code
				return
			case <-tick:
				if errors.Is(unix.Kill(o.PID, 0), unix.ESRCH) || ctx.Err() != nil {
					return
				}
			case signal := <-o.Signals:
				if o.Command == nil {
					return
				}
				_ = o.Command.Process.Signal(signal) // it may have ended
			case <-timeout:
				if end(); o.Command == nil {
					return
				}
				stopped = o.Command.Process.Signal(syscall.SIGTERM) == nil
			}
		}
	}()
	return ended, status
}
