package shortname

import (
	"maps"
	"slices"

	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/profile"
)

// PlainNames returns, by title, the short names of a profile's functions with nothing put back, so that overloads
// and instances share one. Titles that have nothing to leave out may be missing.
func PlainNames(p *profile.Profile) map[string]string {
	const titlesPerTask = 512
	about := map[string]facts{}
	for id, title := range p.Titles() {
		if wordEnd(title, 0) < len(title) {
			about[title] = about[title].with(&p.Functions[id])
		}
	}
	titles := slices.Collect(maps.Keys(about))
	names := make([]string, len(titles))
	err := workers.Ranges(len(titles), titlesPerTask, func(from, to int) error {
		for i := from; i < to; i++ {
			names[i] = parse(titles[i], about[titles[i]]).String()
		}
		return nil
	})
	if err != nil { // a task has panicked
		panic(err)
	}
	byTitle := make(map[string]string, len(titles))
	for i, title := range titles {
		byTitle[title] = names[i]
	}
	return byTitle
}

// TitleOf is the inverse of Of.
func (n *Namer) TitleOf(short string) (title string, found bool) {
	for title, naming := range n.family(stem(short)) {
		if naming.short == short {
			return title, true
		}
	}
	return "", false
}
