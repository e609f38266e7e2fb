// Package etl reads the CPU samples of Windows event traces.
package etl

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"time"

	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/internal/radix"
	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/recording"
	"github.com/stackloom/stackloom/recording/internal/held"
)

// Detect reports whether a file starts with a buffer whose first event is a trace's header. There is no magic number.
func Detect(start []byte) bool {
	c := cursor.At(start, bufferHeaderSize+2)
	kind := c.U8()
	marker := c.U8()
	c.Skip(2) // the size
	hook := c.U16()
	if c.Failed() {
		return false
	}
	isSystemEvent := (kind == 1 || kind == 2) && marker&0xc0 == 0xc0
	bufferSize := binary.LittleEndian.Uint32(start)
	return isSystemEvent && hook == 0 && bufferSize > bufferHeaderSize
}

type trace struct {
	info      recording.Info
	frequency uint64 // of its clock
	lost      uint64
	events    []*event // by time
}

// NewReader reads all of source. Damaged buffers are left out, with a warning.
// The caller closes both source and the reader, which belongs to one goroutine.
func NewReader(ctx context.Context, source io.Reader) (recording.Reader, error) {
	events := []recording.Event{{Name: "cpu-time", Unit: "nanoseconds"}}
	t := &trace{info: recording.Info{Recorder: profile.RecorderWindows, Events: events}}
	if err := held.Use(source, func(data []byte) error { return t.read(ctx, data) }); err != nil {
		return nil, err
	}
	samples := assembleStacks(t.events)
	if len(samples) == 0 {
		t.warn("the trace has no CPU samples: record with wpr -start CPU")
	}
	records := func(yield func(recording.Record) bool) { t.replay(samples, yield) }
	return held.NewReader(&t.info, records, len(samples)), nil
}

func (t *trace) warn(format string, args ...any) {
	t.info.Warnings = append(t.info.Warnings, fmt.Sprintf(format, args...))
}

// The clocks that a trace can use.
const (
	performanceCounter = 1
	systemTime         = 2
	cycleCounter       = 3
)

// fileTime converts Windows' count of 100 ns since 1601. It is zero for a time before 1970.
func fileTime(ticks uint64) time.Time {
	const ticksPerSecond, secondsUntil1970 = 10_000_000, 11_644_473_600
	seconds := int64(ticks/ticksPerSecond) - secondsUntil1970
	if seconds <= 0 {
		return time.Time{}
	}
	return time.Unix(seconds, int64(ticks%ticksPerSecond)*100).UTC()
}

// readHeader reads the TRACE_LOGFILE_HEADER.
func (t *trace) readHeader(data []byte) error {
	if !Detect(data) || len(data) < bufferHeaderSize+smallestEvent {
		return errors.New("not an event trace")
	}
	header, _ := readEvent(data[bufferHeaderSize:])
	c := cursor.At(header.payload, 44)
	wordSize := c.U32()
	t.lost = uint64(c.U32())
	megahertz := c.U32()
	c.Skip(2*uint64(wordSize) + 184) // two names, the time zone and the time of the boot
	counterFrequency := c.U64()
	t.info.Start = fileTime(c.U64())
	clock := c.U32()
	if lostBuffers := c.U32(); lostBuffers > 0 {
		t.warn("the recorder lost %s: record with larger buffers", text.Plural(int(lostBuffers), "buffer"))
	}
	switch clock {
	case performanceCounter:
		t.frequency = counterFrequency
	case systemTime:
		t.frequency = 10_000_000
	case cycleCounter:
		t.frequency = 1_000_000 * uint64(megahertz)
	}
	if t.frequency == 0 {
		return errors.New("the trace's header is cut off or damaged")
	}
	return nil
}

func (t *trace) read(ctx context.Context, data []byte) error {
	if err := t.readHeader(data); err != nil {
		return err
	}
	buffers, rest := splitBuffers(data)
	var expanded uint64
	for i := range buffers {
		expanded += buffers[i].expandedSize()
	}
	if expanded > maxBufferSize+maxTotalExpansion*uint64(len(data)) {
		return fmt.Errorf("the trace's buffers expand more than %d times, as no real trace's do", maxTotalExpansion)
	}
	err := workers.Ranges(len(buffers), 32, func(from, to int) error {
		var scratch []byte
		for i := from; i < to; i++ {
			buffers[i].decode(&scratch)
		}
		return ctx.Err()
	})
	if err != nil {
		return err
	}
	t.events = eventsByTime(buffers)
	if rest > 0 {
		t.warn("the trace is cut off or damaged: its last %d bytes were not read: copy or record it again", rest)
	}
	if damaged := countDamaged(buffers); damaged > 0 {
		t.warn("%d of the trace's %d buffers are damaged, and their events are missing: copy or record it again",
			damaged, len(buffers))
	}
	return nil
}

func eventsByTime(buffers []buffer) []*event {
	count := 0
	for _, b := range buffers {
		count += len(b.events)
	}
	events := make([]*event, 0, count)
	for _, b := range buffers {
		for i := range b.events {
			events = append(events, &b.events[i])
		}
	}
	radix.Sort(events, func(e **event) uint64 { return (*e).time })
	return events
}

func countDamaged(buffers []buffer) (count int) {
	for _, b := range buffers {
		if b.damaged {
			count++
		}
	}
	return count
}

// nanoseconds counts from the first event, as a clock from 1601 would overflow.
func (t *trace) nanoseconds(ticks uint64) int64 {
	high, low := bits.Mul64(ticks-t.events[0].time, 1e9)
	quotient, _ := bits.Div64(high%t.frequency, low, t.frequency)
	return int64(quotient)
}

// replay yields the trace's records. samples has the stack of each event that is a sample.
func (t *trace) replay(samples []sample, yield func(recording.Record) bool) {
	wanted := true
	emit := func(r recording.Record) { wanted = wanted && yield(r) }
	if t.lost > 0 {
		emit(recording.Record{Change: &recording.Lost{Count: t.lost}})
	}
	system, initial := newSystem(t.events)
	for _, e := range initial {
		if pid, change := system.apply(e, beforeTrace); change != nil {
			emit(recording.Record{PID: pid, TID: -1, Change: change})
		}
	}
	var stacks recording.StackDecoder = decoder(samples)
	indices := make([]byte, 0, indexSize*len(samples))
	for _, e := range t.events {
		if !wanted {
			return
		}
		if e.hook != hookSample {
			if pid, change := system.apply(e, duringTrace); change != nil {
				emit(recording.Record{Time: t.nanoseconds(e.time), PID: pid, TID: -1, Change: change})
			}
			continue
		}
		c := e.readAfterWord()
		tid := int32(c.U32())
		count := uint64(max(c.U16(), 1))
		pid, newName := system.thread(tid)
		r := recording.Record{Time: t.nanoseconds(e.time), PID: pid, TID: tid}
		if newName != "" {
			emit(recording.Record{Time: r.Time, PID: pid, TID: tid, Change: &recording.Comm{Name: newName}})
		}
		indices = binary.LittleEndian.AppendUint32(indices, uint32(len(indices)/indexSize))
		r.CPU = int32(e.cpu)
		r.Weight = system.interval * count
		r.Payload = indices[len(indices)-indexSize:]
		r.Decoder = stacks
		emit(r)
	}
}
