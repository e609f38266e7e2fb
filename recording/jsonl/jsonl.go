// Package jsonl reads stacks that a program has collected itself, as JSON Lines. docs/windows.md describes the format.
package jsonl

import (
	"bytes"
	"cmp"
	"context"
	"io"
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
	info := &recording.Info{Recorder: profile.RecorderJSONLines, Events: []recording.Event{{Name: "samples", Unit: "count"}}}
	info.Warnings = all.warnings
	if timed {
		info.Events[0] = recording.Event{Name: "time", Unit: "nanoseconds"}
	}
	return held.NewReader(info, func(yield func(recording.Record) bool) {
		for _, e := range entries {
			if !yield(recording.Record{Time: e.ns, PID: e.pid, TID: e.tid, Change: e.change, CPU: -1, Weight: e.weight, Payload: e.stack, Decoder: decoder{}}) {
				return
			}
		}
	}, len(entries)), nil
}

// arrange puts the samples in time order. A module or a name holds from the start,
// wherever it is listed, unless it replaces another: then it holds from its line on.
func arrange(parts [][]entry) (all []*entry, timed bool) {
	var early []*entry
	var weight, firstWeight uint64
	sorted, spaces, named := 0, map[int32]interval.Map[bool]{}, map[[2]int32]bool{}
	sortRun := func() {
		radix.Sort(all[sorted:], func(e **entry) uint64 { return uint64((*e).ns) ^ 1<<63 })
		sorted = len(all) + 1
	}
	for _, part := range parts {
		for i := range part {
			e, replaces := &part[i], false
			switch change := e.change.(type) {
			case nil:
				if e.kind == kindInterval {
					weight, firstWeight = uint64(e.ns), cmp.Or(firstWeight, uint64(e.ns))
				} else {
					e.weight, all = weight, append(all, e)
				}
				continue
			case *recording.Mapping:
				end := change.Start + min(change.Size, ^change.Start)
				replaces, spaces[e.pid] = spaces[e.pid].Overlapping(change.Start, end) != nil, spaces[e.pid].With(change.Start, end, true)
			case *recording.Comm:
				replaces, named[[2]int32{e.pid, e.tid}] = named[[2]int32{e.pid, e.tid}], true
			}
			if replaces {
				sortRun()
				all = append(all, e)
			} else {
				early = append(early, e)
			}
		}
	}
	sortRun()
	for _, e := range all {
		e.weight = cmp.Or(e.weight, firstWeight, 1)
	}
	return slices.Concat(early, all), firstWeight != 0
}

type decoder struct{}

func (decoder) DecodeStack(payload []byte, s *recording.Stack) bool {
	*s = recording.Stack{User: held.AppendAddresses(s.User[:0], payload, 8), Kernel: s.Kernel[:0], HasCallers: true, Source: recording.Vouched}
	return true
}
