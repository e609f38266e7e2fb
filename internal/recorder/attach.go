//go:build linux && (amd64 || arm64)

package recorder

import (
	"errors"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// An attachment opens counters on running processes and their descendants.
//
// A thread that starts meanwhile inherits all, some or none of its creator's counters, and nothing tells which.
// So every thread that is found gets its own, and the filter of duplicates drops what then arrives twice.
type attachment struct {
	counters *counters
	// afterThread is called often, for a caller that has to keep the rings from filling up.
	afterThread func()

	family  []int         // the processes that were found
	tried   map[int]bool  // by thread
	reached map[int]bool  // by process: a thread of it has counters
	refused map[int]error // by process
}

func attachTo(cs *counters, pids []int, afterThread func()) (*attachment, error) {
	a := &attachment{
		counters:    cs,
		afterThread: afterThread,
		family:      pids,
		tried:       map[int]bool{},
		reached:     map[int]bool{},
		refused:     map[int]error{},
	}
	// A program that keeps starting threads always has new ones, but after a few rounds they all inherit.
	const mostRounds = 10
	for round := range mostRounds {
		before := len(a.tried)
		if round > 0 { // the search takes a while, so those that were named come first
			a.family = withDescendants(a.family)
		}
		for _, pid := range a.family {
			if err := a.attachNewThreads(pid); err != nil {
				return nil, err
			}
		}
		if round > 0 && len(a.tried) == before {
			break
		}
	}
	return a, nil
}

func (a *attachment) attachNewThreads(pid int) error {
	for _, thread := range threadsOf(pid) {
		if a.tried[thread] {
			continue
		}
		a.tried[thread] = true
		err := a.counters.attach(thread, startNow)
		switch {
		case err == nil:
			a.reached[pid] = true
		case errors.Is(err, os.ErrPermission):
			a.refused[pid] = err
		case !errors.Is(err, unix.ESRCH):
			return err
		}
		a.afterThread()
	}
	return nil
}

// refusal returns why nothing of a process is recorded, if that is for want of a permission.
func (a *attachment) refusal(pid int) error {
	if a.reached[pid] {
		return nil
	}
	return a.refused[pid]
}

// recorded returns the processes as they are now, with those that have inherited counters since the last round.
func (a *attachment) recorded() []int {
	return slices.DeleteFunc(withDescendants(a.family), func(pid int) bool { return a.refusal(pid) != nil })
}
