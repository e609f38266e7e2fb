package export

import (
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/stackloom/stackloom/internal/timedpprof"
	"github.com/stackloom/stackloom/profile"
)

// A pprofFunction is an entry of the file's table of functions. Its texts are indices into the table of strings.
type pprofFunction struct {
	name, systemName, file uint64
	identity               message // see timedpprof.FieldIdentity; nil if the name says it all
}

func (e *pprofEncoder) function(m message, i int) message {
	const fieldID, fieldName, fieldSystemName, fieldFile = 1, 2, 3, 4
	f := &e.functions[i]
	m, mark := m.open(fieldFunction)
	m = m.number(fieldID, uint64(i+1)).number(fieldName, f.name)
	m = m.number(fieldSystemName, f.systemName).number(fieldFile, f.file)
	if f.identity != nil {
		m = protowire.AppendTag(m, timedpprof.FieldIdentity, protowire.BytesType)
		m = protowire.AppendBytes(m, f.identity)
	}
	return m.close(mark)
}

// addFunction returns the new function's id.
func (e *pprofEncoder) addFunction(f pprofFunction) uint32 {
	e.functions = append(e.functions, f)
	return uint32(len(e.functions))
}

// describe names a function by its title, as pprof merges functions of one name.
func (e *pprofEncoder) describe(function *profile.Function, title string) pprofFunction {
	f := pprofFunction{name: e.add(title)}
	if function.SystemName != title {
		f.systemName = e.add(function.SystemName)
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

// addFunctions makes one function for each name in each file, as pprof keeps the file there.
func (e *pprofEncoder) addFunctions() {
	type variant struct {
		file string
		id   uint32
	}
	titles := e.Titles()
	variants := make([][]variant, len(e.Functions))
	e.functions = slices.Grow(e.functions, 3*len(e.Functions)/2)
	e.strings = slices.Grow(e.strings, 5*len(e.Functions)/2)
	idOf := func(line profile.Line) uint32 {
		known := variants[line.Function]
		for _, v := range known {
			if v.file == line.File {
				return v.id
			}
		}
		var f pprofFunction
		if len(known) > 0 {
			f = e.functions[known[0].id-1]
		} else {
			f = e.describe(&e.Functions[line.Function], titles[line.Function])
		}
		f.file = e.intern(line.File)
		id := e.addFunction(f)
		variants[line.Function] = append(known, variant{line.File, id})
		return id
	}
	unnamed := map[string]uint32{}
	ids := make([]uint32, 0, 2*len(e.Frames))
	starts := make([]uint32, 0, len(e.Frames)+2)
	for i := range e.Frames {
		frame := &e.Frames[i]
		starts = append(starts, uint32(len(ids)))
		for _, line := range frame.Lines {
			ids = append(ids, idOf(line))
		}
		if len(frame.Lines) == 0 {
			title := e.UnnamedTitle(frame)
			if unnamed[title] == 0 {
				unnamed[title] = e.addFunction(pprofFunction{name: e.intern(title)})
			}
			ids = append(ids, unnamed[title])
		}
	}
	starts = append(starts, uint32(len(ids)), uint32(len(ids)+1))
	ids = append(ids, e.addFunction(pprofFunction{name: e.intern(profile.IncompleteName)}))
	e.functionIDs, e.firstLines = ids, starts
}
