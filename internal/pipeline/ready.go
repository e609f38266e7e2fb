package pipeline

import (
	"fmt"

	"github.com/stackloom/stackloom/profile"
)

// A readyReader is an input that is a profile already, and has no records.
type readyReader interface{ Profile() *profile.Profile }

// addReady keeps the part of such an input that the filter admits.
func (p *pipeline) addReady(from *profile.Profile) {
	for _, event := range from.Events {
		if !p.Filter.Admits(event) {
			p.skipped = append(p.skipped, event.Name)
		}
	}
	if !p.Filter.AdmitsAll() {
		from = from.Select(p.Filter)
	}
	p.ready = append(p.ready, from)
}

// mergeReady adds those inputs to the profile of the recordings.
func (p *pipeline) mergeReady() error {
	if len(p.ready) == 0 {
		return nil
	}
	merged, err := profile.Merge(append([]*profile.Profile{p.profile}, p.ready...)...)
	if err != nil {
		return fmt.Errorf("merging the inputs: %w", err)
	}
	if p.NoInline {
		dropInlined(merged)
	}
	if p.NoJoin {
		dropInferred(merged)
	}
	p.profile = merged
	return nil
}

// dropInlined also drops the functions that are then in no frame, as a function's title depends on all others.
func dropInlined(p *profile.Profile) {
	var kept []profile.Function
	newIDs := map[profile.FunctionID]profile.FunctionID{}
	for i := range p.Frames {
		frame := &p.Frames[i]
		if len(frame.Lines) == 0 {
			continue
		}
		frame.Lines = frame.Lines[len(frame.Lines)-1:]
		line := &frame.Lines[0]
		if _, known := newIDs[line.Function]; !known {
			newIDs[line.Function] = profile.FunctionID(len(kept))
			kept = append(kept, p.Functions[line.Function])
		}
		line.Function = newIDs[line.Function]
	}
	p.Functions = kept
}

// dropInferred cuts joined stacks back to what their samples showed.
func dropInferred(p *profile.Profile) {
	anyFrame := func(profile.FrameID) bool { return true }
	rewriteStacks(p, anyFrame, func(s *profile.Sample, frames []profile.FrameID) []profile.FrameID {
		if s.Stop == profile.Joined || s.Stop == profile.JoinedInPart || s.Inferred > 0 {
			s.Stop = profile.StackTruncated
		}
		seen := frames[:len(frames)-int(s.Inferred)]
		s.Inferred = 0
		return seen
	})
}
