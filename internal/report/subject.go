package report

import (
	"sync"

	"github.com/stackloom/stackloom/internal/hotspots"
	"github.com/stackloom/stackloom/internal/shortname"
	"github.com/stackloom/stackloom/profile"
)

// A subject is a profile with what the sections of its report have in common.
// Sections are made at the same time, and each part is computed when the first one asks for it.
type subject struct {
	profile *profile.Profile
	options Options
	namer   *shortname.Namer

	functionPlaces func() *profile.FramePlaces
	rowPlaces      func() *profile.FramePlaces // by function or by line, as the options say
	own            func() *profile.OwnCode
	shared         func() map[profile.Place]bool
	tree           func() *profile.CallTree
}

func newSubject(p *profile.Profile, options Options) *subject {
	s := &subject{profile: p, options: options, namer: shortname.New(p)}
	s.functionPlaces = sync.OnceValue(func() *profile.FramePlaces { return p.FramePlaces(profile.ByFunction) })
	s.rowPlaces = s.functionPlaces
	if options.Lines {
		s.rowPlaces = sync.OnceValue(func() *profile.FramePlaces { return p.FramePlaces(profile.ByLine) })
	}
	s.own = sync.OnceValue(func() *profile.OwnCode { return p.OwnCode(options.OwnCode...) })
	s.shared = sync.OnceValue(func() map[profile.Place]bool { return sharedFunctions(p) })
	s.tree = sync.OnceValue(func() *profile.CallTree { return p.CallTree(options.reduction()) })
	return s
}

// A view is one event of a subject.
type view struct {
	*subject
	event   profile.Event
	measure profile.Measure
	weights func() *profile.StackWeights
}

func (s *subject) view(event int) *view {
	v := &view{subject: s, event: s.profile.Events[event], measure: s.options.measure(event)}
	v.weights = sync.OnceValue(func() *profile.StackWeights { return s.profile.WeighStacks(v.measure) })
	return v
}

// total returns the weight of which the event's costs are shares.
func (v *view) total() uint64 {
	if v.measure.Count {
		return uint64(v.event.Samples)
	}
	return v.event.Weight
}

func (v *view) ownLines(detailed int) hotspots.OwnLines {
	own := v.own() // first, as another section is by now computing the others
	return hotspots.FindOwnLines(v.profile, v.weights(), v.functionPlaces(), own, detailed)
}
