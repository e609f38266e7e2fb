package profile

import (
	"bytes"
	"slices"

	"github.com/stackloom/stackloom/symbol"
)

// Match prepares two profiles, perhaps of different builds, for comparison. In the copies that it returns,
// the same function has the same name on both sides, wherever its lines and its code have moved.
// The copies take the place of the originals, with which they share samples and stacks.
//
// If before has samples only in the static function step of left.c, and after only in that of right.c,
// each has the title "step" by itself. After Match they are "step (left.c)" and "step (right.c)".
func Match(before, after *Profile) (matchedBefore, matchedAfter *Profile) {
	titles := [][]string{make([]string, len(before.Functions)), make([]string, len(after.Functions))}
	candidates := listCandidates([]*Profile{before, after}, titles)
	var matched []candidate
	for _, namesakes := range groupBy(candidates, func(c candidate) string { return c.identity.name }) {
		keepWhatOutlastsABuild(namesakes)
		matched = append(matched, namesakes...)
	}
	entitle(matched)
	return before.matched(titles[0], after), after.matched(titles[1], before)
}

// keepWhatOutlastsABuild drops places, and the folders that builds may differ in, from functions of one name.
func keepWhatOutlastsABuild(namesakes []candidate) {
	var files [2][]string
	for _, c := range namesakes {
		files[c.side] = append(files[c.side], c.identity.file)
	}
	for side := range files {
		files[side] = slices.Compact(slices.Sorted(slices.Values(files[side])))
	}
	depth := max(depthThatTellsApart(files[0]), depthThatTellsApart(files[1]))
	// A function that has become static is still the same, as is one whose file only one side knows.
	isOne := len(files[0]) == 1 && len(files[1]) == 1 && (files[0][0] == "" || files[1][0] == "")
	for i := range namesakes {
		id := &namesakes[i].identity
		id.place = place{}
		id.file = pathTail(id.file, depth)
		if isOne {
			id.file = ""
		}
	}
}

// matched returns a copy whose functions have titles for names. Code without a name is known
// only by its address, so it is taken together unless the other profile is of the same binary.
func (p *Profile) matched(titles []string, other *Profile) *Profile {
	matched := *p
	matched.Functions = slices.Clone(p.Functions)
	for i := range matched.Functions {
		f := &matched.Functions[i]
		f.Name = titles[i]
		f.Origin = symbol.Origin{}
		f.Start = 0
	}
	rebuilt := make([]bool, len(p.Modules))
	others := map[string][][]byte{}
	for _, m := range other.Modules {
		others[m.Name] = append(others[m.Name], m.ID)
	}
	for id, m := range p.Modules {
		differs := func(otherID []byte) bool { return len(m.ID) == 0 || !bytes.Equal(m.ID, otherID) }
		rebuilt[id] = slices.ContainsFunc(others[m.Name], differs)
	}
	matched.Frames = slices.Clone(p.Frames)
	for i := range matched.Frames {
		if f := &matched.Frames[i]; len(f.Lines) == 0 && f.Module != NoModule && rebuilt[f.Module] {
			f.Start = 0
		}
	}
	return &matched
}
