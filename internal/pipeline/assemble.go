package pipeline

import (
	"fmt"
	"slices"

	"github.com/stackloom/stackloom/internal/frames"
	"github.com/stackloom/stackloom/internal/runtimes/known"
	"github.com/stackloom/stackloom/internal/stacks"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/unwind"
)

// parts are what a profile is assembled from.
type parts struct {
	draft    *profile.Profile
	names    frames.Names
	linkages []unwind.Linkage
}

// assemble does all that needs the names. It uses the parts up, and changes nothing else.
func (a *analysis) assemble(from parts) (*profile.Profile, error) {
	p := from.draft
	p.Modules = from.names.Modules
	p.Functions = from.names.Functions
	p.Frames = from.names.Frames
	stacks.JudgeChains(p, from.linkages)
	for _, runtime := range known.Runtimes {
		showsMachinery := a.ShowART && runtime.Kind == profile.ART
		if runtime.HideMachinery != nil && !showsMachinery {
			p = runtime.HideMachinery(p)
		}
	}
	a.ledger.Complete(p)
	if times := (profile.Filter{From: a.Filter.From, To: a.Filter.To}); !times.AdmitsAll() {
		p = p.Select(times)
	}
	p, err := a.mergeFinished(p)
	if err != nil {
		return nil, err
	}
	p = a.addLogs(p)
	if len(a.Frames) > 0 {
		p = p.SelectFunctions(a.Frames)
	}
	return p, nil
}

// addLogs adds the spans and marks that came in files of their own. They are filtered only now that their threads
// have names.
func (a *analysis) addLogs(p *profile.Profile) *profile.Profile {
	recorded := p.Warnings
	for _, log := range a.logs {
		a.ledger.NameThreads(log.Threads)
		p = p.WithSpans(log)
	}
	if len(a.logs) == 0 || a.Filter.AdmitsAll() {
		return p
	}
	p = p.Select(a.Filter)
	// That a log does not fit what a filter has left of the samples says nothing about the log.
	p.Warnings = slices.Clip(recorded)
	for _, log := range a.logs {
		p.Warnings = append(p.Warnings, log.Warnings...)
	}
	return p
}

// mergeFinished adds the inputs that were profiles already to the profile of the recordings.
func (a *analysis) mergeFinished(p *profile.Profile) (*profile.Profile, error) {
	if len(a.finished) == 0 {
		return p, nil
	}
	merged, err := profile.Merge(append([]*profile.Profile{p}, a.finished...)...)
	if err != nil {
		return nil, fmt.Errorf("merging the inputs: %w", err)
	}
	if a.NoInline {
		merged = merged.WithoutInlined()
	}
	if a.NoJoin {
		merged = merged.WithoutInferred()
	}
	return merged, nil
}
