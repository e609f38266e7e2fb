// Package pprofin reads pprof files, which are named already.
package pprofin

import (
	"cmp"
	"encoding/hex"
	"io"
	"slices"
	"strings"

	pprof "github.com/google/pprof/profile"

	"github.com/stackloom/stackloom/internal/pathname"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/recording"
	"github.com/stackloom/stackloom/symbol"
)

// A Reader is a recording.Reader without records. It holds no file, so closing it does nothing.
type Reader struct{ profile *profile.Profile }

// Profile returns what was read. Its events' totals are left to the caller.
func (r Reader) Profile() *profile.Profile { return r.profile }

// Info implements recording.Reader.
func (Reader) Info() *recording.Info { return &recording.Info{Recorder: recording.Pprof} }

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
	c := converter{Profile: &profile.Profile{}, from: parsed, threads: map[profile.Thread]profile.ThreadID{}}
	c.Inputs = []profile.Input{{Recorder: recording.Pprof}}
	c.addLocations()
	return Reader{c.Profile}, c.addSamples()
}

// incomplete stands for the location that marks a stack as cut, which becomes no frame.
const incomplete = ^profile.FrameID(0)

type converter struct {
	*profile.Profile
	from    *file
	frames  []profile.FrameID // by location, in the order of their ids
	threads map[profile.Thread]profile.ThreadID
	ids     []uint64 // scratch
}

func (c *converter) addLocations() {
	from := c.from
	slices.SortFunc(from.Location, func(a, b *pprof.Location) int { return cmp.Compare(a.ID, b.ID) })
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
		if len(l.Line) == 1 && l.Line[0].Function.Name == profile.IncompleteName {
			c.frames = append(c.frames, incomplete)
		} else {
			c.frames, c.Frames = append(c.frames, profile.FrameID(len(c.Frames))), append(c.Frames, frame)
		}
	}
}
