//go:build linux && (amd64 || arm64)

package recorder

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/recording/perfdata"
)

// This file notices what a recording misses, and says so.

// A processTracker follows which processes are being recorded.
type processTracker struct {
	running map[int]bool
	loading map[int]string // the name of the program, from an exec until its first mapping
}

func newProcessTracker() processTracker {
	return processTracker{running: map[int]bool{}, loading: map[int]string{}}
}

// A dropout is a process whose counters the kernel has removed, as it does when an exec changes the privileges.
type dropout struct {
	pid  int
	name string
	time uint64
}

// see returns the dropout that a record shows, or nil.
// It looks like an exit before the new program is even mapped.
func (pt *processTracker) see(record perfdata.Raw) *dropout {
	switch record.Kind() {
	case unix.PERF_RECORD_FORK:
		pid, _ := record.Subject()
		pt.running[int(pid)] = true
	case unix.PERF_RECORD_COMM:
		if name, isExec := record.Exec(); isExec {
			pt.loading[int(record.Origin().TID)] = name
		}
	case unix.PERF_RECORD_MMAP2:
		delete(pt.loading, int(record.Origin().TID))
	case unix.PERF_RECORD_LOST: // the mappings may be among them
		clear(pt.loading)
	case unix.PERF_RECORD_EXIT:
		return pt.seeExit(record)
	}
	return nil
}

func (pt *processTracker) seeExit(record perfdata.Raw) *dropout {
	process, thread := record.Subject()
	if process != thread {
		return nil
	}
	pid := int(process)
	name, wasLoading := pt.loading[pid]
	delete(pt.running, pid)
	delete(pt.loading, pid)
	if !wasLoading {
		return nil
	}
	return &dropout{pid: pid, name: name, time: record.Origin().Time}
}

// survivors returns the recorded processes that still run.
func (pt *processTracker) survivors() (tasks []task) {
	for _, pid := range slices.Sorted(maps.Keys(pt.running)) {
		if t := readTask(pid); !t.ended {
			tasks = append(tasks, t)
		}
	}
	return tasks
}

// listOf names the first few.
func listOf(tasks []task) string {
	const most = 5
	var names []string
	for _, t := range tasks[:min(len(tasks), most)] {
		names = append(names, t.String())
	}
	if len(tasks) > most {
		names = append(names, fmt.Sprintf("and %d more", len(tasks)-most))
	}
	return strings.Join(names, ", ")
}

func (s *session) warnOfSurvivors() {
	tasks := s.processes.survivors()
	if len(tasks) == 0 || s.hadSurvivors {
		return
	}
	s.hadSurvivors = true
	if s.Repeat > 1 {
		s.Warn("a run has ended before these children, so the rest of their work is missed, " +
			"and may slow the next run: " + listOf(tasks) + "; have their parent wait for them")
		return
	}
	s.Warn("the recording has ended before these children, so the rest of their work is missed: " + listOf(tasks) +
		"; have their parent wait for them, or record them with --pid")
}

// warnOfSilentEvents is for a recording with samples of some events only.
func (s *session) warnOfSilentEvents() {
	for _, e := range s.events {
		wasChosen := e.attr.Bits&unix.PerfBitFreq != 0
		if wasChosen && !e.sampled {
			s.Warn("no samples of " + e.name + ", because it happened too rarely or never: record for longer")
		}
	}
}

// reattach takes up a dropout again, which only a privileged recorder may.
func (s *session) reattach(d *dropout) {
	a, err := attachTo(s.counters, []int{d.pid}, func() {})
	var outcome string
	switch {
	case err != nil:
		outcome = fmt.Sprintf("it is not recorded (%v)", err)
	case a.refusal(d.pid) != nil:
		outcome = "it is not recorded: run stackloom as root, or record a plain copy of the program"
	case len(a.reached) == 0:
		outcome = "it ended before it could be recorded again: record a plain copy of the program"
	default:
		outcome = "its first moments are missed"
		s.listProcesses(a, d.time)
	}
	message := "the kernel stops recording at the start of " + d.name +
		", as for any program that is setuid, setgid, unreadable or has capabilities; " + outcome
	if !s.dropouts[message] {
		s.dropouts[message] = true
		s.Warn(message)
	}
}

// whyNoSamples returns the cause, and the remedy. The counters must still be open.
func (s *session) whyNoSamples() string {
	ran := s.counters.timeOnCPU().Round(time.Microsecond)
	period := time.Second / time.Duration(s.Frequency)
	first := s.events[0]
	switch {
	case s.converter.lost > 0:
		return text.Plural(s.converter.lost, "record") + " did not fit the buffers: use a lower -F, or raise ulimit -l"
	case len(s.dropouts) > 0:
		return "the kernel stopped recording when a privileged program started"
	case ran == 0:
		return "every thread was asleep or stopped all the time: record while there is work, or for longer"
	case ran < 10*period: // each thread starts the period anew on each CPU
		return fmt.Sprintf("the program ran for only %v, and a sample is due every %v: give it more work, or raise -F",
			ran, period.Round(time.Microsecond))
	case !first.samplesKernel():
		return fmt.Sprintf("in %v on the CPU, no thread had enough %s in user code, "+
			"and the kernel's code is left out: try -e cpu-clock as root, or raise -F", ran, first.name)
	}
	return fmt.Sprintf("in %v on the CPU, no thread had enough %s for a sample: try another event with -e, or raise -F",
		ran, first.name)
}
