// Package recorder samples Linux processes, and unwinds their stacks as they arrive.
package recorder

import (
	"os"
	"os/exec"
	"time"
)

// Options says what to record. It has either a Command or PIDs.
type Options struct {
	Command   *exec.Cmd
	PIDs      []int // of processes, or of any of their threads
	Output    string
	Events    []string // none for the best that the machine has
	Frequency uint64
	Duration  time.Duration // 0 is until the process ends
	Repeat    int           // how many runs of the Command, each with the whole Duration; 0 for an ordinary recording
	OffCPU    bool
	Raw       bool // keep the stack copies

	// Signals are passed on to the command, unless it got them too. They end a recording of PIDs.
	Signals <-chan os.Signal
	Warn    func(string)
}

// A Result is what was recorded.
type Result struct {
	Samples, Lost uint64
	Size          int64
	Cached        int64 // bytes of binaries that were copied to perf's cache
	ExitStatus    int   // of the command
	// RunTimes has the time from start to end of each whole run, if there was to be a Repeat.
	RunTimes []time.Duration

	WhyEmpty  string // the cause and the remedy, if there are no samples
	Discarded bool   // the command failed at once, so the earlier recording keeps its place
}
