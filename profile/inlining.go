package profile

import (
	"maps"
	"slices"
	"strings"
)

// Without debug information, the cost of an inlined function is that of the function around it.
// If only one of two profiles has that information, the cost would seem to have moved.

// UnevenInlining returns a sentence that names the modules which Match compares without their inlined
// functions, as only one of the profiles knows them. It returns "" if there are none.
func UnevenInlining(before, after *Profile) string {
	uneven := unevenModules(before, after)
	names := slices.Concat(slices.Collect(maps.Keys(uneven[0])), slices.Collect(maps.Keys(uneven[1])))
	if len(names) == 0 {
		return ""
	}
	slices.Sort(names)
	return "Inlined functions count as their callers in " + strings.Join(slices.Compact(names), ", ") +
		", as only one side has the debug information for them"
}

// A detail is the most that frames say about their code.
type detail uint8

const (
	noFrames detail = iota
	symbolsOnly
	withLines
	withInlining
)

func detailOf(frame *Frame) detail {
	switch {
	case len(frame.Lines) == 0:
		return noFrames
	case len(frame.Lines) > 1:
		return withInlining
	case frame.Lines[0].Line != 0 || frame.Lines[0].File != "":
		return withLines
	}
	return symbolsOnly
}

// A survey is the detail that a profile has, by the name of the module.
type survey struct {
	modules   map[string]detail
	functions map[string]map[string]detail // first by the name of the outermost function
}

func (p *Profile) survey() survey {
	s := survey{modules: map[string]detail{}, functions: map[string]map[string]detail{}}
	byFunction := make([]detail, len(p.Functions))
	for i := range p.Frames {
		if frame := &p.Frames[i]; len(frame.Lines) > 0 {
			outermost := frame.Lines[len(frame.Lines)-1].Function
			byFunction[outermost] = max(byFunction[outermost], detailOf(frame))
		}
	}
	for id, known := range byFunction {
		f := &p.Functions[id]
		if known == noFrames || f.Module == NoModule || p.Modules[f.Module].Kind == Generated {
			continue
		}
		module := p.ModuleName(f.Module)
		s.modules[module] = max(s.modules[module], known)
		if s.functions[f.Name] == nil {
			s.functions[f.Name] = map[string]detail{}
		}
		s.functions[f.Name][module] = max(s.functions[f.Name][module], known)
	}
	return s
}

// unevenModules returns, for each side, the names of the modules whose inlined functions only one side knows.
func unevenModules(before, after *Profile) [2]map[string]bool {
	surveys := [2]survey{before.survey(), after.survey()}
	uneven := [2]map[string]bool{{}, {}}
	for side := range surveys {
		for pair := range surveys[side].richerThan(surveys[1-side]) {
			uneven[side][pair.own] = true
			uneven[1-side][pair.other] = true
		}
	}
	return uneven
}

// A modulePair is the names that two profiles have for one module.
type modulePair struct{ own, other string }

// richerThan returns the modules that have inlined functions where the other survey has only symbols.
func (s survey) richerThan(other survey) map[modulePair]bool {
	richer := map[modulePair]bool{}
	for module, known := range s.modules {
		if known == withInlining && other.modules[module] == symbolsOnly {
			richer[modulePair{own: module, other: module}] = true
		}
	}
	// A program built without -g may still have the debug information of its libraries, or another file name.
	for function, modules := range s.functions {
		for module, known := range modules {
			for counterpart, otherKnown := range other.functions[function] {
				isRenamed := other.modules[module] == noFrames && s.modules[counterpart] == noFrames
				isRicher := known == withInlining && otherKnown == symbolsOnly
				if isRicher && (module == counterpart || isRenamed) {
					richer[modulePair{own: module, other: counterpart}] = true
				}
			}
		}
	}
	return richer
}

// evenOutInlining leaves both profiles with what symbol tables say about the uneven modules.
func evenOutInlining(before, after *Profile) {
	uneven := unevenModules(before, after)
	functions := [2][]*Function{before.dropInlining(uneven[0]), after.dropInlining(uneven[1])}
	// For a function in a header, debug information names the header, and a symbol table the file that included it.
	type nameInFile struct{ name, file string }
	sides := map[nameInFile][2]bool{}
	for side := range functions {
		for _, f := range functions[side] {
			key := nameInFile{name: f.Name, file: f.Origin.File}
			seen := sides[key]
			seen[side] = true
			sides[key] = seen
		}
	}
	disputed := map[string]bool{}
	for key, seen := range sides {
		disputed[key.name] = disputed[key.name] || seen[0] != seen[1]
	}
	for _, f := range slices.Concat(functions[:]...) {
		if disputed[f.Name] {
			f.Origin.File = ""
		}
	}
}

// dropInlining keeps only the outermost function of each frame in some modules, and returns those functions.
func (p *Profile) dropInlining(modules map[string]bool) (outermost []*Function) {
	if len(modules) == 0 {
		return nil
	}
	isOutermost := make([]bool, len(p.Functions))
	for i := range p.Frames {
		if frame := &p.Frames[i]; len(frame.Lines) > 0 && modules[p.ModuleName(frame.Module)] {
			frame.Lines = frame.Lines[len(frame.Lines)-1:]
			isOutermost[frame.Lines[0].Function] = true
		}
	}
	for id := range p.Functions {
		f := &p.Functions[id]
		if isOutermost[id] {
			f.Origin = Origin{File: pathTail(f.Origin.File, 1)}
			outermost = append(outermost, f)
		} else if modules[p.ModuleName(f.Module)] {
			*f = Function{Name: p.Placeholder(f.Module), Module: f.Module} // unused now, so it must not affect a title
		}
	}
	return outermost
}
