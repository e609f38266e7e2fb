// Package perftest constructs perf.data recordings for tests, from the layouts in perf_event.h.
package perftest

import (
	"bytes"
	"encoding/binary"
	"maps"
	"runtime"
	"slices"

	"github.com/klauspost/compress/zstd"
)

// Markers in a call chain.
const (
	Kernel = 1<<64 - 128
	User   = 1<<64 - 512
)

// Types of record.
const (
	recordMmap          = 1
	recordComm          = 3
	recordFork          = 7
	recordSample        = 9
	recordAttr          = 64
	recordFinishedRound = 68
	recordFeature       = 80
	recordCompressed2   = 83
)

// Values of a record's misc field.
const (
	inKernel uint16 = 1
	inUser   uint16 = 2
	byExec   uint16 = 1 << 13 // which on a fork means that perf made it up
)

// Features of the header.
const (
	featureBuildID = 2
	featureRelease = 4
	featureArch    = 6
	featureEvents  = 12
)

// Pack lays out integers, byte slices and strings one after another. Plain ints take eight bytes.
func Pack(values ...any) (out []byte) {
	for _, value := range values {
		switch v := value.(type) {
		case int:
			out = binary.LittleEndian.AppendUint64(out, uint64(v))
		case string:
			out = append(out, v...)
			out = append(out, make([]byte, 8-len(v)%8)...)
		default:
			var err error
			if out, err = binary.Append(out, binary.LittleEndian, v); err != nil {
				panic(err)
			}
		}
	}
	return out
}

// Allocated returns how many MiB the process allocates while f runs.
func Allocated(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return (after.TotalAlloc - before.TotalAlloc) >> 20
}

// Record returns a record with its header.
func Record(kind uint32, misc uint16, body ...any) []byte {
	packed := Pack(body...)
	return Pack(kind, misc, uint16(8+len(packed)), packed)
}

// A Recording is built by calling its methods in file order.
type Recording struct {
	Events        []string // their ids are 1, 2, …
	Arch, Release string
	BuildIDs      map[string][]byte // padded to 20 bytes, as old versions of perf do
	// Further bits of sample_type and read_format. The caller supplies their fields.
	SampleType, ReadFormat, BranchType, RegsMask uint64
	StackSize                                    uint32
	Type                                         uint32 // of all events
	Config                                       uint64
	Period                                       uint64 // that the events state; 0 is 1
	Records                                      [][]byte
}

// New returns a recording of one event on x86-64.
func New() *Recording {
	return &Recording{Events: []string{"cycles"}, Arch: "x86_64", Release: "0.1-test", BuildIDs: map[string][]byte{}}
}

// Side adds a record that is not a sample.
func (r *Recording) Side(kind uint32, misc uint16, time int, body ...any) {
	r.Records = append(r.Records, Record(kind, misc, Pack(body...), 0, time, 1))
}

// Mmap maps code into a process, or into the kernel if pid is -1.
func (r *Recording) Mmap(time int, pid int32, start, size, offset uint64, path string) {
	mode := inUser
	if pid == -1 {
		mode = inKernel
	}
	r.Side(recordMmap, mode, time, pid, pid, start, size, offset, path)
}

// Comm names a thread.
func (r *Recording) Comm(time int, pid, tid int32, name string) {
	r.Side(recordComm, 0, time, pid, tid, name)
}

// Exec replaces a process's program.
func (r *Recording) Exec(time int, pid int32, name string) {
	r.Side(recordComm, byExec, time, pid, pid, name)
}

// Fork starts a thread. At time 0 it is marked as made up by perf.
func (r *Recording) Fork(time int, pid, tid, parent int32) {
	misc := uint16(0)
	if time == 0 {
		misc = byExec
	}
	r.Side(recordFork, misc, time, pid, parent, tid, parent, time)
}

// Round ends a round.
func (r *Recording) Round() { r.Records = append(r.Records, Record(recordFinishedRound, 0)) }

// A Sample is the fields of one. Chain is innermost first.
type Sample struct {
	Time          int64
	Event, Period int
	PID, TID      int32
	Chain         []uint64
	Read, Rest    []byte // the fields before and after the chain
}

// Add adds a sample.
func (r *Recording) Add(s Sample) {
	var ip uint64
	if i := slices.IndexFunc(s.Chain, func(a uint64) bool { return a != Kernel && a != User }); i >= 0 {
		ip = s.Chain[i]
	}
	mode := inUser
	if len(s.Chain) > 0 && s.Chain[0] == Kernel {
		mode = inKernel
	}
	fixed := Pack(s.Event+1, ip, s.PID, s.TID, s.Time, s.Period)
	r.Records = append(r.Records, Record(recordSample, mode, fixed, s.Read, len(s.Chain), s.Chain, s.Rest))
}

// Sample adds a sample of the first event, with period 1, on a process's main thread.
func (r *Recording) Sample(time int, pid int32, chain ...uint64) {
	r.Add(Sample{Time: int64(time), Period: 1, PID: pid, TID: pid, Chain: chain})
}

const attrSize = 128

func (r *Recording) attr() []byte {
	const identifier, ip, tid, time, callchain, period = 1 << 16, 1, 2, 4, 32, 256
	const sampleIDAll = 1 << 18
	sampleType := r.SampleType | identifier | ip | tid | time | callchain | period
	attr := Pack(r.Type, uint32(attrSize), r.Config, max(r.Period, 1), sampleType, r.ReadFormat, sampleIDAll)
	attr = Pack(attr, 0, 0, 0, r.BranchType, r.RegsMask, r.StackSize)
	return append(attr, make([]byte, attrSize-len(attr))...)
}

func (r *Recording) features() map[int][]byte {
	text := func(s string) []byte { return Pack(uint32(len(Pack(s))), s) }
	features := map[int][]byte{
		featureRelease: text(r.Release),
		featureArch:    text(r.Arch),
		featureEvents:  Pack(uint32(len(r.Events)), uint32(attrSize)),
	}
	for i, name := range r.Events {
		features[featureEvents] = Pack(features[featureEvents], r.attr(), uint32(1), text(name), i+1)
	}
	for _, path := range slices.Sorted(maps.Keys(r.BuildIDs)) {
		var id [24]byte
		copy(id[:], r.BuildIDs[path])
		features[featureBuildID] = Pack(features[featureBuildID], Record(0, inUser, int32(-1), id, path))
	}
	return features
}

// Header returns what comes before size bytes of records in file mode, and what comes after them.
func (r *Recording) Header(size int) (before, after []byte) {
	const headerSize, entrySize = 104, attrSize + 16
	var ids, attrs, table, contents []byte
	for i := range r.Events {
		ids = Pack(ids, i+1)
		attrs = Pack(attrs, r.attr(), headerSize+8*i, 8)
	}
	attrsAt := headerSize + len(ids)
	dataAt := attrsAt + len(attrs)
	features := r.features()
	var bitmap [4]uint64
	for _, feature := range slices.Sorted(maps.Keys(features)) {
		bitmap[0] |= 1 << feature
		table = Pack(table, dataAt+size+16*len(features)+len(contents), len(features[feature]))
		contents = append(contents, features[feature]...)
	}
	header := Pack([]byte("PERFILE2"), headerSize, entrySize, attrsAt, len(attrs), dataAt, size, 0, 0, bitmap)
	return Pack(header, ids, attrs), Pack(table, contents)
}

// File returns the recording in file mode.
func (r *Recording) File() []byte {
	data := slices.Concat(r.Records...)
	before, after := r.Header(len(data))
	return slices.Concat(before, data, after)
}

// Pipe returns the recording in pipe mode.
func (r *Recording) Pipe() []byte {
	out := Pack([]byte("PERFILE2"), 16)
	for i := range r.Events {
		out = Pack(out, Record(recordAttr, 0, r.attr(), i+1))
	}
	features := r.features()
	for _, feature := range slices.Sorted(maps.Keys(features)) {
		out = Pack(out, Record(recordFeature, 0, feature, features[feature]))
	}
	return append(out, slices.Concat(r.Records...)...)
}

// Compress returns a copy whose records are in one zstd stream, cut into records
// of the given type (81 or 83) after every piece bytes of input.
func (r *Recording) Compress(kind uint32, piece int) *Recording {
	compressed := *r
	compressed.Records = nil
	var plain []byte
	var packed bytes.Buffer
	encoder, _ := zstd.NewWriter(&packed, zstd.WithEncoderConcurrency(1))
	flush := func() {
		for part := range slices.Chunk(plain, piece) {
			_, _ = encoder.Write(part)
			_ = encoder.Flush()
			record := Record(kind, 0, packed.Bytes())
			if kind == recordCompressed2 {
				record = Record(kind, 0, packed.Len(), packed.Bytes(), make([]byte, -packed.Len()&7))
			}
			compressed.Records = append(compressed.Records, record)
			packed.Reset()
		}
		plain = nil
	}
	for _, record := range r.Records {
		if record[0] == recordFinishedRound {
			flush()
			compressed.Round()
		} else {
			plain = append(plain, record...)
		}
	}
	flush()
	return &compressed
}
