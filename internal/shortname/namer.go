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
	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/profile"
)

// A Namer gives the functions of some profiles short names, no two of them alike. Goroutines may share it.
type Namer struct {
	indexes func() []*stemIndex // one for each profile

	mutex    sync.Mutex
	families map[stemHash]func() family
}

// New returns a Namer for the functions of the profiles. It does no work until it is asked for a name.
func New(profiles ...*profile.Profile) *Namer {
	build := func() (indexes []*stemIndex) {
		for _, p := range profiles {
			indexes = append(indexes, newStemIndex(p))
		}
		return indexes
	}
	return &Namer{indexes: sync.OnceValue(build), families: map[stemHash]func() family{}}
}

// Of returns the short name for a title, which is the Name of a Place.
// A title that cannot be parsed, or that no function of the profiles has, stays as it is.
func (n *Namer) Of(title string) string { return n.lookUp(title).short }

func (n *Namer) lookUp(title string) naming {
	if wordEnd(title, 0) < len(title) { // a name of C has nothing to leave out
		if found, known := n.family(stem(title))[title]; known {
			return found
		}
	}
	return naming{short: title}
}

func (n *Namer) family(hash stemHash) family {
	n.mutex.Lock()
	names, known := n.families[hash]
	if !known {
		names = sync.OnceValue(func() family { return nameFamily(n.titlesWith(hash)) })
		n.families[hash] = names
	}
	n.mutex.Unlock()
	return names()
}

func (n *Namer) titlesWith(hash stemHash) map[string]facts {
	titles := map[string]facts{}
	for _, index := range n.indexes() {
		for title, function := range index.withStem(hash) {
			titles[title] = titles[title].with(function)
		}
	}
	return titles
}

// with adds what one copy of a function knows. Of several profiles, the last has the say.
func (about facts) with(f *profile.Function) facts {
	symbol, _, _ := strings.Cut(f.SystemName, ".llvm.")
	isRustSymbol := text.HasAnyPrefix(symbol, "_R", "_ZN") && mangled.IsRust(symbol)
	about.isRust = about.isRust || isRustSymbol || strings.HasSuffix(f.Origin.File, ".rs")
	if f.Origin.File != "" && f.Origin.Line != 0 {
		file := f.Origin.File[strings.LastIndexAny(f.Origin.File, `/\`)+1:]
		about.position = file + ":" + strconv.FormatUint(uint64(f.Origin.Line), 10)
	}
	return about
}
