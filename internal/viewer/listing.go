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

// listings returns one for each source file that a function has lines in.
func (v *shownProfile) listings(function profile.Place, lineCosts []*profile.Cost) []object {
	byFile := map[string][]*profile.Cost{}
	for _, c := range lineCosts {
		if profile.ByFunction(c.Place) == function && c.Line != 0 {
			byFile[c.File] = append(byFile[c.File], c)
		}
	}
	listings := []object{}
	for _, path := range slices.Sorted(maps.Keys(byFile)) {
		file, err := findSource(v.Sysroot, path)
		listings = append(listings, object{
			"path":   text.Printable(path),
			"caveat": v.caveat(function.Module, file, err),
			"lines":  describeLines(byFile[path], file.lines),
		})
	}
	return listings
}

// describeLines gives the lines that have a cost, with their neighbours if the source is at hand.
func describeLines(costs []*profile.Cost, source []string) []object {
	const neighbours = 3
	byLine := map[int]*profile.Cost{}
	for _, c := range costs {
		line := int(c.Line)
		byLine[line] = c
		for n := max(line-neighbours, 1); n <= min(line+neighbours, len(source)); n++ {
			byLine[n] = cmp.Or(byLine[n], &profile.Cost{})
		}
	}
	lines := []object{}
	for _, n := range slices.Sorted(maps.Keys(byLine)) {
		cost := byLine[n]
		lines = append(lines, object{"line": n, "self": cost.Self, "total": cost.Total, "text": lineText(source, n)})
	}
	return lines
}

func lineText(source []string, number int) string {
	if number < 1 || number > len(source) {
		return ""
	}
	line := strings.TrimRight(source[number-1], "\r\n")
	return text.Printable(strings.ReplaceAll(line, "\t", "    "))
}

// caveat takes what findSource returned, and says why a listing lacks its text or may have the wrong one.
func (v *shownProfile) caveat(module string, file sourceFile, err error) string {
	switch {
	case errors.Is(err, errNotSource):
		return "The file is not shown, as it is not evidently source code: open it in an editor."
	case err != nil:
		return "The file is not on this machine: put a copy at this path, or a link to its folder."
	case v.builtBefore(module, file.written):
		return "The file is newer than the binary, so its lines may have moved: check out the source that was built."
	}
	return ""
}

func (v *shownProfile) builtBefore(module string, moment time.Time) bool {
	return slices.ContainsFunc(v.Modules, func(m profile.Module) bool {
		if m.Name != module || len(m.Files) == 0 {
			return false
		}
		info, err := os.Stat(m.Files[0])
		return err == nil && info.ModTime().Before(moment)
	})
}
