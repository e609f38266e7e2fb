package export

import (
	"encoding/hex"
	"math"
	"slices"
	"strings"

	"github.com/stackloom/stackloom/profile"
)

// A pprofMapping is a module as the file has it.
type pprofMapping struct {
	id   uint64
	bias uint64 // what is added to an offset in the module to get an address
}

// An offsetRange is a part of a module's file.
type offsetRange struct{ start, end uint64 }

// addMappings lists programs first, as pprof takes the first mapping for the main one.
func (e *pprofEncoder) addMappings() {
	var programs, others []profile.ModuleID
	for id := range e.Modules {
		if isProgram(&e.Modules[id]) {
			programs = append(programs, profile.ModuleID(id))
		} else {
			others = append(others, profile.ModuleID(id))
		}
	}
	e.mappedModules = slices.Concat(programs, others)
	e.mappings = make([]pprofMapping, len(e.Modules))
	ranges := usedRanges(e.Profile)
	for index, id := range e.mappedModules {
		module := &e.Modules[id]
		e.mappings[id] = pprofMapping{id: uint64(index + 1), bias: module.Base - module.Offset}
		e.header = e.appendMapping(e.header, id, ranges[id])
	}
}

func isProgram(m *profile.Module) bool {
	return m.Kind == profile.Native && !strings.Contains(m.Name, ".so") && !strings.HasPrefix(m.Name, "[")
}

// usedRanges returns, by module, what covers its first mapping and its frames, which may lie in other mappings.
func usedRanges(p *profile.Profile) []offsetRange {
	ranges := make([]offsetRange, len(p.Modules))
	for id, module := range p.Modules {
		size := min(module.Size, math.MaxUint64-module.Offset)
		ranges[id] = offsetRange{start: module.Offset, end: module.Offset + size}
	}
	for i := range p.Frames {
		if frame := &p.Frames[i]; frame.Module != profile.NoModule {
			used := &ranges[frame.Module]
			used.start = min(used.start, uint64(frame.Offset))
			used.end = max(used.end, uint64(frame.Offset)+1)
		}
	}
	return ranges
}

func (e *pprofEncoder) appendMapping(m message, id profile.ModuleID, used offsetRange) message {
	const (
		fieldID = iota + 1
		fieldStart
		fieldLimit
		fieldOffset
		fieldPath
		fieldBuildID
		fieldHasFunctions
		fieldHasFiles
		fieldHasLines
		fieldHasInlined
	)
	mapping := e.mappings[id]
	m, start := m.open(fieldMapping)
	m = m.number(fieldID, mapping.id)
	m = m.number(fieldStart, used.start+mapping.bias)
	m = m.number(fieldLimit, used.end+mapping.bias)
	m = m.number(fieldOffset, used.start)
	m = m.number(fieldPath, e.intern(e.Modules[id].Path))
	m = m.number(fieldBuildID, e.intern(hex.EncodeToString(e.Modules[id].ID)))
	// These say that all is named. Otherwise pprof would try whatever file has that path now.
	m = m.number(fieldHasFunctions, 1)
	m = m.number(fieldHasFiles, 1)
	m = m.number(fieldHasLines, 1)
	m = m.number(fieldHasInlined, 1)
	return m.close(start)
}

// incompleteFrame is the location after those of the profile's frames, which ends each cut stack.
var incompleteFrame = profile.Frame{Module: profile.NoModule}

func (e *pprofEncoder) appendLocation(m message, index int) message {
	const fieldID, fieldMappingID, fieldAddress, fieldLine, fieldIsFolded = 1, 2, 3, 4, 5
	frame := &incompleteFrame
	if index < len(e.Frames) {
		frame = &e.Frames[index]
	}
	var mapping pprofMapping
	if frame.Module != profile.NoModule {
		mapping = e.mappings[frame.Module]
	}
	m, start := m.open(fieldLocation)
	m = m.number(fieldID, uint64(index+1))
	m = m.number(fieldMappingID, mapping.id)
	m = m.number(fieldAddress, uint64(frame.Offset)+mapping.bias)
	functions := e.functionsAt(index)
	if len(frame.Lines) == 0 {
		return m.numbers(fieldLine, uint64(functions[0])).close(start)
	}
	for n, line := range frame.Lines {
		m = m.numbers(fieldLine, uint64(functions[n]), uint64(line.Line), uint64(line.Column))
	}
	if outermost := frame.Lines[len(frame.Lines)-1]; e.Functions[outermost.Function].Shared {
		m = m.number(fieldIsFolded, 1)
	}
	return m.close(start)
}
