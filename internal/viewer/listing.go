package viewer

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/stackloom/stackloom/internal/reopen"
	"github.com/stackloom/stackloom/internal/source"
	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/profile"
)

// listings returns one for each source file that a function has lines in.
func (v *shownProfile) listings(function profile.Place, lineCosts []*profile.Cost) []object {
	// Files are read anew for each request, as the user may be editing them.
	binaries := reopen.New(context.Background(), v.Profile, v.Binaries)
	defer binaries.Close()
	return listingsFrom(textFrom(source.NewFinder(v.Profile, binaries, v.Sources)), function, lineCosts)
}

// A textSource gives the file that a place is in, and what the reader should know about its text.
type textSource func(profile.Place) (file *source.File, caveat string)

func textFrom(sources *source.Finder) textSource {
	return func(place profile.Place) (*source.File, string) {
		file := sources.OfPlace(place)
		return file, file.Caveat()
	}
}

// noText reads no file, so that a listing has only the numbers and costs of lines.
func noText(profile.Place) (*source.File, string) {
	return &source.File{}, "The text of the lines is left out. Exporting --with-source adds it."
}

func listingsFrom(textOf textSource, function profile.Place, lineCosts []*profile.Cost) []object {
	byFile := map[string][]*profile.Cost{}
	for _, c := range lineCosts {
		if profile.ByFunction(c.Place) == function && c.Line != 0 {
			byFile[c.File] = append(byFile[c.File], c)
		}
	}
	listings := []object{}
	for _, path := range slices.Sorted(maps.Keys(byFile)) {
		file, caveat := textOf(byFile[path][0].Place)
		listings = append(listings, object{
			"path":   text.Printable(path),
			"caveat": text.Printable(caveat),
			"lines":  describeLines(byFile[path], file),
		})
	}
	return listings
}

// describeLines gives the lines that have a cost. If the source is at hand, it adds their neighbours,
// and all between two of them that are not far apart.
func describeLines(costs []*profile.Cost, file *source.File) []object {
	const neighbours, widestGap = 6, 80
	byLine := map[int]*profile.Cost{}
	for _, c := range costs {
		byLine[int(c.Line)] = c
	}
	sampled := slices.Sorted(maps.Keys(byLine))
	for i, line := range sampled {
		last := line + neighbours
		if i+1 < len(sampled) && sampled[i+1]-line <= widestGap {
			last = sampled[i+1]
		}
		for n := max(line-neighbours, 1); n <= min(last, len(file.Lines)); n++ {
			byLine[n] = cmp.Or(byLine[n], &profile.Cost{})
		}
	}
	lines := []object{}
	for _, n := range slices.Sorted(maps.Keys(byLine)) {
		cost := byLine[n]
		code := file.Line(uint32(n))
		lines = append(lines, object{"line": n, "self": cost.Self, "total": cost.Total, "text": code})
	}
	return lines
}
