package viewer

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/profile"
)

const maxCalls = 300

func row(c *profile.Cost, total uint64) object {
	return object{"id": c.Index, "name": text.Printable(c.Name), "module": text.Printable(c.Module), "self": c.Self, "total": total}
}

func (v *shown) functions(q *query) any {
	s, rows := v.selection(q), []object{}
	costs := s.costs()
	if q.byTotal {
		costs = slices.SortedStableFunc(slices.Values(costs), func(a, b *profile.Cost) int { return cmp.Compare(b.Total, a.Total) })
	}
	for _, c := range costs {
		if len(rows) < q.bottom && (q.search == "" || q.matches(c.Place)) {
			rows = append(rows, row(c, c.Total))
		}
	}
	return object{"rows": rows, "total": s.Totals[0]}
}

func (v *shown) function(q *query) any {
	s := v.selection(q)
	go s.lineCosts()
	costs := s.Costs(func(label int) bool { return label == q.item })
	at := slices.IndexFunc(costs, func(c *profile.Cost) bool { return c.Index == q.item })
	if at < 0 {
		return nil
	}
	calls := func(list []profile.Call) []object {
		rows := []object{}
		for _, call := range list[:min(len(list), maxCalls)] {
			rows = append(rows, row(call.Other, call.Weight))
		}
		return rows
	}
	cost, byFile, files := costs[at], map[string][]*profile.Cost{}, []object{}
	for _, c := range s.lineCosts() {
		if profile.ByFunction(c.Place) == cost.Place && c.Line != 0 {
			byFile[c.File] = append(byFile[c.File], c)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(byFile)) {
		files = append(files, v.listing(path, cost.Module, byFile[path]))
	}
	return object{"function": row(cost, cost.Total), "callers": calls(cost.Callers), "callees": calls(cost.Callees), "files": files, "total": s.Totals[0]}
}

// listing gives the lines that have a cost, with their neighbours if the file is at hand.
func (v *shown) listing(path, module string, costs []*profile.Cost) object {
	const context = 3
	file, err := findSource(v.Sysroot, path)
	source := file.lines
	byLine, lines := map[int]*profile.Cost{}, []object{}
	for _, c := range costs {
		byLine[int(c.Line)] = c
		for n := max(int(c.Line)-context, 1); n <= min(int(c.Line)+context, len(source)); n++ {
			byLine[n] = cmp.Or(byLine[n], &profile.Cost{})
		}
	}
	for _, n := range slices.Sorted(maps.Keys(byLine)) {
		line := object{"line": n, "self": byLine[n].Self, "total": byLine[n].Total, "text": ""}
		if n > 0 && n <= len(source) {
			line["text"] = text.Printable(strings.ReplaceAll(strings.TrimRight(source[n-1], "\r\n"), "\t", "    "))
		}
		lines = append(lines, line)
	}
	caveat := ""
	switch {
	case errors.Is(err, errNotSource):
		caveat = "The file is not shown, as it is not evidently source code: open it in an editor."
	case err != nil:
		caveat = "The file is not on this machine: put a copy at this path, or a link to its folder."
	case v.builtBefore(module, file.written):
		caveat = "The file is newer than the binary, so its lines may have moved: check out the source that was built."
	}
	return object{"path": text.Printable(path), "caveat": caveat, "lines": lines}
}

func (v *shown) builtBefore(module string, moment time.Time) bool {
	return slices.ContainsFunc(v.Modules, func(m profile.Module) bool {
		if m.Name != module || len(m.Files) == 0 {
			return false
		}
		info, err := os.Stat(m.Files[0])
		return err == nil && info.ModTime().Before(moment)
	})
}
