package pipeline

import (
	"cmp"
	"slices"
	"sync"

	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/unwind"
)

// finish waits for the names and completes the profile's tables.
func (p *pipeline) finish() error {
	p.collector.ask()
	joining := workers.Go(func() error { p.collector.joinCut(); return nil })
	linkages, err := p.name(joining.Done())
	if err := cmp.Or(joining.Wait(), err); err != nil {
		return err
	}
	return p.complete(linkages)
}

// complete does all that needs the names.
func (p *pipeline) complete(linkages []unwind.Linkage) error {
	judgeChains(p.profile, linkages)
	if !p.ShowART {
		hideInterpreter(p.profile)
	}
	p.sortEvents()
	addSleeps(p.profile, p.sleeps)
	if times := (profile.Filter{From: p.Filter.From, To: p.Filter.To}); !times.AdmitsAll() {
		p.profile = p.profile.Select(times) // the sequencer has kept what may reach into them
	}
	if err := p.mergeReady(); err != nil {
		return err
	}
	if len(p.Frames) > 0 {
		selectFrames(p.profile, p.Frames)
	}
	return nil
}

// name fills in the frames. The samples and their stacks are off limits until joined is closed.
func (p *pipeline) name(joined <-chan struct{}) ([]unwind.Linkage, error) {
	if err := p.answerGenerated(); err != nil {
		return nil, err
	}
	p.splitReused(joined)
	if p.resolver.Downloads() {
		<-joined
		p.weighModules()
	}
	// Linkages need the files. Releasing those takes a while, and more so if an index is made first.
	linkages := sync.OnceValues(p.linkages)
	releasing := workers.Go(func() error {
		_, err := linkages()
		p.resolver.Finish()
		return err
	})
	defer func() { _ = releasing.Wait() }() // nothing may close the files under it
	preview := func() error { return p.preview(joined, linkages) }
	if err := p.await(workers.Go(p.collector.awaitNames), preview); err != nil {
		return nil, err
	}
	if err := p.nameFrames(); err != nil {
		return nil, err
	}
	if err := p.await(releasing, preview); err != nil {
		return nil, err
	}
	return linkages()
}

// weighModules lets the downloads begin, in the order of how many samples end in each module.
func (p *pipeline) weighModules() {
	weights := map[*module]uint64{}
	for _, s := range p.profile.Samples {
		var last *module
		for id := range p.profile.Stacks.Frames(s.Stack) { // time in the kernel counts for the code that entered it
			if last = p.collector.frames[id].module; last != nil && last.kind != profile.Kernel {
				break
			}
		}
		weights[last] += s.Weight
	}
	for m, weight := range weights {
		if m != nil && m.wantsFiles {
			m.symbols().Weigh(weight)
		}
	}
	p.resolver.HoldDownloads(false)
}

// sortEvents puts the events in the order in which they were asked for, so that the first is the main one.
func (p *pipeline) sortEvents() {
	if slices.IsSorted(p.eventRanks) {
		return
	}
	order := make([]int, len(p.eventRanks))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return p.eventRanks[a] - p.eventRanks[b] })
	events, newID := slices.Clone(p.profile.Events), make([]profile.EventID, len(order))
	for id, old := range order {
		p.profile.Events[id], newID[old] = events[old], profile.EventID(id)
	}
	for i := range p.profile.Samples {
		p.profile.Samples[i].Event = newID[p.profile.Samples[i].Event]
	}
}
