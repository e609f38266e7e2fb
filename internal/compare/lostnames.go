package compare

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/stackloom/stackloom/internal/report"
	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/quality"
)

// Functions are matched by name. If one profile has lost names that the other has, all of those
// functions would seem to have appeared from nothing, so no function is compared at all.

// lostNamesMatter is the share of a profile from which its lost names would distort a comparison.
const lostNamesMatter = 0.01

// A naming is how much of a module a profile can name.
type naming uint8

const (
	namesNone naming = iota
	namesSome
	namesAll
)

// namings returns how far each module is named.
func namings(p *profile.Profile) []naming {
	byModule := make([]naming, len(p.Modules))
	for i := range p.Frames {
		frame := &p.Frames[i]
		if frame.Module == profile.NoModule || len(frame.Lines) == 0 {
			continue
		}
		byModule[frame.Module] = namesAll
		if p.Modules[frame.Module].Reason != "" {
			byModule[frame.Module] = namesSome
		}
	}
	return byModule
}

// counterparts returns, by name, the module that another profile's module of that name is held against.
// Of several, it is the best named. For generated code it is the worst named: each process has its own,
// and one without a list is no loss if this side has such too.
func counterparts(p *profile.Profile, named []naming) map[string]int {
	byName := map[string]int{}
	for id, m := range p.Modules {
		chosen, seen := byName[m.Name]
		replaces := named[id] > named[chosen]
		if m.Kind == profile.Generated {
			replaces = named[id] <= named[chosen]
		}
		if !seen || replaces {
			byName[m.Name] = id
		}
	}
	return byName
}

// modulesNamedLess reports, by module, whether p has fewer of its names than the other profile has.
func modulesNamedLess(p, other *profile.Profile) []bool {
	ours, theirs := namings(p), namings(other)
	byName := counterparts(other, theirs)
	less := make([]bool, len(p.Modules))
	for id, m := range p.Modules {
		if counterpart, ok := byName[m.Name]; ok {
			less[id] = ours[id] < theirs[counterpart] && !sameFiles(m, other.Modules[counterpart])
		} else { // the other may have the same code under another file name
			less[id] = ours[id] == namesNone && len(m.Files) == 0
		}
	}
	return less
}

func sameFiles(a, b profile.Module) bool {
	return len(a.ID) > 0 && bytes.Equal(a.ID, b.ID) && a.Status == b.Status && a.Reason == b.Reason
}

// blameStacks returns, by stack, the module in which it lacks a name that the other profile has, or NoModule.
func blameStacks(p, other *profile.Profile) []profile.ModuleID {
	namedLess := modulesNamedLess(p, other)
	named := namings(p)
	// A caller counts only if its whole module is unnamed: a stripped C library has an unnamed frame in every stack.
	asCallers := slices.Repeat([]profile.ModuleID{profile.NoModule}, p.Stacks.Len())
	blamed := slices.Clone(asCallers)
	for stack := 1; stack < len(blamed); stack++ {
		callers, innermost := p.Stacks.Pop(profile.StackID(stack))
		asCallers[stack] = asCallers[callers]
		blamed[stack] = asCallers[callers]
		frame := &p.Frames[innermost]
		if frame.Module == profile.NoModule || !namedLess[frame.Module] || len(frame.Lines) > 0 {
			continue
		}
		blamed[stack] = frame.Module
		if named[frame.Module] == namesNone {
			asCallers[stack] = frame.Module
		}
	}
	return blamed
}

// lostNames says which names p lacks that the other profile has, or returns "" if they are too few to matter.
func lostNames(p, other *profile.Profile, measure profile.Measure) string {
	blamed := blameStacks(p, other)
	var total, lost uint64
	byModule := make([]uint64, len(p.Modules))
	heaviest := 0
	for i := range p.Samples {
		s := &p.Samples[i]
		weight := measure.Of(s)
		total += weight
		module := blamed[s.Stack]
		if module == profile.NoModule {
			continue
		}
		lost += weight
		byModule[module] += weight
		if byModule[module] > byModule[heaviest] {
			heaviest = int(module)
		}
	}
	if lost == 0 || float64(lost) < lostNamesMatter*float64(total) {
		return ""
	}
	m := p.Modules[heaviest]
	finding := quality.Finding{
		Cause: fmt.Sprintf("%s of it lacks names, above all in %s (%s)",
			text.Share(lost, total), m.Path, cmp.Or(m.Reason, "no symbol covers them")),
		Remedy: report.ModuleRemedies(p, quality.By(p, measure))[heaviest],
	}
	return finding.String()
}

// WhyNotByFunction says why two profiles can be compared only by their totals, or returns "".
func WhyNotByFunction(before, after *profile.Profile, options Options) string {
	measure := options.measure()
	if lost := lostNames(before, after, measure); lost != "" {
		return "functions cannot be matched with the profile before, as " + lost
	}
	if lost := lostNames(after, before, measure); lost != "" {
		return "functions cannot be matched with the profile after, as " + lost
	}
	return ""
}
