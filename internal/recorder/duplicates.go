//go:build linux && (amd64 || arm64)

package recorder

import (
	"golang.org/x/sys/unix"

	"github.com/stackloom/stackloom/recording/perfdata"
)

// A duplicateFilter keeps the records of only one counter for each thread in each slot: the first that makes any.
// A thread has several if it inherited counters and was then attached to as well.
type duplicateFilter struct {
	counters *counters
	chosen   map[int32]map[slot]uint64 // the ids of those counters, by thread
}

func (f *duplicateFilter) keeps(record perfdata.Raw) bool {
	kind := record.Kind()
	origin := record.Origin()
	thread := origin.TID
	if kind == unix.PERF_RECORD_LOST || thread <= 0 { // which belong to no thread
		return true
	}
	if _, isExec := record.Exec(); isExec { // any thread that calls exec takes over the id of the main one
		delete(f.chosen, thread)
	}
	kept := f.isChosen(thread, origin.Counter)
	if kind == unix.PERF_RECORD_FORK || kind == unix.PERF_RECORD_EXIT {
		_, subject := record.Subject()
		delete(f.chosen, subject)
	}
	return kept
}

func (f *duplicateFilter) isChosen(thread int32, id uint64) bool {
	chosen := f.chosen[thread]
	if chosen == nil {
		chosen = map[slot]uint64{}
		f.chosen[thread] = chosen
	}
	s := f.counters.byID[id].slot
	first, known := chosen[s]
	if !known {
		chosen[s] = id
	}
	return !known || first == id
}
