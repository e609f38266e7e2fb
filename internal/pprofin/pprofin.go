// Package pprofin reads pprof files, which are named already.
package pprofin

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"encoding/hex"
	"errors"
	"io"
	"slices"
	"strings"

	pprof "github.com/google/pprof/profile"

	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/recording"
	"github.com/stackloom/stackloom/symbol"
	"github.com/stackloom/stackloom/unwind"
)

// Limits on what is read. The second keeps a forged count from filling memory.
const maxSize, maxSamples = 2 << 30, 100_000_000

// A Reader is a recording.Reader without records.
type Reader struct{ profile *profile.Profile }

// Profile returns what was read. Its events' totals are left to the caller.
func (r Reader) Profile() *profile.Profile { return r.profile }

// Info implements recording.Reader.
func (Reader) Info() *recording.Info { return &recording.Info{} }

// Next implements recording.Reader.
func (Reader) Next(*recording.Batch) error { return io.EOF }

// Close implements recording.Reader.
func (Reader) Close() error { return nil }

// Open reads a gzipped profile.proto.
func Open(source io.Reader) (Reader, error) {
	const foreign = "a gzip file, but no pprof profile: unpack it, or pipe it in with zcat"
	unpacked, err := gzip.NewReader(source)
	if err != nil {
		return Reader{}, errors.New(foreign)
	}
	buffered := bufio.NewReader(unpacked)
	if start, _ := buffered.Peek(4); string(start) == "PERF" {
		return Reader{}, errors.New(foreign)
	}
	data, err := io.ReadAll(io.LimitReader(buffered, maxSize))
	if err != nil {
		return Reader{}, errors.New("a gzip file that is cut off or damaged")
	}
	parsed, err := pprof.ParseUncompressed(data)
	if err != nil || parsed.CheckValid() != nil || len(parsed.SampleType) == 0 || len(parsed.SampleType) > 1<<10 {
		return Reader{}, errors.New(foreign)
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
		id, _ := hex.DecodeString(m.BuildID)
		info := symbol.ModuleInfo{Name: symbol.BaseName(m.File), Path: m.File, ID: id, Status: symbol.ModuleLoaded, Reason: "the pprof file has no names for them", Remedy: "export it again with the binaries at hand"}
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
	for stop := range unwind.Stop(unwind.StopCount) {
		if from.Label["stop"] != nil && stop.String() == first(from.Label["stop"]) {
			s.Stop = stop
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

// addSamples makes an event of each sample type, the default first. A leading count of samples says how many each entry stands for.
func (c *converter) addSamples(from *pprof.Profile) error {
	counted := len(from.SampleType) > 1 && from.SampleType[0].Type == "samples"
	var columns []int
	for column, kind := range from.SampleType {
		if kind.Type == from.DefaultSampleType && (!counted || column > 0) {
			columns = slices.Insert(columns, 0, column)
		} else if !counted || column > 0 {
			columns = append(columns, column)
		}
	}
	for _, column := range columns {
		c.Events = append(c.Events, profile.Event{Name: from.SampleType[column].Type, Unit: from.SampleType[column].Unit})
	}
	for _, entry := range from.Sample {
		s, count := c.sample(entry), int64(1)
		if counted {
			count = max(entry.Value[0], 1)
		}
		if counted && entry.Value[0] == 0 {
			s.Flags |= profile.Derived
		}
		for event, column := range columns {
			value := entry.Value[column]
			if value < 0 {
				return errors.New("a pprof file with negative values, as a difference has: compare the two profiles with stackloom diff")
			} else if count > maxSamples-int64(len(c.Samples)) {
				return errors.New("a pprof file of more than 100 million samples")
			}
			for left := count; left > 0 && value > 0; left-- {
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
