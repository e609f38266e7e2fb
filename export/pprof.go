package export

import (
	"encoding/hex"
	"io"
	"math"
	"strings"
	"sync"

	"github.com/stackloom/stackloom/internal/timedpprof"
	"github.com/stackloom/stackloom/profile"
)

// Fields of the message Profile in profile.proto. Those of the nested messages are given by position.
const (
	fieldSampleType        = 1
	fieldSample            = 2
	fieldMapping           = 3
	fieldLocation          = 4
	fieldFunction          = 5
	fieldString            = 6
	fieldDuration          = 10
	fieldComment           = 13
	fieldDefaultSampleType = 14
)

// Pprof writes gzipped profile.proto. Its sample types are "samples" and one for
// each event; the measure picks the default. Samples carry the labels "thread",
// "pid", "tid" and their own, and a stack that did not reach its root ends in a frame [incomplete].
func Pprof(w io.Writer, p *profile.Profile, measure profile.Measure) error {
	return writePprof(w, p, measure, false)
}

// PprofWithTimes is Pprof without merging samples. Further labels and a comment, which pprof
// ignores, let stackloom open the file again with its timeline and all that its quality rests on.
func PprofWithTimes(w io.Writer, p *profile.Profile, measure profile.Measure) error {
	return writePprof(w, p, measure, true)
}

func writePprof(w io.Writer, p *profile.Profile, measure profile.Measure, timed bool) error {
	e := &pprofEncoder{Profile: p, strings: []string{""}, stringIDs: map[string]uint64{"": 0}}
	header := e.header(measure)
	e.encodeLabels(timed)
	var order []uint32
	var ordering sync.WaitGroup
	ordering.Go(func() { order = inTreeOrder(p) })
	e.addFunctions()
	if timed {
		comment, err := timedpprof.Comment(p, e.mappedModules, e.functionSources())
		if err != nil {
			ordering.Wait()
			return err
		}
		header = header.number(fieldComment, e.add(comment))
	}
	ordering.Wait()
	parts := []func([]byte) []byte{func(out []byte) []byte { return append(out, header...) }}
	for run := min(max(len(order)/32, 512), 4096); len(order) > 0; {
		last := min(run, len(order)) - 1
		part := order[:last+e.leadingGroup(order[last:])]
		parts, order = append(parts, func(out []byte) []byte { return e.samples(out, part) }), order[len(part):]
	}
	split := func(n, run int, encode func(m message, i int) message) {
		for from := 0; from < n; from += run {
			parts = append(parts, func(out []byte) []byte {
				for i := from; i < min(n, from+run); i++ {
					out = encode(out, i)
				}
				return out
			})
		}
	}
	split(len(p.Frames)+1, 2048, e.location)
	split(len(e.functions), 16384, e.function)
	split(len(e.strings), 1024, func(m message, i int) message {
		return m.text(fieldString, strings.ToValidUTF8(e.strings[i], "\ufffd"))
	})
	return writeGzip(w, parts)
}

type pprofEncoder struct {
	*profile.Profile
	strings   []string
	stringIDs map[string]uint64

	mappings      []pprofMapping     // by module
	mappedModules []profile.ModuleID // by mapping
	functions     []pprofFunction
	functionIDs   []uint32 // for each line of each frame; last for the frame [incomplete]
	firstLines    []uint32 // where each frame's start, and the last one's end

	threadLabels []message    // by thread
	ownLabels    []message    // by label set
	timed        *timedLabels // nil if samples are merged
}

type pprofMapping struct{ id, toAddress uint64 }

func (e *pprofEncoder) intern(s string) uint64 {
	id, ok := e.stringIDs[s]
	if !ok {
		id = e.add(s)
		e.stringIDs[s] = id
	}
	return id
}

func (e *pprofEncoder) add(s string) uint64 {
	e.strings = append(e.strings, s)
	return uint64(len(e.strings) - 1)
}

func (e *pprofEncoder) header(measure profile.Measure) (m message) {
	preferred := e.intern("samples")
	m = m.numbers(fieldSampleType, preferred, e.intern("count"))
	for id, event := range e.Events {
		m = m.numbers(fieldSampleType, e.intern(event.Name), e.intern(event.Unit))
		if profile.EventID(id) == measure.Event && !measure.Count {
			preferred = e.intern(event.Name)
		}
	}
	m = m.number(fieldDefaultSampleType, preferred)
	first, last := int64(math.MaxInt64), int64(0)
	for i := range e.Samples {
		first, last = min(first, e.Samples[i].Time), max(last, e.Samples[i].Time)
	}
	m = m.number(fieldDuration, uint64(max(last-first, 0)))
	return e.addMappings(m)
}

// addMappings lists a program first, as pprof takes the first mapping for the main one.
func (e *pprofEncoder) addMappings(m message) message {
	limits := make([][2]uint64, len(e.Modules))
	for id, module := range e.Modules {
		limits[id] = [2]uint64{module.Offset, module.Offset + min(module.Size, math.MaxUint64-module.Offset)}
	}
	for _, f := range e.Frames { // a module may have had more mappings than the first
		if f.Module != profile.NoModule {
			limits[f.Module] = [2]uint64{min(limits[f.Module][0], f.Offset), max(limits[f.Module][1], f.Offset+1)}
		}
	}
	e.mappings = make([]pprofMapping, len(e.Modules))
	count := uint64(0)
	for _, wantProgram := range []bool{true, false} {
		for id, module := range e.Modules {
			isProgram := module.Kind == profile.Native && !strings.Contains(module.Name, ".so") && !strings.HasPrefix(module.Name, "[")
			if isProgram == wantProgram {
				count++
				e.mappedModules = append(e.mappedModules, profile.ModuleID(id))
				toAddress := module.Base - module.Offset
				e.mappings[id] = pprofMapping{count, toAddress}
				// The flags say that all is named. Otherwise pprof would try whatever file has that path now.
				m = m.numbers(fieldMapping, count, limits[id][0]+toAddress, limits[id][1]+toAddress, limits[id][0],
					e.intern(module.Path), e.intern(hex.EncodeToString(module.ID)), 1, 1, 1, 1)
			}
		}
	}
	return m
}

// functionSources returns the profile's function for each of the file's, by id.
func (e *pprofEncoder) functionSources() map[uint64]profile.FunctionID {
	sources := make(map[uint64]profile.FunctionID, len(e.functions))
	for i := range e.Frames {
		ids := e.functionIDs[e.firstLines[i]:]
		for n, line := range e.Frames[i].Lines {
			sources[uint64(ids[n])] = line.Function
		}
	}
	return sources
}

func (e *pprofEncoder) location(m message, i int) message {
	const fieldID, fieldMappingID, fieldAddress, fieldLine, fieldIsFolded = 1, 2, 3, 4, 5
	frame := profile.Frame{Module: profile.NoModule}
	if i < len(e.Frames) {
		frame = e.Frames[i]
	}
	var mapping pprofMapping
	if frame.Module != profile.NoModule {
		mapping = e.mappings[frame.Module]
	}
	m, mark := m.open(fieldLocation)
	m = m.number(fieldID, uint64(i+1)).number(fieldMappingID, mapping.id).number(fieldAddress, frame.Offset+mapping.toAddress)
	for n, function := range e.functionIDs[e.firstLines[i]:e.firstLines[i+1]] {
		var line profile.Line
		if n < len(frame.Lines) {
			line = frame.Lines[n]
		}
		m = m.numbers(fieldLine, uint64(function), uint64(line.Line), uint64(line.Column))
	}
	if n := len(frame.Lines); n > 0 && e.Functions[frame.Lines[n-1].Function].Shared {
		m = m.number(fieldIsFolded, 1)
	}
	return m.close(mark)
}
