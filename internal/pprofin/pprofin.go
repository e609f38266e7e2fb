// Package pprofin reads pprof files, which are named already.
package pprofin

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	pprof "github.com/google/pprof/profile"

	"github.com/stackloom/stackloom/internal/pathname"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/recording"
	"github.com/stackloom/stackloom/symbol"
	"github.com/stackloom/stackloom/unwind"
)

// maxSamples keeps a forged count from filling memory.
const maxSamples = 100_000_000

// A Reader is a recording.Reader without records. It holds no file, so closing it does nothing.
type Reader struct{ profile *profile.Profile }

// Profile returns what was read. Its events' totals are left to the caller.
func (r Reader) Profile() *profile.Profile { return r.profile }

// Info implements recording.Reader.
func (Reader) Info() *recording.Info { return &recording.Info{} }

// Next implements recording.Reader.
func (Reader) Next(*recording.Batch) error { return io.EOF }

// Close implements recording.Reader.
func (Reader) Close() error { return nil }

// Open reads all of a profile.proto, gzipped or not.
func Open(source io.Reader) (Reader, error) {
	data, err := unpack(source, maxSize)
	if err != nil {
		return Reader{}, err
	}
	parsed, err := parse(data)
	if err != nil {
		return Reader{}, err
	}
	c := converter{Profile: &profile.Profile{}, frames: map[*pprof.Location]profile.FrameID{}, threads: map[profile.Thread]profile.ThreadID{}}
	c.addLocations(parsed)
	return Reader{c.Profile}, c.addSamples(parsed)
}

type converter struct {
	*profile.Profile
	frames  map[*pprof.Location]profile.FrameID // without that of [incomplete]
	threads map[profile.Thread]profile.ThreadID
}

func (c *converter) addLocations(from *pprof.Profile) {
	modules, functions := map[*pprof.Mapping]profile.ModuleID{nil: profile.NoModule}, map[profile.Function]profile.FunctionID{}
	for _, m := range from.Mapping {
		id, err := hex.DecodeString(m.BuildID)
		if err != nil { // any text is allowed, and its first few digits are no id
			id = nil
		}
		info := symbol.ModuleInfo{Name: pathname.Base(m.File), Path: m.File, ID: id, Status: symbol.ModuleLoaded, Reason: "the pprof file has no names for them", Remedy: "export it again with the binaries at hand"}
		module := profile.Module{ModuleInfo: info, Base: m.Start, Size: m.Limit - m.Start, Offset: m.Offset}
		if strings.HasPrefix(m.File, "[kernel") {
			module.Kind = profile.Kernel
		}
		modules[m], c.Modules = profile.ModuleID(len(c.Modules)), append(c.Modules, module)
	}
	for _, l := range from.Location {
		frame := profile.Frame{Module: modules[l.Mapping], Status: symbol.NotFound, Offset: l.Address, Address: l.Address}
		if l.Mapping != nil {
			frame.Offset += l.Mapping.Offset - l.Mapping.Start
		}
		for _, line := range l.Line {
			f := profile.Function{Name: cmp.Or(line.Function.Name, symbol.Demangle(line.Function.SystemName)), SystemName: cmp.Or(line.Function.SystemName, line.Function.Name), Module: frame.Module}
			if f.Name == "" || f.Name == c.Placeholder(frame.Module) {
				continue
			} else if _, known := functions[f]; !known {
				functions[f], c.Functions = profile.FunctionID(len(c.Functions)), append(c.Functions, f)
			}
			frame.Status, frame.Lines = symbol.OK, append(frame.Lines, profile.Line{Function: functions[f], Line: uint32(line.Line), Column: uint32(line.Column), File: line.Function.Filename})
		}
		if l.IsFolded && len(frame.Lines) > 0 {
			c.Functions[frame.Lines[len(frame.Lines)-1].Function].Shared = true
		}
		if len(l.Line) != 1 || l.Line[0].Function.Name != profile.IncompleteName {
			c.frames[l], c.Frames = profile.FrameID(len(c.Frames)), append(c.Frames, frame)
		}
	}
}

func first[T any](list []T) (value T) {
	if len(list) > 0 {
		value = list[0]
	}
	return value
}

func (c *converter) sample(from *pprof.Sample) profile.Sample {
	s := profile.Sample{Time: first(from.NumLabel["time"]), CPU: -1, Inferred: uint16(first(from.NumLabel["inferred"]))}
	depth := 0
	for _, l := range slices.Backward(from.Location) {
		if frame, ok := c.frames[l]; ok {
			s.Stack, depth = c.Stacks.Push(s.Stack, frame), depth+1
		} else {
			s.Stop = unwind.CutByRecorder
		}
	}
	if name := first(from.Label["stop"]); name != "" {
		for stop := range unwind.Stop(unwind.StopCount) {
			if stop.String() == name {
				s.Stop = stop
			}
		}
	}
	if s.Inferred = uint16(min(int(s.Inferred), depth)); first(from.NumLabel["asleep"]) != 0 {
		s.Flags = profile.Asleep
	}
	thread := profile.Thread{PID: int32(first(from.NumLabel["pid"])), TID: int32(first(from.NumLabel["tid"])), Name: cmp.Or(first(from.Label["thread"]), "all")}
	if _, known := c.threads[thread]; !known {
		c.threads[thread], c.Threads = profile.ThreadID(len(c.Threads)), append(c.Threads, thread)
	}
	s.Thread = c.threads[thread]
	return s
}

// addEvents makes an event of each sample type from the given one on, the default first, and returns their columns.
func (c *converter) addEvents(from *pprof.Profile, firstColumn int) (columns []int) {
	types := from.SampleType
	for column := firstColumn; column < len(types); column++ {
		columns = append(columns, column)
	}
	preferred := slices.IndexFunc(types[firstColumn:], func(t *pprof.ValueType) bool { return t.Type == from.DefaultSampleType })
	if from.DefaultSampleType == "" {
		preferred = len(columns) - 1
	}
	if preferred > 0 {
		columns = slices.Concat(columns[preferred:preferred+1], columns[:preferred], columns[preferred+1:])
	}
	for _, column := range columns {
		event := profile.Event{Name: types[column].Type, Unit: types[column].Unit}
		if slices.ContainsFunc(c.Events, func(e profile.Event) bool { return e.Name == event.Name }) {
			event.Name += "-" + event.Unit // events of one name are added up
		}
		c.Events = append(c.Events, event)
	}
	return columns
}

// addSamples takes a leading count of samples to say how many each entry stands for.
func (c *converter) addSamples(from *pprof.Profile) error {
	counted, firstColumn := len(from.SampleType) > 1 && from.SampleType[0].Type == "samples", 0
	if counted {
		firstColumn = 1
	}
	countOf := func(entry *pprof.Sample) int64 {
		if counted {
			return max(entry.Value[0], 1)
		}
		return 1
	}
	var total int64
	for _, entry := range from.Sample {
		for _, value := range entry.Value[firstColumn:] {
			switch {
			case value < 0:
				return errors.New("a pprof file with negative values, as a difference has: compare the two profiles with stackloom diff")
			case value == 0:
			case countOf(entry) > maxSamples-total:
				return fmt.Errorf("a pprof file of more than %d million samples", maxSamples/1_000_000)
			default:
				total += countOf(entry)
			}
		}
	}
	c.Samples = make([]profile.Sample, 0, total)
	columns := c.addEvents(from, firstColumn)
	for _, entry := range from.Sample {
		s := c.sample(entry)
		if counted && entry.Value[0] == 0 {
			s.Flags |= profile.Derived
		}
		for event, column := range columns {
			for value, left := entry.Value[column], countOf(entry); left > 0 && value > 0; left-- {
				s.Event, s.Weight = profile.EventID(event), uint64(value/left)
				c.Samples, value = append(c.Samples, s), value-value/left
			}
			if entry.Value[column] > 0 {
				s.Flags |= profile.Derived
			}
		}
	}
	slices.SortStableFunc(c.Samples, func(a, b profile.Sample) int { return cmp.Compare(a.Time, b.Time) })
	return nil
}
