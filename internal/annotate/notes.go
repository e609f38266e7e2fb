package annotate

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stackloom/stackloom/internal/locate"
	"github.com/stackloom/stackloom/internal/remedy"
	"github.com/stackloom/stackloom/internal/reopen"
	"github.com/stackloom/stackloom/profile"
)

func (j *job) note(sentence string) {
	if !slices.Contains(j.result.Notes, sentence) {
		j.result.Notes = append(j.result.Notes, sentence)
	}
}

// kindOf takes code in no module for generated, which it nearly always is.
func (j *job) kindOf(module profile.ModuleID) profile.Kind {
	if module == profile.NoModule {
		return profile.Generated
	}
	return j.profile.Modules[module].Kind
}

var whyNoBinary = map[profile.Kind]string{
	profile.Kernel: "The kernel's instructions are not shown: it rewrites its own code as it starts and runs, " +
		"so no file holds what ran.",
	profile.Generated: "No instructions are shown: the code was made while the program ran, " +
		"and the profile does not keep it.",
	profile.Bytecode: "No instructions are shown: this is bytecode, which an interpreter runs.",
}

// noteBinary takes the outcome of opening a module's binary.
func (j *job) noteBinary(module profile.ModuleID, binary *reopen.Binary, err error) {
	name := j.result.Function.Module
	problem, hasRemedy := errors.AsType[*locate.Problem](err)
	switch {
	case errors.Is(err, reopen.ErrNoBinary):
		j.note(whyNoBinary[j.kindOf(module)])
	case hasRemedy:
		j.note(fmt.Sprintf("No instructions are shown, as the build of %s that ran is not at hand (%s): %s.",
			name, problem.Reason, locate.RemedyImage))
	case err != nil:
		j.note(fmt.Sprintf("No instructions are shown, as %s cannot be read: %v.", name, err))
	case !binary.HasCode():
		j.note(fmt.Sprintf("No instructions are shown, as only the debug information of %s was found: %s.",
			name, locate.RemedyImage))
	case binary.Unverified:
		doubt := "Nothing proves that this " + name + " is the build that ran, so these may be other instructions"
		if advice := remedy.Of(j.profile).Unverified(len(j.profile.Modules[module].ID) > 0); advice != "" {
			doubt += ": " + advice
		}
		j.note(doubt + ".")
	}
}

func (j *job) noteUnbounded(sites []*site) {
	if len(sites) > 0 {
		j.note("Some addresses are shown without instructions, as nothing in the binary says where their function " +
			"starts: " + locate.RemedyDebug + ".")
	}
}

func (j *job) noteLackOfLines() {
	if len(j.result.Sources) > 0 || len(j.sites) == 0 {
		return
	}
	id := j.sites[0].frame.Module
	switch j.kindOf(id) {
	case profile.Kernel:
		j.note("For its source lines, pass the folder with the kernel's debug file, vmlinux, with --symbols.")
	case profile.Generated, profile.Bytecode:
		j.note("There are no source lines, as the runtime gave none for this code.")
	case profile.Native:
		j.note(j.whyNoLines(id))
	}
}

func (j *job) whyNoLines(id profile.ModuleID) string {
	module := &j.profile.Modules[id]
	if strings.HasSuffix(j.result.Function.Title, "@plt") {
		return "There are no source lines, as this is a stub that the linker made to call a shared library."
	}
	if j.hasLines(id) {
		return fmt.Sprintf("There are no source lines for this function, though %s has them for others: "+
			"the compiler made it, or it comes from a file without debug information.", module.Name)
	}
	if advice := remedy.Of(j.profile).Names(module); module.Reason != "" && advice != "" {
		return fmt.Sprintf("There are no source lines for %s (%s): %s.", module.Name, module.Reason, advice)
	}
	return fmt.Sprintf("There are no source lines, as %s has no debug information for this function: build it with -g "+
		"(for Cargo, set debug = true in the profile), or %s.", module.Name, locate.RemedyDebug)
}

// hasLines reports whether a module has source lines. For the user's own function, those of libraries do not count:
// they may be linked into a program that was built without any.
func (j *job) hasLines(module profile.ModuleID) bool {
	own := j.Catalogue.own()
	isOwn := own.Place(profile.Place{Name: j.result.Function.Title, Module: j.result.Function.Module})
	for id := range j.profile.Frames {
		frame := &j.profile.Frames[id]
		for index, line := range frame.Lines {
			if frame.Module == module && line.File != "" && (!isOwn || own.Line(profile.FrameID(id), index)) {
				return true
			}
		}
	}
	return false
}
