// Package perfdata reads the recordings of Linux perf: files, directories and pipes, plain or compressed.
// It also writes files, for stackloom's recorder.
//
// A file is read in place. Records are put into time order by sorting references
// to them, round by round, and memory is given back behind the consumer.
package perfdata

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/stackloom/stackloom/internal/mem"
	"github.com/stackloom/stackloom/recording"
)

// A batch is small enough to stay in the cache between scanning and unwinding,
// and large enough to make handing it to a worker cheap.
const (
	batchRecords = 1024
	batchBytes   = 2 << 20
)

// A Reader implements recording.Reader. It belongs to one goroutine, and whoever opened it
// closes it after the last use of its batches.
type Reader struct {
	info     recording.Info
	events   eventTable
	buildIDs sync.Map // path to []byte
	android

	parts     []*stream // what remains to be read; only a directory has more than one
	inflated  *inflatedStream
	size      int64 // of all parts, if known
	consumed  int64 // by the parts that are done
	ended     bool
	expansion expansion

	order  order
	chunks chunkPool
	mapped []*mem.Region

	lostInRing, lostInTotals uint64
	damaged                  int
}

var _ recording.Reader = (*Reader)(nil)

// Info implements recording.Reader.
func (r *Reader) Info() *recording.Info { return &r.info }

func (r *Reader) warn(format string, args ...any) {
	warning := fmt.Sprintf(format, args...)
	if !slices.Contains(r.info.Warnings, warning) {
		r.info.Warnings = append(r.info.Warnings, warning)
	}
}

// Next implements recording.Reader.
func (r *Reader) Next(batch *recording.Batch) error {
	batch.Records = batch.Records[:0]
	for size := 0; len(batch.Records) < batchRecords && size < batchBytes; {
		next, ok := r.order.pop()
		if ok {
			record := next.chunk.data[next.offset:][:next.size]
			batch.Records = r.decode(batch.Records, record, int64(next.time))
			r.chunks.drop(next.chunk)
			size += len(record)
			continue
		}
		if r.ended {
			batch.Records = r.finish(batch.Records)
			break
		}
		if err := r.scanRound(); err != nil {
			return err
		}
	}
	batch.Release = r.chunks.takeRetired()
	batch.Progress = r.progress()
	if len(batch.Records) == 0 {
		return io.EOF
	}
	return nil
}

// finish reports what only the end of the input shows.
func (r *Reader) finish(records []recording.Record) []recording.Record {
	if r.damaged > 0 {
		r.warn("%d damaged records were skipped: copy or record the file again", r.damaged)
	}
	// The totals that perf appends include what the ring buffer had reported as lost.
	if r.lostInTotals > r.lostInRing {
		lost := &recording.Lost{Count: r.lostInTotals - r.lostInRing}
		records = append(records, recording.Record{Time: int64(r.order.latest), Change: lost})
		r.lostInTotals = 0
	}
	return records
}

func (r *Reader) progress() float64 {
	if r.size == 0 {
		return 0
	}
	scanned := r.consumed
	if len(r.parts) > 0 {
		scanned += r.parts[0].offset - r.parts[0].start
	}
	return float64(scanned) / float64(r.size) * r.order.shareEmitted()
}

// scanRound queues records until some are safe to emit, or the input ends.
func (r *Reader) scanRound() error {
	for !r.order.hasReady() {
		var err error
		if r.inflated != nil {
			err = r.scanInflated()
		} else {
			err = r.scanPart()
		}
		var cut *damageError
		switch {
		case err == nil:
			continue
		case errors.As(err, &cut):
			r.info.CutShort = true
			r.warn("%v; the samples before that point are kept: for the rest, copy or record the file again", err)
		case !errors.Is(err, io.EOF):
			return err
		}
		r.closePart()
		if len(r.parts) == 0 {
			r.ended = true
			r.order.releaseAll()
			break
		}
	}
	if len(r.events.all) == 0 {
		return errors.New("the recording ends before it describes any event")
	}
	return nil
}

func (r *Reader) closePart() {
	if r.inflated != nil {
		r.inflated.close()
		r.inflated = nil
	}
	r.parts[0].close()
	r.consumed += r.parts[0].offset - r.parts[0].start
	r.parts = r.parts[1:]
}

// Close implements recording.Reader.
func (r *Reader) Close() error {
	for len(r.parts) > 0 {
		r.closePart()
	}
	for _, file := range r.mapped {
		file.Close()
	}
	return r.chunks.close()
}
