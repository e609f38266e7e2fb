package profile

import (
	"bytes"
	"slices"
)

// Match prepares two profiles, perhaps of different builds, for comparison. In the copies that it returns,
// the same function has the same name on both sides, wherever its lines and its code have moved.
// The copies take the place of the originals, with which they share samples and stacks.
//
// If before has samples only in the static function step of left.c, and after only in that of right.c,
// each has the title "step" by itself. After Match they are "step (left.c)" and "step (right.c)".
//
// Functions that only an ordinal, a hash or a position tells apart, such as the lambdas of one function, get
// one name. Inlined functions that only one side can know are left out; see UnevenInlining.
func Match(before, after *Profile) (matchedBefore, matchedAfter *Profile) {
	before = before.withOwnNames()
	after = after.withOwnNames()
	useLastingNames(before, after)
	evenOutInlining(before, after)
	titles := [][]string{make([]string, len(before.Functions)), make([]string, len(after.Functions))}
	candidates := listCandidates([]*Profile{before, after}, titles)
	var matched []candidate
	for _, namesakes := range groupBy(candidates, func(c candidate) string { return c.identity.name }) {
		keepWhatOutlastsABuild(namesakes)
		matched = append(matched, namesakes...)
	}
	entitle(matched)
	before.rename(titles[0], after)
	after.rename(titles[1], before)
	return before, after
}

// keepWhatOutlastsABuild drops positions, and the folders that builds may differ in, from functions of one name.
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
		id.position = position{}
		id.file = pathTail(id.file, depth)
		if isOne {
			id.file = ""
		}
	}
}

// rename gives the functions their titles for names. Code without a name is known
// only by its address, so it is taken together unless the other profile is of the same binary.
func (p *Profile) rename(titles []string, other *Profile) {
	for i := range p.Functions {
		f := &p.Functions[i]
		f.Name = titles[i]
		f.Origin = Origin{}
		f.Start = 0
		if rustHash(f.SystemName) != "" { // or Titles would part the instances again
			f.SystemName = f.Name
		}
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
	for i := range p.Frames {
		if f := &p.Frames[i]; len(f.Lines) == 0 && f.Module != NoModule && rebuilt[f.Module] {
			f.Start = 0
		}
	}
}

// withOwnNames returns a copy whose functions and frames can be changed.
func (p *Profile) withOwnNames() *Profile {
	own := *p
	own.Functions = slices.Clone(p.Functions)
	own.Frames = slices.Clone(p.Frames)
	return &own
}
