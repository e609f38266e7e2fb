//go:build linux && (amd64 || arm64)

package recorder

import (
	"encoding/binary"

	"golang.org/x/sys/unix"
)

// A duplicateFilter lets only one counter speak for each thread in each slot: the first that does.
// A thread has several if it inherited counters and was then attached to as well.
type duplicateFilter struct {
	counters *counters
	speakers map[int32]map[slot]uint64 // the ids of those counters, by thread
}

// idOffset returns where a record has the id of its counter.
func idOffset(record []byte) int {
	if kindOf(record) == unix.PERF_RECORD_SAMPLE {
		return sampleIDAt
	}
	return len(record) - idBeforeEnd
}

func idOf(record []byte) uint64 { return binary.LittleEndian.Uint64(record[idOffset(record):]) }

// writerOf returns the thread that was running when the record was made.
func writerOf(record []byte) int32 {
	at := len(record) - tidBeforeEnd
	if kindOf(record) == unix.PERF_RECORD_SAMPLE {
		at = sampleTIDAt
	}
	return int32(binary.LittleEndian.Uint32(record[at:]))
}

// subjectOf returns the process and thread that a record of a fork or an exit is about.
func subjectOf(record []byte) (pid, tid int32) {
	const pidAt, tidAt = 8, 16
	return int32(binary.LittleEndian.Uint32(record[pidAt:])), int32(binary.LittleEndian.Uint32(record[tidAt:]))
}

func isExec(record []byte) bool {
	const miscAt = 4
	misc := binary.LittleEndian.Uint16(record[miscAt:])
	return kindOf(record) == unix.PERF_RECORD_COMM && misc&unix.PERF_RECORD_MISC_COMM_EXEC != 0
}

func (f *duplicateFilter) keeps(record []byte) bool {
	kind := kindOf(record)
	thread := writerOf(record)
	if kind == unix.PERF_RECORD_LOST || thread <= 0 { // which belong to no thread
		return true
	}
	if isExec(record) { // any thread that calls exec takes over the id of the main one
		delete(f.speakers, thread)
	}
	kept := f.speaksFor(thread, idOf(record))
	if kind == unix.PERF_RECORD_FORK || kind == unix.PERF_RECORD_EXIT {
		_, subject := subjectOf(record)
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
