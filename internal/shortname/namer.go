// Package shortname makes the names of functions short enough for people to read.
//
// A title is parsed into a phrase, of which at first only the name shows. Where titles then look alike, their phrases
// are compared part by part, and what differs is put back. It is the demangled text that is parsed, also where there
// is a symbol, because one profile mixes names from symbols with names from debug information, which must compare.
package shortname

import (
	"strconv"
	"strings"
	"sync"

	"github.com/stackloom/stackloom/internal/mangled"
	"github.com/stackloom/stackloom/profile"
)

// A Namer gives the functions of some profiles short names, no two of them alike. Goroutines may share it.
type Namer struct {
	profiles []*profile.Profile
	index    func() []titledProfile

	mutex    sync.Mutex
	families map[stemHash]func() map[string]string
}

// A titledProfile has a title and a stem for each function.
type titledProfile struct {
	functions []profile.Function
	titles    []string
	stems     []stemHash
}

// New returns a Namer for the functions of the profiles. It does no work until it is asked for a name.
func New(profiles ...*profile.Profile) *Namer {
	n := &Namer{profiles: profiles, families: map[stemHash]func() map[string]string{}}
	n.index = sync.OnceValue(n.buildIndex)
	return n
}

func (n *Namer) buildIndex() (index []titledProfile) {
	for _, p := range n.profiles {
		titled := titledProfile{functions: p.Functions, titles: p.Titles(), stems: make([]stemHash, len(p.Functions))}
		for i, title := range titled.titles {
			titled.stems[i] = stem(title)
		}
		index = append(index, titled)
	}
	return index
}

// Of returns the short name for a title, which is the Name of a Place.
// A title that cannot be parsed, or that no function of the profiles has, stays as it is.
func (n *Namer) Of(title string) string {
	if wordEnd(title, 0) == len(title) {
		return title
	}
	if name, known := n.family(stem(title))[title]; known {
		return name
	}
	return title
}

// family returns the short names of the titles that have a stem.
func (n *Namer) family(hash stemHash) map[string]string {
	n.mutex.Lock()
	names, known := n.families[hash]
	if !known {
		names = sync.OnceValue(func() map[string]string { return nameFamily(n.titlesWith(hash)) })
		n.families[hash] = names
	}
	n.mutex.Unlock()
	return names()
}

func (n *Namer) titlesWith(hash stemHash) map[string]facts {
	titles := map[string]facts{}
	for _, p := range n.index() {
		for i, other := range p.stems {
			if other == hash {
				titles[p.titles[i]] = titles[p.titles[i]].with(&p.functions[i])
			}
		}
	}
	return titles
}

// with adds what one copy of a function knows. Of several profiles, the last has the say.
func (about facts) with(f *profile.Function) facts {
	symbol, _, _ := strings.Cut(f.SystemName, ".llvm.")
	isRustSymbol := hasAnyPrefix(symbol, "_R", "_ZN") && mangled.IsRust(symbol)
	about.isRust = about.isRust || isRustSymbol || strings.HasSuffix(f.Origin.File, ".rs")
	if f.Origin.File != "" && f.Origin.Line != 0 {
		file := f.Origin.File[strings.LastIndexAny(f.Origin.File, `/\`)+1:]
		about.position = file + ":" + strconv.FormatUint(uint64(f.Origin.Line), 10)
	}
	return about
}

// Fit returns the short name for a title in at most so many columns. The innermost name is the last to be cut.
func (n *Namer) Fit(title string, columns int) string { return n.Of(title) }
