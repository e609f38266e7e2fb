// Package etl reads the CPU samples of Windows event traces.
package etl

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"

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
	kind, marker, _, hook := c.U8(), c.U8(), c.U16(), c.U16()
	return !c.Failed() && (kind == 1 || kind == 2) && marker&0xc0 == 0xc0 && hook == 0 && binary.LittleEndian.Uint32(start) > bufferHeaderSize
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
	samples := joinStacks(t.events)
	if len(samples) == 0 {
		t.info.Warnings = append(t.info.Warnings, "the trace has no CPU samples: record with wpr -start CPU")
	}
	return held.NewReader(&t.info, func(yield func(recording.Record) bool) { t.replay(samples, yield) }, len(samples)), nil
}

func (t *trace) readHeader(data []byte) error {
	if !Detect(data) || len(data) < bufferHeaderSize+16 {
		return errors.New("not an event trace")
	}
	header, _ := readEvent(data[bufferHeaderSize:])
	c := cursor.At(header.payload, 44)
	wordSize, lost, megahertz := c.U32(), c.U32(), c.U32()
	c.Skip(2*uint64(wordSize) + 184)
	counterFrequency, _, clock, lostBuffers := c.U64(), c.U64(), c.U32(), c.U32()
	if t.lost = uint64(lost); lostBuffers > 0 {
		t.info.Warnings = append(t.info.Warnings, fmt.Sprintf("the recorder lost %s: record with larger buffers", text.Plural(int(lostBuffers), "buffer")))
	}
	if t.frequency = map[uint32]uint64{1: counterFrequency, 2: 10_000_000, 3: 1_000_000 * uint64(megahertz)}[clock]; t.frequency == 0 {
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
	if err := workers.Ranges(len(buffers), 32, func(from, to int) error {
		var scratch []byte
		for i := from; i < to; i++ {
			buffers[i].decode(&scratch)
		}
		return ctx.Err()
	}); err != nil {
		return err
	}
	damaged, count := 0, 0
	for _, b := range buffers {
		if count += len(b.events); b.damaged {
			damaged++
		}
	}
	t.events = make([]*event, 0, count)
	for _, b := range buffers {
		for i := range b.events {
			t.events = append(t.events, &b.events[i])
		}
	}
	radix.Sort(t.events, func(e **event) uint64 { return (*e).time })
	if rest > 0 {
		t.info.Warnings = append(t.info.Warnings, fmt.Sprintf("the trace is cut off or damaged: its last %d bytes were not read: copy or record it again", rest))
	}
	if damaged > 0 {
		t.info.Warnings = append(t.info.Warnings, fmt.Sprintf("%d of the trace's %d buffers are damaged, and their events are missing: copy or record it again", damaged, len(buffers)))
	}
	return nil
}

// nanoseconds counts from the first event, as a clock from 1601 would overflow.
func (t *trace) nanoseconds(ticks uint64) int64 {
	high, low := bits.Mul64(ticks-t.events[0].time, 1e9)
	quotient, _ := bits.Div64(high%t.frequency, low, t.frequency)
	return int64(quotient)
}

func (t *trace) replay(samples []sample, yield func(recording.Record) bool) {
	more := t.lost == 0 || yield(recording.Record{Change: &recording.Lost{Count: t.lost}})
	emit := func(r recording.Record) { more = more && yield(r) }
	system, initial := newSystem(t.events)
	for _, e := range initial {
		if pid, change := system.apply(e, true); change != nil {
			emit(recording.Record{PID: pid, TID: -1, Change: change})
		}
	}
	indices, stacks := make([]byte, 0, 4*len(samples)), recording.StackDecoder(decoder(samples))
	for _, e := range t.events {
		if !more {
			return
		}
		if e.hook != hookSample {
			if pid, change := system.apply(e, false); change != nil {
				emit(recording.Record{Time: t.nanoseconds(e.time), PID: pid, TID: -1, Change: change})
			}
			continue
		}
		c := cursor.At(e.payload, uint64(e.wordSize))
		r := recording.Record{Time: t.nanoseconds(e.time), TID: int32(c.U32()), CPU: int32(e.cpu), Weight: system.interval * uint64(max(c.U16(), 1)), Decoder: stacks}
		var renamed string
		if r.PID, renamed = system.thread(r.TID); renamed != "" {
			emit(recording.Record{Time: r.Time, PID: r.PID, TID: r.TID, Change: &recording.Comm{Name: renamed}})
		}
		indices = binary.LittleEndian.AppendUint32(indices, uint32(len(indices)/4))
		r.Payload = indices[len(indices)-4:]
		emit(r)
	}
}
