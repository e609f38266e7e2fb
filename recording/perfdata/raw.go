package perfdata

import (
	"bytes"
	"encoding/binary"

	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/recording"
)

// This file has the layout of the records that a Writer takes and stores.

// SampleFields is the sample_type that a Writer needs of every event, along with sample_id_all, so that all records
// are laid out alike. The only fields that may be added are the user's registers and stack, both together.
const SampleFields = sampleIdentifier | sampleIP | sampleTID | sampleTime | sampleAddr | sampleCPU | samplePeriod |
	sampleCallchain

// A Raw is one whole record of an event with SampleFields, as the kernel lays it out.
type Raw []byte

// An Origin says where and when a record was made.
type Origin struct {
	PID, TID int32 // of the thread that was running
	Time     uint64
	CPU      uint32
	_        uint32
	Counter  uint64 // the id of the event on one CPU and thread; 0 in a record that the kernel did not make
}

// originSize is what the Origin takes at the end of each record but a sample, which has it among its fields.
const originSize = 32

// RawSize returns the size of the record that begins with these bytes, of which it needs 8.
func RawSize(start []byte) int { return parseHeader(start).size }

// Kind returns the record's PERF_RECORD_* type.
func (r Raw) Kind() uint32 { return parseHeader(r).kind }

// Origin returns where and when the record was made.
func (r Raw) Origin() Origin {
	if r.Kind() == recordSample {
		c := cursor.At(r, headerSize)
		return readSampleHead(&c).Origin
	}
	c := cursor.New(r[len(r)-originSize:])
	origin := Origin{PID: int32(c.U32()), TID: int32(c.U32()), Time: c.U64(), CPU: uint32(c.U64())}
	origin.Counter = c.U64()
	return origin
}

// Subject returns the process and thread that the record of a fork or an exit is about.
func (r Raw) Subject() (pid, tid int32) {
	c := cursor.At(r, headerSize)
	pid = int32(c.U32())
	c.Skip(4) // the parent's
	return pid, int32(c.U32())
}

// Exec reports whether the record is of an exec, and returns the name of the new program.
func (r Raw) Exec() (name string, isExec bool) {
	h := parseHeader(r)
	if h.kind != recordComm || h.misc&miscCommExec == 0 {
		return "", false
	}
	c := cursor.At(r, headerSize+8) // after the pid and tid
	return string(c.CString()), true
}

// WithCounter returns a copy of the record, as if another counter had made it.
func (r Raw) WithCounter(id uint64) Raw {
	const idSize = 8 // it comes first in a sample, and last in any other record
	at := len(r) - idSize
	if r.Kind() == recordSample {
		at = headerSize
	}
	copied := bytes.Clone(r)
	binary.LittleEndian.PutUint64(copied[at:], id)
	return copied
}

// pack lays values of fixed size out as perf does. A string ends with a zero, and is padded to whole words.
func pack(values ...any) (out []byte) {
	for _, value := range values {
		if text, ok := value.(string); ok {
			value = append([]byte(text), make([]byte, 8-len(text)%8)...)
		}
		out, _ = binary.Append(out, binary.LittleEndian, value) // fails only for a type without a fixed size
	}
	return out
}

func appendWords[Word ~uint64](out []byte, words ...Word) []byte {
	for _, word := range words {
		out = binary.LittleEndian.AppendUint64(out, uint64(word))
	}
	return out
}

func appendHeader(out []byte, h header) []byte {
	return appendWords(out, uint64(h.kind)|uint64(h.misc)<<32|uint64(h.size)<<48)
}

func packRecord(kind uint32, misc uint16, fields ...any) Raw {
	body := pack(fields...)
	return append(appendHeader(nil, header{kind: kind, misc: misc, size: headerSize + len(body)}), body...)
}

// ThreadRecord returns the record that names a thread which was there before recording began.
func ThreadRecord(origin Origin, name string) Raw {
	return packRecord(recordComm, 0, origin.PID, origin.TID, name, origin)
}

// mappingStart is how both kinds of mapping record begin.
type mappingStart struct {
	PID, TID            int32
	Start, Size, Offset uint64
}

// A fileIdentity is the device and inode of a mapped file, or else its build id.
type fileIdentity [24]byte

// MaxBuildID is the size of the longest build id that a record has room for.
const MaxBuildID = 20

// MappingRecord returns the record of code that was mapped before recording began.
func MappingRecord(origin Origin, m *recording.Mapping) Raw {
	start := mappingStart{PID: origin.PID, TID: origin.TID, Start: m.Start, Size: m.Size, Offset: m.Offset}
	if m.Kernel {
		return packRecord(recordMmap, miscKernel, start, m.Path, origin)
	}
	const protection, flags uint32 = protRead | protExec, mapPrivate
	major, minor := uint32(m.Device>>32), uint32(m.Device)
	identity := fileIdentity(pack(major, minor, m.Inode, m.Generation))
	return packRecord(recordMmap2, miscUser, start, identity, protection, flags, m.Path, origin)
}

// withBuildID returns the record of a mapping with a build id in place of the inode, as perf record --buildid-mmap
// has it.
func withBuildID(mapping Raw, id []byte) Raw {
	c := cursor.At(mapping, headerSize)
	start := c.Bytes(uint64(binary.Size(mappingStart{})))
	c.Skip(uint64(len(fileIdentity{})))
	var padded [MaxBuildID]byte
	size := uint32(copy(padded[:], id))
	return packRecord(recordMmap2, parseHeader(mapping).misc|miscMmapBuildID, start, size, padded, c.Rest())
}
