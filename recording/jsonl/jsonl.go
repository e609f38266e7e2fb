// Package jsonl reads stacks that a program has collected itself, as JSON Lines. docs/windows.md describes the format.
package jsonl

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"math"
	"slices"

	"github.com/stackloom/stackloom/internal/interval"
	"github.com/stackloom/stackloom/internal/radix"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/recording"
	"github.com/stackloom/stackloom/recording/internal/held"
)

const byteOrderMark = "\ufeff"

// Detect reports whether a file that starts so is meant as JSON Lines.
func Detect(start []byte) bool {
	return bytes.HasPrefix(bytes.TrimLeft(start, byteOrderMark+" \t\r\n"), []byte("{"))
}

// NewReader reads all of source. A bad line is an error with its number, but a last line that is cut
// short is only a warning.
// The caller closes both source and the reader, which belongs to one goroutine.
func NewReader(ctx context.Context, source io.Reader) (recording.Reader, error) {
	all, err := read(ctx, source)
	if err != nil {
		return nil, err
	}
	entries, timed := arrange(all.parts)
	event := recording.Event{Name: "samples", Unit: "count"}
	if timed {
		event = recording.Event{Name: "time", Unit: "nanoseconds"}
	}
	info := &recording.Info{Recorder: profile.RecorderJSONLines, Events: []recording.Event{event}}
	info.Warnings = all.warnings
	info.OnlySpans = hasOnlySpans(entries)
	return held.NewReader(info, func(yield func(recording.Record) bool) {
		for _, e := range entries {
			if !yield(e.record()) {
				return
			}
		}
	}, len(entries)), nil
}

func hasOnlySpans(entries []*entry) bool {
	isSample := func(e *entry) bool { return e.kind == kindSample }
	isSpan := func(e *entry) bool { return e.kind == kindSpan || e.kind == kindMark }
	return !slices.ContainsFunc(entries, isSample) && slices.ContainsFunc(entries, isSpan)
}

func (e *entry) record() recording.Record {
	return recording.Record{
		Time: e.ns, PID: e.pid, TID: e.tid, CPU: -1,
		Change: e.change, Weight: e.weight, Payload: e.stack, Decoder: decoder{},
	}
}

// An arrangement is the entries in the order in which they take effect.
type arrangement struct {
	fromStart []*entry // modules and names that replace none
	ordered   []*entry // samples, spans and marks, and between runs of them what replaces a module or a name
	runStart  int      // of the samples in ordered that are not sorted yet

	interval, firstInterval uint64
	mapped                  map[int32]interval.Map[bool] // by pid
	named                   map[thread]bool
}

type thread struct{ pid, tid int32 }

// arrange puts the samples in time order. A module or a name holds from the start,
// wherever it is listed, unless it replaces another: then it holds from its line on.
func arrange(parts [][]entry) (all []*entry, timed bool) {
	a := arrangement{mapped: map[int32]interval.Map[bool]{}, named: map[thread]bool{}}
	for _, part := range parts {
		for i := range part {
			a.add(&part[i])
		}
	}
	a.sortRun()
	for _, e := range a.ordered {
		e.weight = cmp.Or(e.weight, a.firstInterval, 1)
	}
	return slices.Concat(a.fromStart, a.ordered), a.firstInterval != 0
}

func (a *arrangement) add(e *entry) {
	switch e.kind {
	case kindSample, kindSpan, kindMark:
		e.weight = a.interval
		a.ordered = append(a.ordered, e)
	case kindInterval:
		a.interval = uint64(e.ns)
		a.firstInterval = cmp.Or(a.firstInterval, a.interval)
	default:
		a.addChange(e)
	}
}

func (a *arrangement) addChange(e *entry) {
	var replaces bool
	if m, isModule := e.change.(*recording.Mapping); isModule {
		end := m.Start + min(m.Size, math.MaxUint64-m.Start)
		replaces = a.mapped[e.pid].Overlapping(m.Start, end) != nil
		a.mapped[e.pid] = a.mapped[e.pid].With(m.Start, end, true)
	} else {
		replaces = a.named[thread{e.pid, e.tid}]
		a.named[thread{e.pid, e.tid}] = true
	}
	if !replaces {
		a.fromStart = append(a.fromStart, e)
		return
	}
	a.sortRun()
	a.ordered = append(a.ordered, e)
	a.runStart = len(a.ordered)
}

func (a *arrangement) sortRun() {
	const signBit = 1 << 63 // flipped, so that negative times come first
	radix.Sort(a.ordered[a.runStart:], func(e **entry) uint64 { return uint64((*e).ns) ^ signBit })
}

type decoder struct{}

func (decoder) DecodeStack(payload []byte, s *recording.Stack) bool {
	*s = recording.Stack{User: s.User, HasCallers: true, Source: recording.Trusted}
	s.User.Truncate(0)
	for address := range held.Addresses(payload, 8) {
		s.User.Add(address)
	}
	return true
}
