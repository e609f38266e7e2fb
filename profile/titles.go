package profile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Titles returns, by function, the name of its row. The copies of one function, inlined or not, have one title.
// Different functions of one name get what tells them apart: "step (left.c)" and "step (right.c)".
func (p *Profile) Titles() []string {
	titles := make([]string, len(p.Functions))
	candidates := listCandidates([]*Profile{p}, [][]string{titles})
	keepPositionsThatDiffer(candidates)
	entitle(candidates)
	p.tellInstancesApart(titles)
	return titles
}

// An identity is what the copies of a function have in common, and no other function has.
type identity struct {
	name, file string
	position   position
}

// A position tells apart what name and file do not. It changes from build to build.
type position struct {
	line  uint32
	start uint64
}

// A candidate is a function whose title may depend on others.
type candidate struct {
	*Function
	identity identity
	side     int // which of the profiles it is of
	title    *string
}

// listCandidates sets each title to the function's name, and returns the functions for which that may not do.
func listCandidates(profiles []*Profile, titles [][]string) (candidates []candidate) {
	doubtful := map[string]bool{}
	for _, p := range profiles {
		for i := range p.Functions {
			if f := &p.Functions[i]; f.Origin.Name != "" || f.Origin.File != "" || f.Start != 0 {
				doubtful[f.Name] = true
				doubtful[f.Origin.Name] = true
			}
		}
	}
	for side, p := range profiles {
		for i := range p.Functions {
			f := &p.Functions[i]
			titles[side][i] = f.Name
			if doubtful[f.Name] {
				id := identity{f.commonName(), f.Origin.File, position{f.Origin.Line, f.Start}}
				candidates = append(candidates, candidate{f, id, side, &titles[side][i]})
			}
		}
	}
	return candidates
}

// commonName returns the name that all copies of a function have.
func (f *Function) commonName() string {
	if rustHash(f.SystemName) != "" { // its origin only names the instance
		return f.Name
	}
	return cmp.Or(f.Origin.Name, f.Name)
}

// keepPositionsThatDiffer drops the positions that tell no two functions of one module apart.
// A function then has one row even in a profile of several builds.
func keepPositionsThatDiffer(candidates []candidate) {
	type inModule struct {
		name, file string
		module     ModuleID
	}
	first := make(map[inModule]position, len(candidates))
	needed := map[identity]bool{}
	for _, c := range candidates {
		key := inModule{c.identity.name, c.identity.file, c.Module}
		if known, seen := first[key]; !seen {
			first[key] = c.identity.position
		} else if known != c.identity.position {
			needed[identity{name: key.name, file: key.file}] = true
		}
	}
	for i := range candidates {
		if id := &candidates[i].identity; !needed[identity{name: id.name, file: id.file}] {
			id.position = position{}
		}
	}
}

// groupBy returns the items that have equal keys, in the order in which they first appear.
func groupBy[T any, K comparable](items []T, key func(T) K) (groups [][]T) {
	numbers := make(map[K]int, len(items))
	for _, item := range items {
		number, known := numbers[key(item)]
		if !known {
			number = len(groups)
			numbers[key(item)] = number
			groups = append(groups, nil)
		}
		groups[number] = append(groups[number], item)
	}
	return groups
}

// A row is the copies of one function.
type row struct {
	identity identity
	copies   []candidate
	title    string
}

func entitle(candidates []candidate) {
	var rows []*row
	for _, copies := range groupBy(candidates, func(c candidate) identity { return c.identity }) {
		rows = append(rows, &row{copies[0].identity, copies, bestName(copies)})
	}
	for _, alike := range groupBy(rows, func(r *row) string { return r.title }) {
		if len(alike) > 1 {
			tellApart(alike)
		}
	}
	for _, r := range rows {
		for _, c := range r.copies {
			*c.title = r.title
		}
	}
}

// bestName prefers the name of a symbol to one made from debug information,
// but not that of a specialised copy, such as "f.isra.0", if there are others.
func bestName(copies []candidate) string {
	if !slices.ContainsFunc(copies, func(c candidate) bool { return c.Name != copies[0].Name }) {
		return copies[0].Name
	}
	best := ""
	for _, c := range copies {
		if c.Origin.Name != "" && !strings.Contains(c.SystemName, ".") {
			best = max(best, c.Name)
		}
	}
	return cmp.Or(best, copies[0].identity.name)
}

// tellApart adds to the titles of rows that have the same one.
func tellApart(rows []*row) {
	var files []string
	for _, r := range rows {
		files = append(files, r.identity.file)
	}
	depth := depthThatTellsApart(files)
	for _, sameFile := range groupBy(rows, func(r *row) string { return r.identity.file }) {
		for _, samePosition := range groupBy(sameFile, func(r *row) position { return r.identity.position }) {
			differ := areDifferent(samePosition)
			for _, r := range samePosition {
				if differ {
					r.title = r.identity.name
				}
				if where := r.identity.where(depth); where != "" {
					r.title += " (" + where + ")"
				}
			}
		}
	}
}

// areDifferent reports whether rows of one title, file and position are several functions. They are not
// if they only differ in whether there was debug information, as can happen between builds or modules.
func areDifferent(rows []*row) bool {
	sides := groupBy(rows, func(r *row) int { return r.copies[0].side })
	return rows[0].identity.file != "" && len(sides) < len(rows)
}

func (id identity) where(depth int) string {
	where := pathTail(id.file, depth)
	if id.position.line != 0 {
		where += fmt.Sprintf(":%d", id.position.line)
	}
	if id.position.start != 0 {
		where += fmt.Sprintf(" at %#x", id.position.start)
	}
	return strings.TrimPrefix(where, " ")
}

// depthThatTellsApart returns how many of their last elements different paths need in order to look different.
func depthThatTellsApart(paths []string) int {
	const wholePath = 1 << 16
	const deepest = 32
	paths = slices.Compact(slices.Sorted(slices.Values(paths)))
	for depth := 1; depth <= deepest; depth++ {
		if len(groupBy(paths, func(path string) string { return pathTail(path, depth) })) == len(paths) {
			return depth
		}
	}
	return wholePath
}

// pathTail returns the last depth elements of a path of any system.
func pathTail(path string, depth int) string {
	start := len(path)
	for ; depth > 0 && start >= 0; depth-- {
		start = strings.LastIndexAny(path[:start], `/\`)
	}
	return path[start+1:]
}
