package viewer

import (
	"slices"
	"sync"

	"github.com/stackloom/stackloom/internal/annotate"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/quality"
)

// A shownProfile is a profile with the tables that answer the page quickly.
// Those that are functions are worked out when they are first needed.
type shownProfile struct {
	*profile.Profile
	Options
	title        string
	start, end   int64 // the first and the last time of any sample
	blocks       []period
	defaultEvent profile.EventID
	hasSleeps    bool
	byEvent      []eventTables

	tree         *profile.CallTree // by function
	lineTree     func() lineTree
	timelineTree func() timelineTree
	spans        func() *spanIndex
	inferred     []bool                  // by node: in most of its samples
	kinds        map[string]profile.Kind // by the name of a module
	other        *shownProfile           // with which this is compared, or nil
	comparer     *comparer
	isBefore     bool // in a comparison

	catalogue      func() *catalogue
	ownCode        func() *profile.OwnCode
	annotatable    func() *annotate.Catalogue
	stackExamples  func() []uint32
	lineSelections *recent[[]uint64]
	transformTables

	// A transform replaces these, and also tree, timelineTree, inferred, other and the events' weights: see under.
	trail       []trailStep
	transformed *profile.TransformedTree // nil without transforms
	selections  *recent[*selection]
	toFunctions regrouping
	toLines     func() regrouping
}

// eventTables are about all the samples of one event.
type eventTables struct {
	quality     func() quality.Report
	tracks      func() []track
	processes   func() []*process
	weights     func() *profile.Weights // in the tree by function
	lineWeights func() []uint64         // by node of the line tree
}

func newShownProfile(p *profile.Profile, title string, options Options) *shownProfile {
	v := &shownProfile{Profile: p, Options: options, title: title, kinds: map[string]profile.Kind{}}
	v.addEvents()
	for event := range v.Events {
		v.byEvent = append(v.byEvent, v.newEventTables(profile.EventID(event)))
	}
	v.spans = sync.OnceValue(func() *spanIndex { return newSpanIndex(p) })
	v.lineTree = sync.OnceValue(v.newLineTree)
	v.ownCode = sync.OnceValue(func() *profile.OwnCode { return v.OwnCode(v.Given.OwnCode...) })
	v.catalogue = sync.OnceValue(v.newCatalogue)
	v.annotatable = sync.OnceValue(v.newAnnotatable)
	v.stackExamples = sync.OnceValue(v.listStackExamples)
	v.transformTables = newTransformTables(v.Profile)
	v.lineSelections = newRecent[[]uint64](1)
	v.selections = newRecent[*selection](1)
	v.toFunctions = v.sumByFunction
	v.toLines = func() regrouping { return v.lineTree().Weigh }
	v.timelineTree = sync.OnceValue(v.newTimelineTree)

	// The first picture needs all that follows. The tree is built while the rest is worked out.
	var rest sync.WaitGroup
	rest.Go(func() {
		v.byEvent[v.defaultEvent].tracks()
		v.byEvent[v.defaultEvent].quality()
		v.indexTimes()
		v.includeSpanTimes()
	})
	v.tree = v.CallTree(profile.ByFunction)
	v.inferred = v.tree.MostlyInferred()
	for _, m := range v.Modules {
		v.kinds[m.Name] = m.Kind
	}
	v.catalogue()
	rest.Wait()
	return v
}

// warmUp works out what the first picture does without, and the first selection or transform should not wait for.
func (v *shownProfile) warmUp() {
	v.byEvent[v.defaultEvent].lineWeights()
	if !v.Provisional {
		v.digest()
		v.plainNames()
		// These take longest, and are the same whichever function they are chosen on.
		for _, step := range []action{ownOnly, collapseRecursion} {
			v.under(string(step))
		}
	}
}

// addEvents adds the wall clock if sleeps are known, and gives an empty profile an event for the page to ask about.
func (v *shownProfile) addEvents() {
	if withWallClock, wallClock, err := v.WithWallClock(); err == nil {
		v.Profile = withWallClock
		v.hasSleeps = true
		if v.Baseline == nil {
			v.defaultEvent = wallClock
		}
	}
	if len(v.Samples) == 0 {
		withEvent := *v.Profile
		withEvent.Events = slices.Concat(v.Events, []profile.Event{{Name: "samples"}})
		v.Profile = &withEvent
	}
}

func (v *shownProfile) measure(event profile.EventID) profile.Measure {
	return profile.Measure{Event: event, Count: v.Count}
}

func (v *shownProfile) newEventTables(event profile.EventID) eventTables {
	tracks := sync.OnceValue(func() []track { return v.listTracks(event) })
	return eventTables{
		quality:     sync.OnceValue(func() quality.Report { return quality.By(v.Profile, v.measure(event)) }),
		tracks:      tracks,
		processes:   sync.OnceValue(func() []*process { return listProcesses(tracks()) }),
		weights:     sync.OnceValue(func() *profile.Weights { return v.Weigh(v.tree, v.measure(event)) }),
		lineWeights: sync.OnceValue(func() []uint64 { return v.weighPeriods(event, nil, period{v.start, v.end + 1}) }),
	}
}

func (v *shownProfile) indexTimes() {
	v.blocks = listBlocks(v.Samples)
	if len(v.blocks) == 0 {
		return
	}
	all := v.blocks[0]
	for _, block := range v.blocks {
		all = all.including(block)
	}
	v.start = all.from
	v.end = all.to - 1
}
