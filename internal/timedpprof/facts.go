package timedpprof

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/stackloom/stackloom/profile"
)

// pprof does not show a comment that begins with #.
const commentStart = "#stackloom 1 "

// Facts are what profile.proto has no field for.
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

// Comment returns the comment for a profile, given the modules and functions that the file's tables were made from.
func Comment(p *profile.Profile, mapped []profile.ModuleID, functions map[uint64]profile.FunctionID) (string, error) {
	facts := storedFacts{Profile: storeProfile(p), MappedModules: mapped, Functions: map[uint64]storedFunction{}}
	for id, source := range functions {
		if function := storeFunction(&p.Functions[source]); function != (storedFunction{}) {
			facts.Functions[id] = function
		}
	}
	for i := range p.Frames {
		frame := &p.Frames[i]
		facts.Offsets = append(facts.Offsets, uint64(frame.Offset))
		facts.Addresses = append(facts.Addresses, frame.Address)
		facts.Starts = append(facts.Starts, frame.Start)
		facts.Statuses = append(facts.Statuses, frame.Status)
	}
	data, err := json.Marshal(facts)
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
	facts, err := decode(found[0])
	if err != nil {
		return nil, fmt.Errorf("a pprof file whose comment from stackloom is damaged: %w", err)
	}
	if FindRunCount(comments) == 1 {
		facts.joinRuns()
	}
	return facts, nil
}

// joinRuns makes all inputs one run, for a file that does not say which of them a thread is from.
func (f *Facts) joinRuns() {
	for i := 1; i < len(f.Profile.Inputs); i++ {
		f.Profile.Inputs[i].SharesRun = true
	}
}

func decode(text string) (*Facts, error) {
	var stored storedFacts
	if err := json.Unmarshal([]byte(text), &stored); err != nil {
		return nil, err
	}
	facts := &Facts{
		Profile:       stored.Profile.restore(),
		MappedModules: stored.MappedModules,
		Functions:     map[uint64]profile.Function{},
		Offsets:       stored.Offsets,
		Addresses:     stored.Addresses,
		Starts:        stored.Starts,
		Statuses:      stored.Statuses,
	}
	for id, function := range stored.Functions {
		facts.Functions[id] = function.restore()
	}
	if err := stored.Profile.restoreParents(facts.Profile.Threads); err != nil {
		return nil, err
	}
	return facts, facts.check()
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
	return cmp.Or(f.checkRuns(), f.checkSpans())
}

func (f *Facts) checkRuns() error {
	count := 0
	for _, input := range f.Profile.Inputs {
		if input.Repeats < 0 || input.Repeats >= profile.MaxRuns {
			return errors.New("an input has an impossible number of runs")
		}
		count += 1 + input.Repeats
	}
	for _, thread := range f.Profile.Threads {
		if thread.Run < 0 || thread.Run >= max(count, profile.MaxRuns) {
			return errors.New("a thread is of an impossible run")
		}
	}
	return nil
}
