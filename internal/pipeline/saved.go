package pipeline

import (
	"cmp"
	"context"
	"slices"

	"github.com/stackloom/stackloom/internal/savednames"
	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/recording"
	"github.com/stackloom/stackloom/symbol"
)

// This file is about the names that stackloom's recorder saves inside a recording: making them, and
// choosing between them and what the files on this machine say.

// SaveNames names every sampled address of a recording that has just been made.
// image returns the bytes of a file that the recorder has kept open since it was mapped, or nil.
func SaveNames(ctx context.Context, input Input, image func(*recording.Mapping) []byte) ([]*savednames.Module, error) {
	p := newPipeline(ctx, Config{})
	defer p.close()
	p.modules.keptImage = image
	if err := p.read(ctx, input, func(float64) {}); err != nil {
		return nil, err
	}
	p.collector.ask()
	if err := p.answerGenerated(); err != nil {
		return nil, err
	}
	linkages, err := p.linkages()
	if err := cmp.Or(err, p.collector.awaitNames(), ctx.Err()); err != nil {
		return nil, err
	}

	var sampled []*module
	sites := map[*module][]savednames.Site{}
	for id, f := range p.collector.frames {
		if f.module == nil {
			continue
		}
		site := savednames.Site{Offset: f.offset, Answers: f.known}
		if f.known == nil {
			site.Answers = []savednames.Answer{{Result: f.result()}}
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
		saved[i] = sampled[i].save(sites[sampled[i]])
		return nil
	})
}

func (m *module) save(sites []savednames.Site) *savednames.Module {
	slices.SortFunc(sites, func(a, b savednames.Site) int { return cmp.Compare(a.Offset, b.Offset) })
	saved := &savednames.Module{Key: m.key, Info: m.info(), Sites: sites}
	if image, _ := m.Image(); image != nil && len(saved.Info.ID) == 0 {
		saved.CodeSum = saved.SumCode(image)
	}
	return saved
}

// readSavedNames returns the names that a recording carries. It opens without them if they cannot be read.
func readSavedNames(info *recording.Info) map[savednames.Key]*savednames.Module {
	if info.Names == nil {
		return nil
	}
	modules, err := savednames.Decode(info.Names)
	if err != nil {
		info.Warnings = append(info.Warnings, "the names in the recording are not used, as "+err.Error())
	}
	return modules
}

// needsNoFiles reports whether the saved names are all that any file could say.
func needsNoFiles(saved *savednames.Module) bool {
	return saved.NamesAll() && saved.Info.Lines > 0 && saved.Info.Reason == ""
}

// hasSavedCode reports whether the binary that was found has the instructions that ran.
// Without a build id, nothing else tells a copy with more debug information from another build.
func (m *module) hasSavedCode() bool {
	if m.saved == nil || m.saved.CodeSum == 0 {
		return true
	}
	image, _ := m.symbols().Image()
	var sum uint32
	err := workers.Guard(func() error {
		sum = m.saved.SumCode(image)
		return nil
	})
	return err == nil && sum == m.saved.CodeSum
}

// preferBetterAnswers drops each saved answer that the files have improved on.
func (t *frameTable) preferBetterAnswers() {
	for i := range t.frames {
		f := &t.frames[i]
		if f.query == nil || f.module.saved == nil {
			continue
		}
		if f.known == nil || detailOf(f.query.Result()) > detailOf(f.known[0].Result) {
			f.known = nil
			f.module.improved = true
		}
	}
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

// A savedTable stands in for the kernel's list of symbols, which is slow to read and changes with each boot.
type savedTable struct{ *savednames.Module }

// Lookup implements symbol.Table.
func (t savedTable) Lookup(address uint64) (symbol.Entry, bool) {
	site := t.Find(address)
	if site == nil {
		return symbol.Entry{}, false
	}
	saved := site.Answers[0]
	outermost := saved.Frames[len(saved.Frames)-1]
	return symbol.Entry{Name: outermost.Function.Name, Start: address - (saved.Address - saved.Start)}, true
}
