package frames

import (
	"cmp"
	"slices"

	"github.com/stackloom/stackloom/internal/modules"
	"github.com/stackloom/stackloom/internal/savednames"
	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/symbol"
	"github.com/stackloom/stackloom/unwind"
)

// This file is about the names that stackloom's recorder saves inside a recording: making them, and
// choosing between them and what the files on this machine say.

// Save returns all answers in the form that a recording carries. linkages is by frame, and may be nil.
func (t *Table) Save(linkages []unwind.Linkage) ([]*savednames.Module, error) {
	var sampled []*modules.Module
	sites := map[*modules.Module][]savednames.Site{}
	for id, f := range t.frames {
		if f.module == nil {
			continue
		}
		site := savednames.Site{Offset: f.offset, Answers: f.known}
		if f.known == nil {
			site.Answers = []savednames.Answer{{Result: f.fromFiles()}}
		}
		if linkages != nil {
			site.Linkage = linkages[id]
		}
		if sites[f.module] == nil {
			sampled = append(sampled, f.module)
		}
		sites[f.module] = append(sites[f.module], site)
	}
	saved := make([]*savednames.Module, len(sampled))
	return saved, workers.Each(len(sampled), func(i int) error {
		saved[i] = saveModule(sampled[i], sites[sampled[i]])
		return nil
	})
}

func saveModule(m *modules.Module, sites []savednames.Site) *savednames.Module {
	slices.SortFunc(sites, func(a, b savednames.Site) int { return cmp.Compare(a.Offset, b.Offset) })
	saved := &savednames.Module{Key: m.Key, Info: m.Info(modules.FromRecording), Sites: sites}
	if image, _ := m.Image(); image != nil && len(saved.Info.ID) == 0 {
		saved.CodeSum = saved.SumCode(image)
	}
	return saved
}

// fromFiles returns what the files have said of the frame so far.
func (f *frame) fromFiles() symbol.Result {
	if f.query == nil {
		return symbol.Result{Status: profile.NameNotLoaded, Address: uint64(f.offset)}
	}
	return f.query.Result()
}

// source says whose answer is the better one so far.
func (f *frame) source() modules.NameSource {
	if f.query != nil && (f.known == nil || detailOf(f.query.Result()) > detailOf(f.known[0].Result)) {
		return modules.FromFiles
	}
	return modules.FromRecording
}

// result returns the best that is known of the frame so far.
func (f *frame) result() symbol.Result {
	if f.known == nil || f.source() == modules.FromFiles {
		return f.fromFiles()
	}
	return f.known[len(f.known)-1].Result
}

// detailOf ranks answers: no name, the bounds of a function, a name, a line, and then each inlined function.
func detailOf(result symbol.Result) int {
	const bounded, named, hasLine = 1, 2, 3
	switch {
	case result.Status == profile.NameFound && result.Frames[0].Line != 0:
		return hasLine + len(result.Frames)
	case result.Status == profile.NameFound:
		return named
	case result.Start != 0:
		return bounded
	}
	return 0
}
