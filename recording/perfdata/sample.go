package perfdata

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/recording"
)

// The fields of a counter reading, PERF_FORMAT_*.
const (
	readTimeEnabled = 1 << iota
	readTimeRunning
	readID
	readGroup
	readLost
)

// field returns the word at an offset of a sample, or absent if the offset is 0.
func field(record []byte, at int, absent uint64) uint64 {
	if at == 0 {
		return absent
	}
	return binary.LittleEndian.Uint64(record[at:])
}

// unknown reads as -1 in either half of a word.
const unknown = math.MaxUint64

func splitIDs(word uint64) (pid, tid int32) { return int32(word), int32(word >> 32) }

// decodeSample reads the fixed fields, and leaves the stack to whoever unwinds it.
func (r *Reader) decodeSample(records []recording.Record, a *attr, record []byte, time int64) []recording.Record {
	if a.event < 0 {
		r.events.activate(a)
		if a.sampleType>>sampleFieldCount != 0 {
			r.warn("the samples of %s have fields that this version does not know, so their stacks may be wrong: "+
				"update stackloom, or record without those fields", a.name)
		}
	}
	period := a.period
	if a.flags&attrFrequency != 0 {
		period = 1
	}
	pid, tid := splitIDs(field(record, a.tidAt, unknown))
	if r.hasMapFiles {
		records = r.mapListedCode(records, pid, time)
	}
	records = append(records, recording.Record{
		Time:    time,
		PID:     pid,
		TID:     tid,
		CPU:     int32(field(record, a.cpuAt, unknown)),
		Event:   a.event,
		Weight:  field(record, a.periodAt, period),
		Payload: record,
		Decoder: r.takeFailedUnwind(a, time),
	})
	if a.fromBPF {
		r.completeOffCPU(a, &records[len(records)-1])
	} else if a.has(sampleRead) && a.readFormat&readID != 0 {
		records = r.decodeCounters(records, a, record)
	}
	return records
}

// counters returns the readings of a sample, with the size of each and the place of its id.
func (a *attr) counters(c *cursor.Cursor) (readings []byte, size, idAt int) {
	times := 8 * bits.OnesCount64(a.readFormat&(readTimeEnabled|readTimeRunning))
	size = 8 + 8*bits.OnesCount64(a.readFormat&(readID|readLost))
	if a.readFormat&readGroup == 0 {
		return c.Bytes(uint64(size + times)), size + times, 8 + times
	}
	count := c.U64()
	c.Skip(uint64(times))
	return c.Array(count, uint64(size)), size, 8
}

// decodeCounters weighs the last record, and a copy of it for each other event
// of its group, by how far the counters moved, as perf's deliver_sample_value does.
func (r *Reader) decodeCounters(records []recording.Record, a *attr, record []byte) []recording.Record {
	leader := len(records) - 1
	c := cursor.At(record, uint64(a.fixedSize))
	readings, size, idAt := a.counters(&c)
	for ; len(readings) > 0; readings = readings[size:] {
		member := r.events.byID[binary.LittleEndian.Uint64(readings[idAt:])]
		if member == nil {
			continue
		}
		moved := member.advance(records[leader].TID, binary.LittleEndian.Uint64(readings))
		if member.attr == a && !a.simpleperf {
			records[leader].Weight = moved
		} else if member.attr != a && moved > 0 {
			if member.event < 0 {
				r.events.activate(member.attr)
			}
			derived := records[leader]
			derived.Event = member.event
			derived.Weight = moved
			derived.Derived = true
			records = append(records, derived)
		}
	}
	return records
}

// advance returns how far the counter has moved since it was last read.
func (c *counter) advance(tid int32, value uint64) uint64 {
	if c.flags&attrInherit == 0 {
		tid = 0
	}
	if c.values == nil {
		c.values = map[int32]uint64{}
	}
	previous := c.values[tid]
	c.values[tid] = value
	if value < previous { // a new thread with an old tid
		return value
	}
	return value - previous
}

// decodeDeferred reads the record that brings the user part of earlier samples.
func (r *Reader) decodeDeferred(records []recording.Record, a *attr, record []byte, time int64) []recording.Record {
	if !a.has(sampleTID) || a.trailerSize == 0 || len(record) < headerSize+a.trailerSize {
		return records
	}
	pid, tid := splitIDs(field(record, len(record)-a.trailerSize, 0))
	return append(records, recording.Record{
		Time: time, PID: pid, TID: tid, Deferred: true, Payload: record, Decoder: deferredChain{a},
	})
}
