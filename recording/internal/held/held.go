// Package held serves the inputs that have to be read whole before their first record is known.
package held

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"

	"github.com/stackloom/stackloom/internal/mem"
	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/recording"
)

// maxStream limits what is copied into memory. A file is mapped instead, and has no limit.
const maxStream = 4 << 30

// Use passes all of source to parse. The bytes are valid only meanwhile. A stream is
// read no further once isHopeless, if given, says so of what has come: parse then tells why.
func Use(source io.Reader, isHopeless func([]byte) bool, parse func([]byte) error) error {
	if file, ok := source.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			region, err := mem.Map(file, 0, info.Size())
			if err != nil {
				return err
			}
			defer region.Close()
			return workers.Guard(func() error { return parse(region.Data) })
		}
	}
	data, err := readAll(source, maxStream, isHopeless)
	if err != nil {
		return err
	}
	return parse(data)
}

func readAll(source io.Reader, limit int64, isHopeless func([]byte) bool) ([]byte, error) {
	var data bytes.Buffer
	for {
		_, err := io.CopyN(&data, source, 1<<20)
		switch {
		case int64(data.Len()) > limit:
			return nil, fmt.Errorf("a stream of more than %d MiB: save it to a file, and pass that", limit>>20)
		case errors.Is(err, io.EOF), err == nil && isHopeless != nil && isHopeless(data.Bytes()):
			return data.Bytes(), nil
		case err != nil:
			return nil, err
		}
	}
}

// AppendAddresses unpacks little-endian addresses of 4 or 8 bytes.
func AppendAddresses(dst []uint64, packed []byte, size int) []uint64 {
	for ; len(packed) >= size; packed = packed[size:] {
		if size == 4 {
			dst = append(dst, uint64(binary.LittleEndian.Uint32(packed)))
		} else {
			dst = append(dst, binary.LittleEndian.Uint64(packed))
		}
	}
	return dst
}

const batchSize = 2048

type reader struct {
	info        *recording.Info
	next        func() ([]recording.Record, bool)
	stop        func()
	read, total int
}

// NewReader yields records, of which there are about total. The caller closes the reader, which belongs to one goroutine.
func NewReader(info *recording.Info, records iter.Seq[recording.Record], total int) recording.Reader {
	info.BuildID = func(string) []byte { return nil }
	r := &reader{info: info, total: max(total, 1)}
	r.next, r.stop = iter.Pull(func(yield func([]recording.Record) bool) {
		batch := make([]recording.Record, 0, batchSize)
		for record := range records {
			if batch = append(batch, record); len(batch) == batchSize {
				if !yield(batch) {
					return
				}
				batch = batch[:0]
			}
		}
		yield(batch)
	})
	return r
}

func (r *reader) Info() *recording.Info { return r.info }

func (r *reader) Next(batch *recording.Batch) error {
	records, _ := r.next()
	r.read += len(records)
	*batch = recording.Batch{Records: append(slices.Grow(batch.Records[:0], len(records)), records...), Progress: min(float64(r.read)/float64(r.total), 1)}
	if len(records) == 0 {
		return io.EOF
	}
	return nil
}

func (r *reader) Close() error {
	r.stop()
	return nil
}
