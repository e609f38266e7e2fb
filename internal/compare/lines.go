package compare

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/stackloom/stackloom/profile"
)

// A profile does not hold the source, so across builds its lines can only be matched by where the samples lie.
// A function's lines are paired if they have all moved by one distance. Otherwise it was edited, and they stay apart.

// A LineChange is the cost of a source line. If there is own code, the lines are of that, with the libraries they call.
type LineChange struct {
	Name string `json:"name"` // of the function
	File string `json:"file"` // without its folder, which builds may differ in
	// An Unmatched line has the number 0 on the other side.
	LineBefore uint32 `json:"line_before"`
	LineAfter  uint32 `json:"line_after"`
	Cost       Pair   `json:"cost"`
}

// A body is the lines that a function has in one file.
type body struct{ function, file string }

// lineCosts has what tally found, by the number of a line. It includes the lines that only call own code.
type lineCosts map[int][]float64

func byFileName(p profile.Place) profile.Place {
	return profile.Place{Name: p.Name, File: p.File[strings.LastIndexAny(p.File, `/\`)+1:], Line: p.Line}
}

func (d *Diff) bodies(p *profile.Profile, own map[string]bool) map[body]lineCosts {
	bodies := map[body]lineCosts{}
	for place, cost := range d.tally(p, byFileName, own) {
		if place.Line == 0 {
			continue
		}
		key := body{function: place.Name, file: place.File}
		if bodies[key] == nil {
			bodies[key] = lineCosts{}
		}
		bodies[key][int(place.Line)] = cost.self
		if len(own) > 0 {
			bodies[key][int(place.Line)] = cost.own
		}
	}
	return bodies
}

func (d *Diff) compareLines(own map[string]bool) {
	before := d.bodies(d.matched[0], own)
	after := d.bodies(d.matched[1], own)
	rebuilt := rebuiltFunctions(d.matched[0], d.matched[1])
	all := maps.Clone(before)
	maps.Copy(all, after)
	var list lineList
	for key := range all {
		shift, fits := 0, true
		if rebuilt[key.function] {
			shift, fits = commonShift(before[key], after[key])
		}
		if fits {
			list.addMatched(key, before[key], after[key], shift)
		} else {
			list.addUnmatched(key, before[key], after[key])
		}
	}
	d.judgeLines(list)
}

func (d *Diff) judgeLines(list lineList) {
	slices.SortFunc(list, func(a, b lineRow) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.File, b.File),
			cmp.Compare(a.LineBefore, b.LineBefore), cmp.Compare(a.LineAfter, b.LineAfter))
	})
	contrasts := make([]contrast, len(list))
	for i, row := range list {
		contrasts[i] = d.contrast(row.before, row.after)
	}
	for i, pair := range d.pairs(contrasts, chanceInLines) {
		line := list[i].LineChange
		line.Cost = pair
		if line.LineBefore == 0 || line.LineAfter == 0 {
			line.Cost.Low = 0
			line.Cost.High = unbounded
			line.Cost.Verdict = Unmatched
		}
		d.Lines = append(d.Lines, &line)
	}
	slices.SortStableFunc(d.Lines, func(a, b *LineChange) int { return greaterFirst(a.Cost, b.Cost) })
}

// A lineRow is a line that has not been judged yet.
type lineRow struct {
	LineChange
	before, after []float64
}

type lineList []lineRow

func (l *lineList) add(key body, lineBefore, lineAfter int, before, after []float64) {
	if before == nil && after == nil {
		return
	}
	line := LineChange{Name: key.function, File: key.file}
	line.LineBefore = uint32(max(lineBefore, 0))
	line.LineAfter = uint32(max(lineAfter, 0))
	*l = append(*l, lineRow{LineChange: line, before: before, after: after})
}

func (l *lineList) addMatched(key body, before, after lineCosts, shift int) {
	for line, cost := range before {
		l.add(key, line, line+shift, cost, after[line+shift])
	}
	for line, cost := range after {
		if _, isListed := before[line-shift]; !isListed {
			l.add(key, line-shift, line, nil, cost)
		}
	}
}

func (l *lineList) addUnmatched(key body, before, after lineCosts) {
	for line, cost := range before {
		l.add(key, line, 0, cost, nil)
	}
	for line, cost := range after {
		l.add(key, 0, line, nil, cost)
	}
}

// commonShift returns the distance by which a function's lines have moved, if one distance
// puts nearly all the cost of each side on lines that the other side has sampled too.
func commonShift(before, after lineCosts) (shift int, fits bool) {
	const nearlyAll = 0.9
	var best float64
	for _, candidate := range candidateShifts(before, after) {
		fit := min(before.shareOn(after, candidate), after.shareOn(before, -candidate))
		if fit > best {
			best = fit
			shift = candidate
		}
	}
	return shift, best >= nearlyAll
}

// candidateShifts returns the distances that put the costliest line before on a line after, the shortest first.
func candidateShifts(before, after lineCosts) (shifts []int) {
	if len(before) == 0 {
		return nil
	}
	costliest := slices.MaxFunc(slices.Sorted(maps.Keys(before)), func(a, b int) int {
		return cmp.Compare(series{runs: before[a]}.sum(), series{runs: before[b]}.sum())
	})
	for line := range after {
		shifts = append(shifts, line-costliest)
	}
	slices.SortFunc(shifts, func(a, b int) int { return cmp.Or(cmp.Compare(a*a, b*b), cmp.Compare(a, b)) })
	return shifts
}

// shareOn returns the share of the cost that falls on lines of other when it is moved by shift.
func (c lineCosts) shareOn(other lineCosts, shift int) float64 {
	var all, shared float64
	for line, runs := range c {
		cost := series{runs: runs}.sum()
		all += cost
		if _, isSampled := other[line+shift]; isSampled {
			shared += cost
		}
	}
	if all == 0 {
		return 1
	}
	return shared / all
}

// rebuiltFunctions returns the names of the functions whose binary is not known to be the same on both sides.
func rebuiltFunctions(before, after *profile.Profile) map[string]bool {
	rebuilt := map[string]bool{}
	for _, sides := range [][2]*profile.Profile{{before, after}, {after, before}} {
		p, other := sides[0], sides[1]
		isShared := make([]bool, len(p.Modules))
		for id, m := range p.Modules {
			hasSameID := func(o profile.Module) bool { return len(m.ID) > 0 && bytes.Equal(m.ID, o.ID) }
			isShared[id] = slices.ContainsFunc(other.Modules, hasSameID)
		}
		for id, title := range p.Titles() {
			if module := p.Functions[id].Module; module == profile.NoModule || !isShared[module] {
				rebuilt[title] = true
			}
		}
	}
	return rebuilt
}
