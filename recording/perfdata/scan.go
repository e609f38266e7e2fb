package perfdata

import (
	"bytes"
	"encoding/binary"

	"github.com/stackloom/stackloom/internal/format/cursor"
)

const (
	headerSize    = 8
	maxRecordSize = 256 << 20
)

// Record types, PERF_RECORD_*. Those from 64 on are written by perf, not the kernel.
const (
	recordMmap        = 1
	recordLost        = 2
	recordComm        = 3
	recordExit        = 4
	recordThrottle    = 5
	recordFork        = 7
	recordSample      = 9
	recordMmap2       = 10
	recordLostSamples = 13
	recordSwitch      = 14
	recordSwitchWide  = 15
	recordKsymbol     = 17
	recordDeferred    = 22

	recordAttr          = 64
	recordTracingData   = 66
	recordBuildID       = 67
	recordFinishedRound = 68
	recordAuxtrace      = 71
	recordEventUpdate   = 78
	recordFeature       = 80
	recordCompressed    = 81
	recordCompressed2   = 83

	firstSimpleperfRecord = 32768
)

// Bits of a record's misc field, PERF_RECORD_MISC_*. Each record type gives the high ones its own meaning.
const (
	miscModeMask     = 7
	miscKernel       = 1
	miscUser         = 2
	miscMapsTimedOut = 1 << 12
	miscMmapData     = 1 << 13
	miscCommExec     = 1 << 13
	miscForkExec     = 1 << 13
	miscSwitchOut    = 1 << 13
	miscMmapBuildID  = 1 << 14
	miscBuildIDSize  = 1 << 15
	miscLostByBPF    = 1 << 15
)

type header struct {
	kind uint32
	misc uint16
	size int
}

func parseHeader(record []byte) header {
	word := binary.LittleEndian.Uint64(record)
	h := header{kind: uint32(word), misc: uint16(word >> 32), size: int(word >> 48)}
	if h.kind >= firstSimpleperfRecord {
		h.size |= int(h.misc) << 16
	}
	return h
}

// isGuest reports whether the record is about a hypervisor or a virtual machine.
func (h header) isGuest() bool { return h.misc&miscModeMask > miscUser }

// scanPart takes in the next record of the input itself.
func (r *Reader) scanPart() error {
	payload, err := r.scan(r.parts[0])
	if payload != nil {
		r.inflated, err = newInflatedStream(r, payload)
	}
	return err
}

// scan queues the next record of s, or acts on it at once if it describes the
// recording. For a compressed record it returns the payload.
func (r *Reader) scan(s *stream) (compressed []byte, err error) {
	record, at, err := s.next()
	if err != nil {
		return nil, err
	}
	c := cursor.At(record, headerSize)
	kind := parseHeader(record).kind
	if isTimed(kind) {
		time := r.timeOf(record, kind)
		s.chunk.refs++
		r.order.push(queued{time: time, chunk: s.chunk, offset: uint32(at), size: uint32(len(record))})
		// Plain records among compressed ones are read ahead of their round.
		if time != afterAll && (r.inflated == nil || s == &r.inflated.stream) {
			r.order.latest = max(r.order.latest, time)
		}
		return nil, nil
	}
	switch kind {
	case recordFinishedRound:
		if r.inflated != nil && s != &r.inflated.stream {
			r.inflated.markRound()
		} else {
			r.order.endRound()
		}
	case recordCompressed:
		return c.Rest(), nil
	case recordCompressed2:
		return c.Bytes(c.U64()), nil
	case recordAuxtrace:
		return nil, s.skip(c.U64())
	case recordTracingData:
		size := uint64(c.U32())
		if uint64(c.Len()) < size { // simpleperf counts the data as part of the record
			return nil, s.skip(size)
		}
	default:
		return nil, r.describe(kind, record)
	}
	return nil, nil
}

// describe reads the records that stand in for the header in pipe mode. Unknown types are skipped.
func (r *Reader) describe(kind uint32, record []byte) error {
	c := cursor.At(record, headerSize)
	switch kind {
	case recordAttr:
		size := cursor.At(record, headerSize+4)
		attr := c.Bytes(uint64(max(size.U32(), firstAttrSize)))
		if c.Failed() {
			return damagef("the description of an event is damaged")
		}
		return r.events.add(attr, c.Rest())
	case recordBuildID:
		r.readBuildID(record)
	case recordFeature:
		r.readFeature(c.U64(), bytes.Clone(c.Rest())) // some are kept, and the stream's buffer is not
	case recordEventUpdate:
		const updateName = 2
		update := c.U64()
		event := r.events.byID[c.U64()]
		if update == updateName && event != nil {
			event.setName(string(cursor.UntilNUL(c.Rest())))
		}
	default:
		return r.describeAndroid(kind, record)
	}
	return nil
}

func (r *Reader) timeOf(record []byte, kind uint32) uint64 {
	a := r.events.of(record, kind == recordSample)
	if a == nil {
		return r.order.previous
	}
	at := a.timeAt
	if kind == recordFailedUnwind {
		at = headerSize
	} else if kind != recordSample {
		at = len(record) - a.trailerTimeAt
	}
	if at < headerSize || at+8 > len(record) {
		return r.order.previous
	}
	if time := binary.LittleEndian.Uint64(record[at:]); int64(time) >= 0 {
		return time
	}
	if a.fromBPF && kind == recordSample {
		return afterAll
	}
	return 0 // all ones, which perf also takes for no time
}

// isTimed reports whether a kind of record has a place in the order of events.
func isTimed(kind uint32) bool {
	switch kind {
	case recordSample, recordMmap, recordMmap2, recordComm, recordFork, recordExit, recordLost, recordLostSamples,
		recordThrottle, recordSwitch, recordSwitchWide, recordKsymbol, recordDeferred, recordFailedUnwind:
		return true
	}
	return false
}
