package export

import (
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/stackloom/stackloom/internal/timedpprof"
	"github.com/stackloom/stackloom/profile"
)

// A pprofFunction is an entry of the file's table of functions. Its texts are indices into the table of strings.
// The file has one for each of the profile's functions in each source file, as pprof keeps the file there.
type pprofFunction struct {
	name, systemName, file uint64
	identity               message // see timedpprof.FieldIdentity; nil if the name says it all
}

func (e *pprofEncoder) appendFunction(m message, index int) message {
	const fieldID, fieldName, fieldSystemName, fieldFile = 1, 2, 3, 4
	f := &e.functions[index]
	m, start := m.open(fieldFunction)
	m = m.number(fieldID, uint64(index+1))
	m = m.number(fieldName, f.name)
	m = m.number(fieldSystemName, f.systemName)
	m = m.number(fieldFile, f.file)
	if f.identity != nil {
		m = protowire.AppendTag(m, timedpprof.FieldIdentity, protowire.BytesType)
		m = protowire.AppendBytes(m, f.identity)
	}
	return m.close(start)
}

// functionsAt returns the ids of a location's functions: one for each line, or one for a frame without a name.
func (e *pprofEncoder) functionsAt(location int) []uint32 {
	return e.lineFunctions[e.firstLines[location]:e.firstLines[location+1]]
}

// functionSources returns the profile's function for each of the file's, by id.
func (e *pprofEncoder) functionSources() map[uint64]profile.FunctionID {
	sources := make(map[uint64]profile.FunctionID, len(e.functions))
	for i := range e.Frames {
		ids := e.functionsAt(i)
		for n, line := range e.Frames[i].Lines {
			sources[uint64(ids[n])] = line.Function
		}
	}
	return sources
}

// addFunctions fills the table of functions, and notes which of them each location has.
func (e *pprofEncoder) addFunctions() {
	finder := functionFinder{
		encoder:         e,
		titles:          e.Titles(),
		inFiles:         make([][]functionInFile, len(e.Functions)),
		unnamed:         map[string]functionsByStart{},
		unnamedByModule: map[profile.ModuleID]functionsByStart{},
	}
	e.functions = slices.Grow(e.functions, 3*len(e.Functions)/2)
	e.strings = slices.Grow(e.strings, 5*len(e.Functions)/2)
	ids := make([]uint32, 0, 2*len(e.Frames))
	starts := make([]uint32, 1, len(e.Frames)+2)
	for i := range e.Frames {
		frame := &e.Frames[i]
		for _, line := range frame.Lines {
			ids = append(ids, finder.ofLine(line))
		}
		if len(frame.Lines) == 0 {
			ids = append(ids, finder.ofUnnamed(frame))
		}
		starts = append(starts, uint32(len(ids)))
	}
	incomplete := e.addFunction(pprofFunction{name: e.intern(profile.IncompleteName)})
	ids = append(ids, incomplete)
	starts = append(starts, uint32(len(ids)))
	e.lineFunctions = ids
	e.firstLines = starts
}

// addFunction returns the new function's id.
func (e *pprofEncoder) addFunction(f pprofFunction) uint32 {
	e.functions = append(e.functions, f)
	return uint32(len(e.functions))
}

// A functionFinder gives the ids of the file's functions, and adds those that are new.
type functionFinder struct {
	encoder *pprofEncoder
	titles  []string           // by the profile's function
	inFiles [][]functionInFile // likewise

	unnamed         map[string]functionsByStart // by placeholder
	unnamedByModule map[profile.ModuleID]functionsByStart
}

type functionInFile struct {
	file string
	id   uint32
}

// functionsByStart has ids by the Start of a frame.
type functionsByStart map[uint64]uint32

func (f *functionFinder) ofLine(line profile.Line) uint32 {
	e := f.encoder
	known := f.inFiles[line.Function]
	for _, function := range known {
		if function.file == line.File {
			return function.id
		}
	}
	var function pprofFunction
	if len(known) > 0 {
		function = e.functions[known[0].id-1]
	} else {
		function = e.describe(&e.Functions[line.Function], f.titles[line.Function])
	}
	function.file = e.intern(line.File)
	id := e.addFunction(function)
	f.inFiles[line.Function] = append(known, functionInFile{file: line.File, id: id})
	return id
}

func (f *functionFinder) ofUnnamed(frame *profile.Frame) uint32 {
	e := f.encoder
	byStart := f.unnamedIn(frame.Module)
	id, known := byStart[frame.Start]
	if !known {
		title := e.UnnamedTitle(frame)
		if frame.Start == 0 { // a placeholder such as "[vdso]" may be the path of its module too
			id = e.addFunction(pprofFunction{name: e.intern(title)})
		} else {
			id = e.addFunction(pprofFunction{name: e.addString(title)})
		}
		byStart[frame.Start] = id
	}
	return id
}

// unnamedIn returns a module's functions without a name. Modules with the same placeholder share them.
func (f *functionFinder) unnamedIn(module profile.ModuleID) functionsByStart {
	functions := f.unnamedByModule[module]
	if functions == nil {
		placeholder := f.encoder.Placeholder(module)
		if f.unnamed[placeholder] == nil {
			f.unnamed[placeholder] = functionsByStart{}
		}
		functions = f.unnamed[placeholder]
		f.unnamedByModule[module] = functions
	}
	return functions
}

// describe names a function by its title, as pprof merges functions of one name.
func (e *pprofEncoder) describe(function *profile.Function, title string) pprofFunction {
	f := pprofFunction{name: e.addString(title)}
	if function.SystemName != title {
		f.systemName = e.addString(function.SystemName)
	} else if !strings.ContainsAny(title, "<>(") { // pprof would cut such a name if the two were equal
		f.systemName = f.name
	}
	origin := function.Origin
	if title == function.Name && origin.Name == "" && origin.File == "" {
		return f
	}
	name := f.name
	if title != function.Name {
		name = e.intern(function.Name)
	}
	f.identity = f.identity.
		number(timedpprof.IdentityName, name).
		number(timedpprof.IdentityOriginName, e.intern(origin.Name)).
		number(timedpprof.IdentityOriginFile, e.intern(origin.File)).
		number(timedpprof.IdentityOriginLine, uint64(origin.Line)).
		number(timedpprof.IdentityStart, function.Start)
	return f
}
