package viewer

import (
	"cmp"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stackloom/stackloom/internal/mem"
	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/profile"
)

const maxRows, maxSourceSize = 300, 16 << 20

func row(c *profile.Cost, total uint64) object {
	return object{"id": c.Index, "name": text.Printable(c.Name), "module": text.Printable(c.Module), "self": c.Self, "total": total}
}

func (v *shown) functions(q *query) any {
	s, rows := v.selection(q), []object{}
	costs := s.costs()
	if byTotal := q.item == 1; byTotal {
		costs = slices.SortedStableFunc(slices.Values(costs), func(a, b *profile.Cost) int { return cmp.Compare(b.Total, a.Total) })
	}
	for _, c := range costs {
		if len(rows) < maxRows && (q.search == "" || q.matches(c.Label)) {
			rows = append(rows, row(c, c.Total))
		}
	}
	return object{"rows": rows, "total": s.Totals[0]}
}

func (v *shown) function(q *query) any {
	s := v.selection(q)
	costs := v.tree.Costs(s.Self, func(label int) bool { return label == q.item })
	at := slices.IndexFunc(costs, func(c *profile.Cost) bool { return c.Index == q.item })
	if at < 0 {
		return nil
	}
	calls := func(list []profile.Call) []object {
		rows := []object{}
		for _, call := range list[:min(len(list), maxRows)] {
			rows = append(rows, row(call.Other, call.Weight))
		}
		return rows
	}
	cost, byFile, files := costs[at], map[string][]*profile.Cost{}, []object{}
	for _, c := range s.lineCosts() {
		if profile.ByFunction(c.Label) == cost.Label && c.Line != 0 {
			byFile[c.File] = append(byFile[c.File], c)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(byFile)) {
		files = append(files, v.listing(path, byFile[path]))
	}
	return object{"function": row(cost, cost.Total), "callers": calls(cost.Callers), "callees": calls(cost.Callees), "files": files, "total": s.Totals[0]}
}

// listing gives the lines that have a cost, with their neighbours if the file is at hand.
func (v *shown) listing(path string, costs []*profile.Cost) object {
	const context = 3
	source, byLine, lines := v.readSource(path), map[int]*profile.Cost{}, []object{}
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
	return object{"path": text.Printable(path), "found": source != nil, "lines": lines}
}

// readSource is only ever given paths from the profile, never from a request.
func (v *shown) readSource(path string) []string {
	if strings.HasPrefix(filepath.ToSlash(path), "//") { // which on Windows would reach the network
		return nil
	}
	for _, path := range []string{filepath.Join(v.Sysroot, path), path} {
		if file, _, err := mem.Open(path); err == nil {
			data, _ := io.ReadAll(io.LimitReader(file, maxSourceSize)) // what could be read is shown
			_ = file.Close()
			return slices.Collect(strings.Lines(string(data)))
		}
	}
	return nil
}
