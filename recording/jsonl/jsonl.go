// Package jsonl reads stacks that a program has collected itself, as JSON Lines. docs/windows.md describes the format.
package jsonl

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/stackloom/stackloom/internal/interval"
	"github.com/stackloom/stackloom/internal/radix"
	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/recording"
	"github.com/stackloom/stackloom/recording/internal/held"
)

const byteOrderMark = "\ufeff"

// Detect reports whether a file that starts so is meant as JSON Lines.
func Detect(start []byte) bool {
	return bytes.HasPrefix(bytes.TrimLeft(start, byteOrderMark+" \t\r\n"), []byte("{"))
}

// maxLine has room for a stack of 200,000 frames.
const maxLine = 4 << 20

// NewReader reads all of source. A bad line is an error with its number.
// The caller closes both source and the reader, which belongs to one goroutine.
func NewReader(ctx context.Context, source io.Reader) (recording.Reader, error) {
	var parts [][]entry
	if err := held.Use(source, endsInLongLine, func(data []byte) (err error) {
		parts, err = parse(ctx, bytes.TrimPrefix(data, []byte(byteOrderMark)))
		return err
	}); err != nil {
		return nil, err
	}
	entries, timed := arrange(parts)
	info := &recording.Info{Recorder: recording.JSONLines, Events: []recording.Event{{Name: "samples", Unit: "count"}}}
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

func endsInLongLine(data []byte) bool {
	const enough = maxLine + len(byteOrderMark) + 1
	return len(data) >= enough && bytes.IndexByte(data[len(data)-enough:], '\n') < 0
}

// A lineError has an offset, so that lines are counted only for the one that is reported.
type lineError struct {
	error
	at int
}

func parse(ctx context.Context, data []byte) ([][]entry, error) {
	const partSize = 2 << 20
	lineAfter := func(at int) int {
		if at == 0 || at >= len(data) {
			return min(at, len(data))
		}
		line, _, _ := bytes.Cut(data[at-1:min(at+maxLine, len(data))], []byte("\n"))
		return min(at+len(line), len(data))
	}
	parts := make([][]entry, len(data)/partSize+1)
	err := workers.Each(len(parts), func(i int) error {
		var p parser
		at := lineAfter(i * partSize)
		part := data[at:lineAfter((i+1)*partSize)]
		parts[i] = make([]entry, 0, min(bytes.Count(part, []byte("\n")), partSize/32)+1)
		for line := range bytes.Lines(part) {
			if len(line) > maxLine {
				return &lineError{fmt.Errorf("longer than %d MiB", maxLine>>20), at}
			}
			if text := bytes.TrimSpace(line); len(text) > 0 {
				e, err := p.parse(text)
				if err != nil {
					return &lineError{err, at}
				}
				parts[i] = append(parts[i], e)
			}
			at += len(line)
		}
		return ctx.Err()
	})
	if bad, ok := errors.AsType[*lineError](err); ok {
		err = fmt.Errorf("line %d: %w", bytes.Count(data[:bad.at], []byte("\n"))+1, bad.error)
	}
	return parts, err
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
