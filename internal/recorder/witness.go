//go:build linux && (amd64 || arm64)

package recorder

import (
	"os/exec"
	"runtime"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// A witness tells a signal that went to the whole process group, such as a terminal's Ctrl-C, from one that went
// to the recorder alone. Go does not say who sent a signal. So the witness is an idle process in the group,
// which blocks all signals: those that it was sent stay pending, where /proc shows them.
//
// A nil witness, as on a machine without cat, has seen nothing.
type witness struct{ *exec.Cmd }

func startWitness() *witness {
	started := make(chan *witness)
	// A child inherits its thread's blocked signals, and also its counters, so the caller's thread will not do.
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		var before unix.Sigset_t
		all := unix.Sigset_t{Val: [16]uint64{^uint64(0)}}
		_ = unix.PthreadSigmask(unix.SIG_BLOCK, &all, &before)
		defer func() { _ = unix.PthreadSigmask(unix.SIG_SETMASK, &before, nil) }()

		cat := exec.Command("cat")
		_, err := cat.StdinPipe() // whose closing ends it, even if the recorder is killed
		if err != nil || cat.Start() != nil {
			started <- nil
			return
		}
		started <- &witness{cat}
	}()
	return <-started
}

func (w *witness) saw(signal syscall.Signal) bool {
	if w == nil {
		return false
	}
	pending, _ := strconv.ParseUint(statusField(w.Process.Pid, "ShdPnd"), 16, 64)
	return pending&(1<<(signal-1)) != 0
}

// interruption returns a signal that has asked the whole group to end, or 0.
func (w *witness) interruption() syscall.Signal {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT} {
		if w.saw(signal) {
			return signal
		}
	}
	return 0
}

func (w *witness) stop() {
	if w != nil {
		_ = w.Process.Kill()
		_ = w.Wait()
	}
}
