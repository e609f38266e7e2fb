package timedpprof

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/stackloom/stackloom/profile"
)

// pprof does not show a comment that begins with #.
const commentStart = "#stackloom 1 "

// Facts are what profile.proto has no field for. They hold the profile's own types, so a field that is added
// to those travels too, and one that is renamed must keep its old name in JSON.
type Facts struct {
	// Profile lacks its functions, frames, stacks and samples, which the file has in its own way.
	Profile profile.Profile
	// MappedModules has the module of each mapping.
	MappedModules []profile.ModuleID
	// Functions lack what the file has of them, and are left out if nothing remains. The key is the id in the file.
	Functions map[uint64]profile.Function

	// These have an entry for each location, except the last, which marks cut stacks.
	Offsets, Addresses, Starts []uint64
	Statuses                   []profile.NameStatus
}

// Describe returns the facts of a profile, given the modules and functions that the file's tables were made from.
func Describe(p *profile.Profile, mapped []profile.ModuleID, functions map[uint64]profile.FunctionID) *Facts {
	facts := &Facts{Profile: *p, MappedModules: mapped, Functions: map[uint64]profile.Function{}}
	dropBulk(&facts.Profile)
	for id, source := range functions {
		function := p.Functions[source]
		function.Name = ""
		function.SystemName = ""
		function.Module = 0
		if function.Origin.Name != "" || function.Origin.File != "" { // then it has a FieldIdentity
			function.Origin = profile.Origin{}
			function.Start = 0
		}
		if function != (profile.Function{}) {
			facts.Functions[id] = function
		}
	}
	for i := range p.Frames {
		frame := &p.Frames[i]
		facts.Offsets = append(facts.Offsets, frame.Offset)
		facts.Addresses = append(facts.Addresses, frame.Address)
		facts.Starts = append(facts.Starts, frame.Start)
		facts.Statuses = append(facts.Statuses, frame.Status)
	}
	return facts
}

func dropBulk(p *profile.Profile) {
	p.Functions = nil
	p.Frames = nil
	p.Stacks = profile.Stacks{}
	p.LabelSets = profile.LabelSets{}
	p.Samples = nil
	p.Lifetimes = nil
	p.Sleeps = nil
}

// Comment returns the facts as the text of a comment.
func (f *Facts) Comment() (string, error) {
	data, err := json.Marshal(f)
	return commentStart + string(data), err
}

// Find returns the facts in a file's comments. It returns nil if there are none, or several, as after pprof has
// merged two files.
func Find(comments []string) (*Facts, error) {
	var found []string
	for _, comment := range comments {
		if text, isOurs := strings.CutPrefix(comment, commentStart); isOurs {
			found = append(found, text)
		}
	}
	if len(found) != 1 {
		return nil, nil
	}
	facts := &Facts{}
	err := json.Unmarshal([]byte(found[0]), facts)
	if err == nil {
		err = facts.check()
	}
	if err != nil {
		return nil, fmt.Errorf("a pprof file whose comment from stackloom is damaged: %w", err)
	}
	dropBulk(&facts.Profile)
	return facts, nil
}

// check refuses all that would lead outside a table.
func (f *Facts) check() error {
	frames := len(f.Offsets)
	if len(f.Addresses) != frames || len(f.Starts) != frames || len(f.Statuses) != frames {
		return errors.New("its lists of frames differ in length")
	}
	for _, status := range f.Statuses {
		if status > profile.NameNotLoaded {
			return errors.New("a frame has an unknown status")
		}
	}
	for _, id := range f.MappedModules {
		if id < 0 || int(id) >= len(f.Profile.Modules) {
			return errors.New("a mapping has no module")
		}
	}
	for _, m := range f.Profile.Modules {
		if m.Status > profile.ModuleMismatch || m.Kind > profile.Generated || m.Unverified && len(m.Files) == 0 {
			return errors.New("a module is in an unknown state")
		}
	}
	return nil
}
