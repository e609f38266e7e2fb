package report

import (
	"bytes"
	"cmp"
	"fmt"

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

// modulesNamedLess reports, by module, whether p has fewer of its names than the other profile has.
func modulesNamedLess(p, other *profile.Profile) []bool {
	ours, theirs := namings(p), namings(other)
	best := map[string]int{} // the other's module of each name that counts
	for id, m := range other.Modules {
		known, seen := best[m.Name]
		// Each process has generated code of its own, and one without a list is no loss if the other side has such too.
		if !seen || (theirs[id] > theirs[known]) != (m.Kind == profile.Generated) {
			best[m.Name] = id
		}
	}
	less := make([]bool, len(p.Modules))
	for id, m := range p.Modules {
		if counterpart, ok := best[m.Name]; ok {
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

// lostNames says which names p lacks that the other profile has, or returns "" if they are too few to matter.
func lostNames(p, other *profile.Profile, measure profile.Measure) string {
	less, named := modulesNamedLess(p, other), namings(p)
	lostIn := func(id profile.FrameID) profile.ModuleID {
		if frame := &p.Frames[id]; frame.Module != profile.NoModule && less[frame.Module] && len(frame.Lines) == 0 {
			return frame.Module
		}
		return profile.NoModule
	}
	// A caller counts only if its whole module is unnamed: a stripped C library has an unnamed frame in every stack.
	lostCaller := make([]profile.ModuleID, p.Stacks.Len())
	lostCaller[0] = profile.NoModule
	for stack := 1; stack < len(lostCaller); stack++ {
		callers, frame := p.Stacks.Pop(profile.StackID(stack))
		lostCaller[stack] = lostCaller[callers]
		if module := lostIn(frame); module != profile.NoModule && named[module] == namesNone {
			lostCaller[stack] = module
		}
	}

	var total, lost uint64
	byModule := make([]uint64, len(p.Modules))
	heaviest := 0
	for i := range p.Samples {
		s := &p.Samples[i]
		total += measure.Of(s)
		if s.Stack == 0 {
			continue
		}
		_, innermost := p.Stacks.Pop(s.Stack)
		module := lostIn(innermost)
		if module == profile.NoModule {
			module = lostCaller[s.Stack]
		}
		if module == profile.NoModule {
			continue
		}
		lost += measure.Of(s)
		byModule[module] += measure.Of(s)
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
		Remedy: ModuleRemedies(p, quality.By(p, measure))[heaviest],
	}
	return finding.String()
}

// WhyNotByFunction says why two profiles can be compared only by their totals, or returns "".
func WhyNotByFunction(before, after *profile.Profile, options Options) string {
	measure := profile.Measure{Count: options.Count}
	if lost := lostNames(before, after, measure); lost != "" {
		return "functions cannot be matched with the profile before, as " + lost
	}
	if lost := lostNames(after, before, measure); lost != "" {
		return "functions cannot be matched with the profile after, as " + lost
	}
	return ""
}
