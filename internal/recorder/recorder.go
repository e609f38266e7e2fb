// Package recorder samples Linux processes, and unwinds their stacks as they arrive.
package recorder

import (
	"os"
	"os/exec"
	"time"
)

// Options says what to record. It has either a Command or a PID.
type Options struct {
	Command   *exec.Cmd
	PID       int
	Output    string
	Event     string // empty for the best that the machine has
	Frequency uint64
	Duration  time.Duration // 0 is until the process ends
	OffCPU    bool
	Raw       bool // keep the stack copies

	// Signals are passed on to the command. They end a recording of a PID.
	Signals <-chan os.Signal
	Warn    func(string)
}

// A Result is what was recorded.
type Result struct {
	Samples, Lost uint64
	Size          int64
	Cached        int64 // bytes of binaries that were copied to perf's cache
	ExitStatus    int   // of the command
}
