// Package pprofin reads pprof files, which are named already.
package pprofin

import (
	"cmp"
	"encoding/hex"
	"io"
	"slices"
	"strings"
	"time"

	pprof "github.com/google/pprof/profile"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/format/jit"
	"github.com/stackloom/stackloom/internal/pathname"
	"github.com/stackloom/stackloom/internal/timedpprof"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/symbol"
)

// Read reads all of a profile.proto, gzipped or not.
func Read(source io.Reader) (*profile.Profile, error) {
	data, err := unpack(source, maxSize)
	if err != nil {
		return nil, err
	}
	parsed, err := parse(data)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(parsed.Location, func(a, b *pprof.Location) int { return cmp.Compare(a.ID, b.ID) })
	c, err := newConverter(parsed)
	if err != nil {
		return nil, err
	}
	c.addLocations()
	if err := c.addSamples(); err != nil {
		return nil, err
	}
	return c.Profile, nil
}

// incomplete stands for the location that marks a stack as cut, which becomes no frame.
const incomplete = ^profile.FrameID(0)

type converter struct {
	*profile.Profile
	from  *file
	facts *timedpprof.Facts // nil unless stackloom wrote the file with times
	// The facts of modules, functions and frames go by the order of the file's tables, which pprof may have changed.
	factsFitTables bool

	modules    map[*pprof.Mapping]profile.ModuleID
	functions  map[profile.Function]profile.FunctionID
	frames     []profile.FrameID // by location, in the order of their ids
	threads    map[profile.Thread]profile.ThreadID
	totalCount uint64

	// Scratch.
	ids    []uint64
	labels []profile.Label
}

func newConverter(from *file) (*converter, error) {
	facts, err := timedpprof.Find(from.Comments)
	if err != nil {
		return nil, err
	}
	c := &converter{
		Profile:   &profile.Profile{Inputs: []profile.Input{inputOf(from)}},
		from:      from,
		facts:     facts,
		modules:   map[*pprof.Mapping]profile.ModuleID{nil: profile.NoModule},
		functions: map[profile.Function]profile.FunctionID{},
		threads:   map[profile.Thread]profile.ThreadID{},
	}
	if facts != nil {
		*c.Profile = facts.Profile
		c.Events = nil
		c.Modules = nil
		c.factsFitTables = fits(facts, from)
	}
	return c, nil
}

func inputOf(from *file) profile.Input {
	input := profile.Input{Recorder: profile.RecorderPprof, Repeats: timedpprof.FindRunCount(from.Comments) - 1}
	if from.TimeNanos != 0 {
		input.Start = time.Unix(0, from.TimeNanos)
	}
	return input
}

// fits reports whether the file has the mappings and locations that the facts were written for.
func fits(facts *timedpprof.Facts, from *file) bool {
	if len(from.Mapping) != len(facts.MappedModules) || len(from.Location) != len(facts.Offsets)+1 {
		return false
	}
	for i, m := range from.Mapping {
		if m.BuildID != hex.EncodeToString(facts.Profile.Modules[facts.MappedModules[i]].ID) {
			return false
		}
	}
	for i, offset := range facts.Offsets {
		if offsetOf(from.Location[i]) != offset {
			return false
		}
	}
	return true
}

func offsetOf(l *pprof.Location) uint64 {
	if l.Mapping == nil {
		return l.Address
	}
	return l.Address + l.Mapping.Offset - l.Mapping.Start
}

func (c *converter) addModules() {
	if c.factsFitTables {
		c.Modules = c.facts.Profile.Modules
		for i, m := range c.from.Mapping {
			c.modules[m] = c.facts.MappedModules[i]
		}
		return
	}
	for _, m := range c.from.Mapping {
		c.modules[m] = profile.ModuleID(len(c.Modules))
		c.Modules = append(c.Modules, moduleOf(m))
	}
}

func moduleOf(m *pprof.Mapping) profile.Module {
	id, err := hex.DecodeString(m.BuildID)
	if err != nil { // any text is allowed, and its first few digits are no id
		id = nil
	}
	info := profile.ModuleInfo{
		Name:   jit.ModuleName(pathname.Base(m.File)),
		Path:   m.File,
		ID:     id,
		Status: profile.ModuleLoaded,
		Reason: "the pprof file has no names for them",
		Remedy: "open the recording that it was made from, to see what is missing",
	}
	module := profile.Module{ModuleInfo: info, Base: m.Start, Size: m.Limit - m.Start, Offset: m.Offset}
	if strings.HasPrefix(m.File, "[kernel") {
		module.Kind = profile.Kernel
	}
	return module
}

func (c *converter) addLocations() {
	c.addModules()
	for i, l := range c.from.Location {
		if len(l.Line) == 1 && l.Line[0].Function.Name == profile.IncompleteName {
			c.frames = append(c.frames, incomplete)
			continue
		}
		frame := c.frameOf(l)
		if c.factsFitTables && i < len(c.facts.Offsets) {
			frame.Address = c.facts.Addresses[i]
			frame.Start = c.facts.Starts[i]
			frame.Status = c.facts.Statuses[i]
		}
		c.frames = append(c.frames, profile.FrameID(len(c.Frames)))
		c.Frames = append(c.Frames, frame)
	}
}

func (c *converter) frameOf(l *pprof.Location) profile.Frame {
	frame := profile.Frame{
		Module:  c.modules[l.Mapping],
		Status:  profile.NameNotFound,
		Offset:  cpu.FileOffset(offsetOf(l)),
		Address: l.Address,
	}
	for _, line := range l.Line {
		function := c.functionOf(line.Function, frame.Module)
		if function.Name == "" {
			continue
		}
		if start, unnamed := c.parseUnnamed(function.Name, frame.Module); unnamed {
			frame.Start = start
			continue
		}
		frame.Status = profile.NameFound
		frame.Lines = append(frame.Lines, profile.Line{
			Function: c.intern(function),
			Line:     uint32(line.Line),
			Column:   uint32(line.Column),
			File:     line.Function.Filename,
		})
	}
	if l.IsFolded && len(frame.Lines) > 0 {
		c.Functions[frame.Lines[len(frame.Lines)-1].Function].Shared = true
	}
	return frame
}

func (c *converter) functionOf(from *pprof.Function, module profile.ModuleID) profile.Function {
	var function profile.Function
	if c.factsFitTables {
		function = c.facts.Functions[from.ID]
	}
	function.Name = from.Name
	if from.Name == "" {
		function.Name = symbol.Demangle(from.SystemName)
	}
	function.SystemName = cmp.Or(from.SystemName, from.Name)
	function.Module = module
	c.from.restoreIdentity(from.ID, &function)
	return function
}

func (c *converter) intern(function profile.Function) profile.FunctionID {
	id, known := c.functions[function]
	if !known {
		id = profile.FunctionID(len(c.Functions))
		c.functions[function] = id
		c.Functions = append(c.Functions, function)
	}
	return id
}
