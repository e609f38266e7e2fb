// Package held serves the inputs that have to be read whole before their first record is known.
package held

import (
	"encoding/binary"
	"io"
	"iter"
	"os"

	"github.com/stackloom/stackloom/internal/mem"
	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/recording"
	"github.com/stackloom/stackloom/recording/internal/spool"
)

// Use passes all of source to parse. The bytes are valid only meanwhile. A stream goes through a temporary file.
func Use(source io.Reader, parse func([]byte) error) error {
	if file, ok := source.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return useFile(file, info.Size(), parse)
		}
	}
	copied, err := spool.Create()
	if err != nil {
		return err
	}
	defer copied.Close()
	if err := copied.Append(source); err != nil {
		return err
	}
	return useFile(copied.Contents(), copied.Size(), parse)
}

func useFile(file *os.File, size int64, parse func([]byte) error) error {
	region, err := mem.Map(file, 0, size)
	if err != nil {
		return err
	}
	defer region.Close()
	return workers.Guard(func() error { return parse(region.Data) })
}

// Addresses yields little-endian addresses of 4 or 8 bytes.
func Addresses(packed []byte, size int) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for rest := packed; len(rest) >= size; rest = rest[size:] {
			address := uint64(binary.LittleEndian.Uint32(rest))
			if size == 8 {
				address = binary.LittleEndian.Uint64(rest)
			}
			if !yield(address) {
				return
			}
		}
	}
}

const batchSize = 2048

type reader struct {
	info        *recording.Info
	next        func() ([]recording.Record, bool)
	stop        func()
	read, total int
}

// NewReader yields records, of which there are about total.
// The caller closes the reader, which belongs to one goroutine.
func NewReader(info *recording.Info, records iter.Seq[recording.Record], total int) recording.Reader {
	info.BuildID = func(string) []byte { return nil }
	r := &reader{info: info, total: max(total, 1)}
	r.next, r.stop = iter.Pull(func(yield func([]recording.Record) bool) {
		batch := make([]recording.Record, 0, batchSize)
		for record := range records {
			batch = append(batch, record)
			if len(batch) == batchSize {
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
	*batch = recording.Batch{
		Records:  append(batch.Records[:0], records...),
		Progress: min(float64(r.read)/float64(r.total), 1),
	}
	if len(records) == 0 {
		return io.EOF
	}
	return nil
}

func (r *reader) Close() error {
	r.stop()
	return nil
}
