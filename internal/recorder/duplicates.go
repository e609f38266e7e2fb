//go:build linux && (amd64 || arm64)

package recorder

import (
	"golang.org/x/sys/unix"

	"github.com/stackloom/stackloom/recording/perfdata"
)

// A duplicateFilter lets only one counter speak for each thread in each slot: the first that does.
// A thread has several if it inherited counters and was then attached to as well.
type duplicateFilter struct {
	counters *counters
	speakers map[int32]map[slot]uint64 // the ids of those counters, by thread
}

func (f *duplicateFilter) keeps(record perfdata.Raw) bool {
	kind := record.Kind()
	origin := record.Origin()
	thread := origin.TID
	if kind == unix.PERF_RECORD_LOST || thread <= 0 { // which belong to no thread
		return true
	}
	if _, isExec := record.Exec(); isExec { // any thread that calls exec takes over the id of the main one
		delete(f.speakers, thread)
	}
	kept := f.speaksFor(thread, origin.Counter)
	if kind == unix.PERF_RECORD_FORK || kind == unix.PERF_RECORD_EXIT {
		_, subject := record.Subject()
		delete(f.speakers, subject)
	}
	return kept
}

func (f *duplicateFilter) speaksFor(thread int32, id uint64) bool {
	speakers := f.speakers[thread]
	if speakers == nil {
		speakers = map[slot]uint64{}
		f.speakers[thread] = speakers
	}
	s := f.counters.byID[id].slot
	speaker, known := speakers[s]
	if !known {
		speakers[s] = id
	}
	return !known || speaker == id
}
