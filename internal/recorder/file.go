//go:build linux && (amd64 || arm64)

package recorder

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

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
	pending         []byte
	err             error
}

func record(kind uint32, misc uint16, body ...any) []byte {
	packed := pack(body...)
	return pack(kind, misc, uint16(8+len(packed)), packed)
}

// createFile keeps an existing file as .old.
func createFile(path string, events []*event, raw bool) (*file, error) {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s: not a regular file", path)
	}
	if err := os.Rename(path, path+".old"); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	opened, err := os.OpenFile(filepath.Clean(path), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	f := &file{File: opened, events: events}
	var ids, attrs []byte
	for _, e := range events {
		attr := e.attr
		if raw {
			attr.Sample_type |= unix.PERF_SAMPLE_RAW // see appendRawSample
		} else {
			attr.Sample_type, attr.Sample_regs_user = storedFields, 0
		}
		f.attrs = append(f.attrs, pack(attr))
		attrs, ids = append(attrs, pack(attr, int64(fileHeaderSize+len(ids)), int64(len(e.ids)))...), append(ids, e.ids...)
	}
	f.attrsAt, f.dataAt = int64(fileHeaderSize+len(ids)), int64(fileHeaderSize+len(ids)+len(attrs))
	f.writeAt(append(ids, attrs...), fileHeaderSize)
	f.writeHeader(0)
	return f, nil
}

func (f *file) writeAt(data []byte, at int64) {
	_, err := f.WriteAt(data, at)
	f.err = cmp.Or(f.err, err)
}

func (f *file) writeHeader(features uint64) {
	entrySize := int64(len(f.attrs[0]) + 16)
	f.writeAt(pack([]byte("PERFILE2"), []int64{fileHeaderSize, entrySize, f.attrsAt, f.dataAt - f.attrsAt, f.dataAt, f.size, 0, 0}, []uint64{features, 0, 0, 0}), 0)
}

func (f *file) add(record []byte) { f.pending = append(f.pending, record...) }

func (f *file) flush() {
	const finishedRound = 68
	if len(f.pending) > 0 && f.err == nil {
		f.add(record(finishedRound, 0))
		f.writeAt(f.pending, f.dataAt+f.size)
		written := int64(len(f.pending))
		if info, err := f.Stat(); err == nil && f.err != nil { // a full disk takes a part
			written = info.Size() - f.dataAt - f.size
		}
		for rest := f.pending; len(rest) > 0 && int64(sizeOf(rest)) <= written; rest = rest[sizeOf(rest):] {
			f.size, written = f.size+int64(sizeOf(rest)), written-int64(sizeOf(rest))
		}
		f.writeHeader(0)
	}
	f.pending = f.pending[:0]
}

// finish adds the description of the machine and the events.
func (f *file) finish(buildIDs []byte) error {
	f.flush()
	var name unix.Utsname
	_ = unix.Uname(&name)
	text := func(s string) []byte { return pack(uint32(len(pack(s))), s) }
	events := pack(uint32(len(f.events)), uint32(len(f.attrs[0])))
	for i, e := range f.events {
		events = pack(events, f.attrs[i], uint32(len(e.ids)/8), text(e.name), e.ids)
	}
	const features = 1<<2 | 1<<3 | 1<<4 | 1<<6 | 1<<12 // in the order of the list
	sections := [][]byte{buildIDs, text(unix.ByteSliceToString(name.Nodename[:])), text(unix.ByteSliceToString(name.Release[:])), text(unix.ByteSliceToString(name.Machine[:])), events}
	var table, contents []byte
	for _, section := range sections {
		table, contents = pack(table, f.dataAt+f.size+int64(16*len(sections)+len(contents)), int64(len(section))), append(contents, section...)
	}
	if f.writeAt(append(table, contents...), f.dataAt+f.size); f.err == nil {
		f.writeHeader(features)
	}
	return errors.Join(f.err, f.Close())
}
