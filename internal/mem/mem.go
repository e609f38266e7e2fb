// Package mem owns memory outside the Go heap: mapped files and large buffers.
// It is the only package that uses unsafe.
package mem

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"unsafe"
)

// ErrNotRegular reports a path that names a folder, FIFO, socket or device.
var ErrNotRegular = errors.New("not a regular file")

// A Region is mapped memory. Its bytes must not be touched after Close.
type Region struct {
	Data []byte

	mapping []byte // what to unmap; nil if Data is on the Go heap
}

// Open opens a regular file. Paths come from recordings, and merely opening a
// device or a FIFO can block or have effects, so those are refused unopened.
func Open(path string) (*os.File, fs.FileInfo, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, nil, &fs.PathError{Op: "open", Path: path, Err: ErrNotRegular}
	}
	file, err := os.OpenFile(path, os.O_RDONLY|nonBlocking, 0)
	if err != nil {
		return nil, nil, err
	}
	if info, err = file.Stat(); err != nil {
		_ = file.Close()
		return nil, nil, err
	}
	return file, info, nil
}

// MapPath maps the whole of a regular file read-only.
func MapPath(path string) (*Region, error) {
	file, info, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return Map(file, 0, info.Size())
}

// Granularity is what an offset given to Map must be a multiple of, on every host.
const Granularity = 64 << 10

// Map maps part of a file read-only. The file may be closed afterwards.
func Map(file *os.File, offset, size int64) (*Region, error) {
	if size == 0 {
		return &Region{}, nil
	}
	if size > math.MaxInt {
		return nil, fmt.Errorf("%s: too large for this host's address space", file.Name())
	}
	data, err := mapFile(file, offset, int(size))
	if err != nil {
		return nil, &fs.PathError{Op: "map", Path: file.Name(), Err: err}
	}
	return &Region{Data: data, mapping: data}, nil
}

// Alloc returns size zeroed bytes. Large buffers bypass the collector, so they
// do not raise its target, and use huge pages, which fault in far faster.
func Alloc(size int) (*Region, error) {
	if size < 1<<20 {
		return &Region{Data: make([]byte, size)}, nil
	}
	return allocLarge(size)
}

// Close unmaps the region. It is safe to call twice, and on nil.
func (r *Region) Close() {
	if r == nil {
		return
	}
	if r.mapping != nil {
		unmap(r.mapping)
	}
	r.Data, r.mapping = nil, nil
}

// Evict takes the pages of a mapped file in [from, to) out of this process.
// They stay readable: a later access maps them again.
func (r *Region) Evict(from, to int) {
	from &^= os.Getpagesize() - 1
	to = min(to, len(r.mapping))
	if from < to {
		evict(r.mapping[from:to])
	}
}

// Prefault makes the pages of an allocated region in [from, to) present, without changing them.
// from must be a multiple of Granularity.
func (r *Region) Prefault(from, to int) { prefault(r.Data[from:min(to, len(r.Data))]) }

// String returns b as a string without copying it. The bytes must not change,
// or be unmapped, while the string is in use.
func String(b []byte) string {
	return unsafe.String(unsafe.SliceData(b), len(b))
}

func address(b []byte) uintptr {
	return uintptr(unsafe.Pointer(unsafe.SliceData(b)))
}

// Address returns where the region lies in this process.
func (r *Region) Address() uint64 { return uint64(address(r.Data)) }
