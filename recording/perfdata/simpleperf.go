package perfdata

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/recording"
)

// What Android's simpleperf adds to the format.
const (
	featureCommandLine = 11
	featureFiles       = 128
	featureMetaInfo    = 129
	featureUnwindIndex = 130
	featureUnwindFiles = 131
	featureFiles2      = 132
	featureInitRecords = 134

	recordKallsyms      = 32769
	recordFragment      = 32772
	recordFragmentsEnd  = 32773
	recordEventIDs      = 32774
	recordFailedUnwind  = 32776
	protectionGenerated = 0x4000
)

// android is the state that only simpleperf's recordings need.
type android struct {
	embedded
	fragments        []byte
	failedUnwind     []byte         // of the sample that comes next
	listedCodeMapped map[int32]bool // by process; see mapListedCode
}

func (r *Reader) readAndroidFeature(feature uint64, data []byte) {
	c := cursor.New(data)
	switch feature {
	case featureCommandLine: // the only sign in the oldest files
		c.Skip(4) // the number of arguments
		if !strings.Contains(readString(&c), "simpleperf") {
			return
		}
	case featureMetaInfo:
		for c.More() {
			r.readMetaInfo(string(c.CString()), string(c.CString()))
		}
	case featureFiles, featureFiles2:
		r.indexSymbols(feature, data)
	case featureUnwindIndex:
		r.unwindIndex = data
	case featureUnwindFiles:
		r.indexFiles(data)
	default:
		return
	}
	r.info.Simpleperf = true
	r.info.Recorder = profile.RecorderSimpleperf
}

func (r *Reader) readMetaInfo(key, value string) {
	switch key {
	case "event_type_info": // "name,type,config" for each event
		for i, line := range strings.SplitN(value, "\n", len(r.events.all)+1) {
			name, _, _ := strings.Cut(line, ",")
			if i < len(r.events.all) {
				r.events.all[i].setName(name)
			}
		}
	case "arm64_pac_mask":
		r.info.PointerAuthMask, _ = strconv.ParseUint(value, 0, 64)
	case "record_stat":
		for pair := range strings.SplitSeq(value, ",") {
			if name, count, _ := strings.Cut(pair, "="); strings.Contains(name, "_lost_") {
				lost, _ := strconv.ParseUint(count, 10, 64)
				r.lostInTotals += lost
			}
		}
	}
}

// describeAndroid reads simpleperf's records that hold for the whole recording.
func (r *Reader) describeAndroid(kind uint32, record []byte) error {
	c := cursor.At(record, headerSize)
	switch kind {
	case recordKallsyms:
		r.info.Kallsyms = bytes.Clone(c.Bytes(uint64(c.U32())))
	case recordEventIDs:
		pairs := cursor.New(c.Array(c.U64(), 16))
		if err := r.events.admitIDs(pairs.Len() / 16); err != nil {
			return err
		}
		for pairs.More() {
			index, id := pairs.U64(), pairs.U64()
			if index < uint64(len(r.events.all)) {
				r.events.addID(id, r.events.all[index])
			}
		}
	case recordFragment:
		if len(r.fragments)+c.Len() > maxRecordSize {
			return damagef("a record in fragments is longer than %d MiB", maxRecordSize>>20)
		}
		r.fragments = append(r.fragments, c.Rest()...)
	case recordFragmentsEnd:
		// Only the kernel's symbols and tracing data are ever long enough to be split.
		whole := r.fragments
		r.fragments = nil
		if len(whole) >= headerSize && parseHeader(whole).kind == recordKallsyms {
			return r.describeAndroid(recordKallsyms, whole)
		}
	}
	return nil
}

// mapListedCode appends a mapping for each function that a runtime other than ART
// listed for a process. simpleperf keeps the list, but records no mapping for it.
func (r *Reader) mapListedCode(records []recording.Record, pid int32, time int64) []recording.Record {
	if r.listedCodeMapped[pid] {
		return records
	}
	if r.listedCodeMapped == nil {
		r.listedCodeMapped = map[int32]bool{}
	}
	r.listedCodeMapped[pid] = true
	path := fmt.Sprintf("perf-%d.map", pid)
	if list := r.Symbols(path); list != nil {
		for _, s := range list.Symbols {
			mapping := &recording.Mapping{Start: s.Address, Size: s.Size, Path: path, Code: true, Generated: true}
			records = append(records, recording.Record{Time: time, PID: pid, TID: pid, Change: mapping})
		}
	}
	return records
}

// A failedUnwind decodes a sample along with the record of why the device could not unwind it fully.
type failedUnwind struct {
	*attr
	record []byte
}

// takeFailedUnwind returns the decoder for a sample of that time.
func (r *Reader) takeFailedUnwind(a *attr, time int64) recording.StackDecoder {
	record := r.failedUnwind
	if record == nil {
		return a
	}
	r.failedUnwind = nil
	if len(record) < headerSize+8 || int64(field(record, headerSize, 0)) != time {
		return a
	}
	return failedUnwind{a, record}
}

// DecodeStack implements recording.StackDecoder.
func (f failedUnwind) DecodeStack(sample []byte, s *recording.Stack) bool {
	whole := f.attr.DecodeStack(sample, s)
	c := cursor.At(f.record, headerSize+16)
	s.DeviceError = int(min(c.U64(), 255))
	c.Skip(24) // the failing address and the bounds of the stack
	abi, mask := c.U64(), c.U64()
	if whole && !c.Failed() {
		f.decodeUserState(&c, s, abi, mask)
	}
	return whole
}
