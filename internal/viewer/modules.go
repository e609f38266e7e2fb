package viewer

import (
	"slices"

	"github.com/stackloom/stackloom/internal/report"
	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/quality"
)

// A moduleState is how a module fared, and what to do about it.
type moduleState struct {
	Status string `json:"status"`
	Reason string `json:"reason"`
	Remedy string `json:"remedy"`
}

// A moduleGroup is the modules that fared alike.
type moduleGroup struct {
	moduleState
	Paths []string `json:"paths"`
}

// groupModules puts those first that the heaviest findings are about.
func (v *shownProfile) groupModules(trust quality.Report) []*moduleGroup {
	remedies := report.ModuleRemedies(v.Profile, trust)
	groups := []*moduleGroup{}
	groupOf := map[moduleState]*moduleGroup{}
	for _, id := range v.modulesByImportance(trust.Findings) {
		module := &v.Modules[id]
		state := moduleState{module.Status.String(), text.Printable(module.Reason), text.Printable(remedies[id])}
		if module.Unverified {
			state.Status += ", unverified"
		}
		group := groupOf[state]
		if group == nil {
			group = &moduleGroup{moduleState: state}
			groupOf[state] = group
			groups = append(groups, group)
		}
		group.Paths = append(group.Paths, text.Printable(module.Path))
	}
	return groups
}

// modulesByImportance lists each module once: those of the findings in their order, then any others
// with which something is amiss, and then the rest.
func (v *shownProfile) modulesByImportance(findings []quality.Finding) []profile.ModuleID {
	var inFindings, amiss, sound []profile.ModuleID
	for _, finding := range findings {
		inFindings = append(inFindings, finding.Modules...)
	}
	for id := range v.Modules {
		if v.Modules[id].Reason != "" {
			amiss = append(amiss, profile.ModuleID(id))
		} else {
			sound = append(sound, profile.ModuleID(id))
		}
	}
	var ordered []profile.ModuleID
	isListed := make([]bool, len(v.Modules))
	for _, id := range slices.Concat(inFindings, amiss, sound) {
		if !isListed[id] {
			isListed[id] = true
			ordered = append(ordered, id)
		}
	}
	return ordered
}
