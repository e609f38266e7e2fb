package profile

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/stackloom/stackloom/internal/provenance"
)

// OwnCode says which code of a profile is the user's own. Goroutines may share it.
type OwnCode struct {
	firstLine []uint32 // by frame, and one more: where its entries in own start
	own       []bool   // for each line of each frame; a frame without a name has one entry
	places    func() map[Place]bool
}

// OwnCode judges all the code of a profile. Own code is what comes from no system folder, toolchain or package cache.
// Each inlined function is judged by its source file or, without one, by its binary and its name.
//
// With patterns, own code is instead that whose source file's or binary's path matches one of them.
func (p *Profile) OwnCode(patterns ...*regexp.Regexp) *OwnCode {
	if len(patterns) > 0 {
		return p.judge(ownByPatterns(p, patterns))
	}
	return p.judge(newOwnRule(p).isOwn)
}

func (p *Profile) judge(isOwn func(*Frame, Line) bool) *OwnCode {
	o := &OwnCode{firstLine: make([]uint32, len(p.Frames)+1)}
	for id := range p.Frames {
		frame := &p.Frames[id]
		for _, line := range frame.Lines {
			o.own = append(o.own, isOwn(frame, line))
		}
		if len(frame.Lines) == 0 {
			o.own = append(o.own, isOwn(frame, Line{}))
		}
		o.firstLine[id+1] = uint32(len(o.own))
	}
	o.places = sync.OnceValue(func() map[Place]bool { return o.listPlaces(p) })
	return o
}

// Line reports whether Lines[index] of a frame is own code. For a frame without a name, index is 0.
func (o *OwnCode) Line(frame FrameID, index int) bool { return o.linesOf(frame)[index] }

// Innermost returns the index of a frame's innermost own line, as for Line, or -1 if it has none.
func (o *OwnCode) Innermost(frame FrameID) int { return slices.Index(o.linesOf(frame), true) }

// Place reports whether a place of the profile's tree ByLine, ByFunction or ByName has any own code.
func (o *OwnCode) Place(place Place) bool { return o.places()[place] }

func (o *OwnCode) linesOf(frame FrameID) []bool {
	return o.own[o.firstLine[frame]:o.firstLine[frame+1]]
}

func (o *OwnCode) listPlaces(p *Profile) map[Place]bool {
	places := map[Place]bool{}
	titles := p.Titles()
	for id := range p.Frames {
		frame := &p.Frames[id]
		for index, own := range o.linesOf(FrameID(id)) {
			if !own {
				continue
			}
			place := Place{Module: p.ModuleName(frame.Module)}
			if len(frame.Lines) == 0 {
				place.Name = p.UnnamedTitle(frame)
			} else {
				line := frame.Lines[index]
				place.Name = titles[line.Function]
				place.File = line.File
				place.Line = line.Line
			}
			places[place] = true
			places[ByFunction(place)] = true
			places[ByName(place)] = true
		}
	}
	return places
}

// remembered returns a function that asks compute only once about each key.
func remembered[K comparable, V any](compute func(K) V) func(K) V {
	known := map[K]V{}
	return func(key K) V {
		value, found := known[key]
		if !found {
			value = compute(key)
			known[key] = value
		}
		return value
	}
}

func (p *Profile) binaryOf(frame *Frame) string {
	if frame.Module == NoModule {
		return ""
	}
	return p.Modules[frame.Module].Path
}

// sourceOf returns the source file of a line, which generated code may have as a part of its name.
func (p *Profile) sourceOf(frame *Frame, line Line) string {
	if line.File != "" || len(frame.Lines) == 0 {
		return line.File
	}
	return provenance.ScriptOf(p.Functions[line.Function].Name)
}

func ownByPatterns(p *Profile, patterns []*regexp.Regexp) func(*Frame, Line) bool {
	matches := remembered(func(path string) bool {
		return path != "" && slices.ContainsFunc(patterns, func(pattern *regexp.Regexp) bool {
			return pattern.MatchString(path) || pattern.MatchString(provenance.Clean(path))
		})
	})
	return func(frame *Frame, line Line) bool {
		return matches(p.binaryOf(frame)) || matches(p.sourceOf(frame, line))
	}
}

// An ownRule tells own code without the user's help.
type ownRule struct {
	profile       *Profile
	goLibraries   []string          // the folders of Go's standard library
	hasJava       map[ModuleID]bool // of generated code
	foreignBinary func(string) bool
	source        func(string) sourceKind
	ownName       func(FunctionID) bool
}

type sourceKind uint8

const (
	foreignSource sourceKind = iota
	homeSource               // own, wherever its binary lies
	otherSource              // own if its binary is: distributions build in any folder, often with relative paths
)

func newOwnRule(p *Profile) *ownRule {
	r := &ownRule{profile: p, hasJava: map[ModuleID]bool{}, foreignBinary: remembered(provenance.ForeignBinary)}
	r.source = remembered(r.judgeSource)
	r.ownName = remembered(r.judgeName)
	for i := range p.Functions {
		if f := &p.Functions[i]; r.isManaged(f.Module) && provenance.ShowsJava(f.Name) {
			r.hasJava[f.Module] = true
		}
	}
	for id := range p.Frames {
		for _, line := range p.Frames[id].Lines {
			folder, found := provenance.GoLibraryFolder(p.Functions[line.Function].Name, line.File)
			if found && !slices.Contains(r.goLibraries, folder) {
				r.goLibraries = append(r.goLibraries, folder)
			}
		}
	}
	return r
}

// isManaged reports whether a module holds the code of a runtime such as Java's, and so may mix anyone's.
func (r *ownRule) isManaged(module ModuleID) bool {
	if module == NoModule {
		return false
	}
	kind := r.profile.Modules[module].Kind
	return kind == Generated || kind == Bytecode
}

func (r *ownRule) isOwn(frame *Frame, line Line) bool {
	p := r.profile
	if frame.Module != NoModule && p.Modules[frame.Module].Kind == Kernel {
		return false
	}
	isGenerated := frame.Module != NoModule && p.Modules[frame.Module].Kind == Generated
	inForeignBinary := !isGenerated && r.foreignBinary(p.binaryOf(frame))
	if len(frame.Lines) == 0 {
		return frame.Module != NoModule && !isGenerated && !inForeignBinary
	}
	file := p.sourceOf(frame, line)
	if file == "" {
		return !inForeignBinary && r.ownName(line.Function)
	}
	kind := r.source(file)
	if kind == otherSource && strings.HasSuffix(file, ".java") { // a class file has no folder for its source
		return !inForeignBinary && r.ownName(line.Function)
	}
	return kind == homeSource || kind == otherSource && !inForeignBinary
}

func (r *ownRule) judgeSource(file string) sourceKind {
	cleaned := provenance.Clean(file)
	isInside := func(folder string) bool { return strings.HasPrefix(cleaned, folder) }
	switch {
	case provenance.ForeignSource(file) || slices.ContainsFunc(r.goLibraries, isInside):
		return foreignSource
	case provenance.InHome(file):
		return homeSource
	}
	return otherSource
}

func (r *ownRule) judgeName(id FunctionID) bool {
	f := &r.profile.Functions[id]
	if r.isManaged(f.Module) && provenance.Stub(f.Name, r.hasJava[f.Module]) {
		return false
	}
	isMarker := f.Name == NoOwnCodeName || f.Name == OffCPUName || f.Name == NotSampledName
	return !isMarker && !provenance.ForeignName(f.Name)
}

// NoOwnCodeName stands in for a stack that has none of the user's own code.
const NoOwnCodeName = "[no own code]"
