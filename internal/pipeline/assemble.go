package pipeline

import (
	"fmt"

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
	if len(a.Frames) > 0 {
		p = p.SelectFunctions(a.Frames)
	}
	return p, nil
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
