//go:build linux && (amd64 || arm64)

package recorder

import (
	"cmp"
	"encoding/binary"
	"os"

	"golang.org/x/sys/unix"
)

const fileHeaderSize = 104

// A file is a perf.data whose header always covers just the whole records so far, so that it can be read after a kill.
type file struct {
	*os.File
	events          []*event
	attrs           [][]byte
	attrsAt, dataAt int64
	size            int64 // of the data
	hasSamples      bool  // in the data
	pending         []byte
	err             error
}

// pack lays values out as perf does. A string ends with a zero, and is padded to whole words.
func pack(values ...any) (out []byte) {
	for _, value := range values {
		if text, ok := value.(string); ok {
			value = append([]byte(text), make([]byte, 8-len(text)%8)...)
		}
		out, _ = binary.Append(out, binary.LittleEndian, value) // all have fixed sizes
	}
	return out
}

func record(kind uint32, misc uint16, body ...any) []byte {
	packed := pack(body...)
	return pack(kind, misc, uint16(8+len(packed)), packed)
}

// newFile writes all that comes before the records.
func newFile(opened *os.File, events []*event, raw bool) *file {
	f := &file{File: opened, events: events}
	var ids, attrs []byte
	for _, e := range events {
		attr := e.attr
		if raw {
			attr.Sample_type |= unix.PERF_SAMPLE_RAW // see appendRawSample
		} else {
			attr.Sample_type = storedFields
			attr.Sample_regs_user = 0
		}
		f.attrs = append(f.attrs, pack(attr))
		attrs = append(attrs, pack(attr, int64(fileHeaderSize+len(ids)), int64(len(e.ids)))...)
		ids = append(ids, e.ids...)
	}
	f.attrsAt = int64(fileHeaderSize + len(ids))
	f.dataAt = f.attrsAt + int64(len(attrs))
	f.writeAt(append(ids, attrs...), fileHeaderSize)
	f.writeHeader(0)
	return f
}

func (f *file) writeAt(data []byte, at int64) {
	_, err := f.WriteAt(data, at)
	f.err = cmp.Or(f.err, err)
}

func (f *file) writeHeader(features uint64) {
	entrySize := int64(len(f.attrs[0]) + 16)
	layout := []int64{fileHeaderSize, entrySize, f.attrsAt, f.dataAt - f.attrsAt, f.dataAt, f.size, 0, 0}
	f.writeAt(pack([]byte("PERFILE2"), layout, [4]uint64{features}), 0)
}

func (f *file) add(record []byte) { f.pending = append(f.pending, record...) }

func (f *file) flush() {
	if len(f.pending) > 0 && f.err == nil {
		const finishedRound = 68
		f.add(record(finishedRound, 0))
		f.writeRecords(f.pending)
	}
	f.pending = f.pending[:0]
}

// writeRecords appends as many as the disk has room for.
func (f *file) writeRecords(records []byte) {
	end := f.dataAt + f.size
	f.writeAt(records, end)
	written := len(records)
	if f.err != nil {
		written = 0
		if info, err := f.Stat(); err == nil {
			written = int(info.Size() - end)
		}
	}
	for len(records) > 0 && sizeOf(records) <= written {
		size := sizeOf(records)
		f.hasSamples = f.hasSamples || kindOf(records) == unix.PERF_RECORD_SAMPLE
		f.size += int64(size)
		written -= size
		records = records[size:]
	}
	f.writeHeader(0)
}

func sizedText(s string) []byte { return pack(uint32(len(pack(s))), s) }

func (f *file) describeEvents() []byte {
	description := pack(uint32(len(f.events)), uint32(len(f.attrs[0])))
	for i, e := range f.events {
		description = pack(description, f.attrs[i], uint32(len(e.ids)/8), sizedText(e.name), e.ids)
	}
	return description
}

// finish adds the description of the machine and the events, and closes the file.
func (f *file) finish(buildIDs []byte) error {
	f.flush()
	var machine unix.Utsname
	_ = unix.Uname(&machine)
	sections := []struct {
		feature int // as perf numbers them, in rising order
		data    []byte
	}{
		{2, buildIDs},
		{3, sizedText(unix.ByteSliceToString(machine.Nodename[:]))},
		{4, sizedText(unix.ByteSliceToString(machine.Release[:]))},
		{6, sizedText(unix.ByteSliceToString(machine.Machine[:]))},
		{12, f.describeEvents()},
	}
	tableAt := f.dataAt + f.size
	contentsAt := tableAt + int64(16*len(sections))
	var features uint64
	var table, contents []byte
	for _, section := range sections {
		features |= 1 << section.feature
		table = pack(table, contentsAt+int64(len(contents)), int64(len(section.data)))
		contents = append(contents, section.data...)
	}
	f.writeAt(append(table, contents...), tableAt)
	if f.err == nil {
		f.writeHeader(features)
	}
	return cmp.Or(f.err, f.Close())
}
