package viewer

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"slices"
	"strconv"

	"github.com/stackloom/stackloom/internal/reopen"
	"github.com/stackloom/stackloom/internal/source"
	"github.com/stackloom/stackloom/profile"
)

// A snapshot is what page/offline.js needs to answer for one profile without the server. All that takes judgement is
// finished here: the script only adds up the chosen threads, turns the tree over and cuts out what is visible.
type snapshot struct {
	Tree         storedTree    `json:"tree"`
	Places       []storedPlace `json:"places"`
	Events       []storedEvent `json:"events"`
	DefaultEvent int           `json:"defaultEvent"`
}

// A storedTree is the tree by function, as one list for each property of its nodes, which compresses best.
type storedTree struct {
	// Steps has how far each node's number is from its parent's. Most are 1, where a stack goes on.
	Steps  []int   `json:"steps"`
	Places []int   `json:"places"`
	Styles []int64 `json:"styles"`
}

type storedPlace struct {
	Place placeInfo    `json:"place"`
	Kind  profile.Kind `json:"kind"`
	Rank  int          `json:"rank"` // in the order of names, which settles ties
}

// A storedEvent has whole answers where they do not depend on the chosen threads.
type storedEvent struct {
	Overview any            `json:"overview"`
	Trail    any            `json:"trail"`
	Tracks   []storedTrack  `json:"tracks"`
	Activity storedActivity `json:"activity"`
	Changes  *storedChanges `json:"changes"`  // in a comparison
	Listings [][]object     `json:"listings"` // by place, for all threads
}

// A storedTrack has the self weights of a thread, for the nodes that have any.
type storedTrack struct {
	Gaps    []profile.NodeID `json:"gaps"` // from each node's number to the next's, starting at the root
	Weights []uint64         `json:"weights"`
}

func (v *shownProfile) snapshot(options FileOptions) snapshot {
	textOf := noText
	if options.WithSource {
		binaries := reopen.New(context.Background(), v.Profile, v.Binaries)
		defer binaries.Close()
		textOf = textFrom(source.NewFinder(v.Profile, binaries, v.Sources))
	}
	s := snapshot{Tree: v.storeTree(), Places: v.storePlaces(), DefaultEvent: int(v.defaultEvent)}
	for event := range v.Events {
		q := v.parse(url.Values{"event": {strconv.Itoa(event)}})
		stored := storedEvent{
			Overview: v.overview(q),
			Trail:    v.describeTrail(q),
			Tracks:   []storedTrack{},
			Activity: v.storeActivity(q.event),
			Changes:  v.storeChanges(q.event),
			Listings: v.storeListings(q, textOf),
		}
		for _, t := range v.byEvent[event].tracks() {
			stored.Tracks = append(stored.Tracks, v.storeTrack(q.event, t.Samples))
		}
		s.Events = append(s.Events, stored)
	}
	return s
}

func (v *shownProfile) storeTree() storedTree {
	nodes := v.tree.Len()
	stored := storedTree{Steps: make([]int, nodes), Places: make([]int, nodes), Styles: make([]int64, nodes)}
	styler := v.newPicture(nil)
	for node := profile.NodeID(1); int(node) < nodes; node++ {
		parent, place := v.tree.Node(node)
		stored.Steps[node] = int(node - parent)
		stored.Places[node] = place
		stored.Styles[node] = styler.style(node)
	}
	return stored
}

func (v *shownProfile) storeTrack(event profile.EventID, samples []uint32) storedTrack {
	measure := v.measure(event)
	self := map[profile.NodeID]uint64{}
	for _, i := range samples {
		self[v.tree.NodeOf(int(i))] += measure.Of(&v.Samples[i])
	}
	stored := storedTrack{Gaps: []profile.NodeID{}, Weights: []uint64{}}
	var previous profile.NodeID
	for _, node := range slices.Sorted(maps.Keys(self)) {
		stored.Gaps = append(stored.Gaps, node-previous)
		stored.Weights = append(stored.Weights, self[node])
		previous = node
	}
	return stored
}

// storePlaces leaves blank the places that no stack has, as a filter or a transform may have been meant to hide them.
func (v *shownProfile) storePlaces() []storedPlace {
	places := v.tree.Places
	stored := make([]storedPlace, len(places))
	isInTree := make([]bool, len(places))
	for node := profile.NodeID(1); int(node) < v.tree.Len(); node++ {
		_, place := v.tree.Node(node)
		isInTree[place] = true
	}
	var byName []int
	for i, place := range places {
		if isInTree[i] {
			stored[i] = storedPlace{Place: v.describePlace(place), Kind: v.kinds[place.Module]}
			byName = append(byName, i)
		}
	}
	slices.SortFunc(byName, func(a, b int) int {
		return cmp.Or(cmp.Compare(places[a].Name, places[b].Name), cmp.Compare(places[a].Module, places[b].Module))
	})
	for rank, i := range byName {
		stored[i].Rank = rank
	}
	return stored
}

func (v *shownProfile) storeListings(q *query, textOf textSource) [][]object {
	byFunction := map[profile.Place][]*profile.Cost{}
	for _, c := range v.selection(q).lineCosts() {
		function := profile.ByFunction(c.Place)
		byFunction[function] = append(byFunction[function], c)
	}
	var listings [][]object
	for _, function := range v.tree.Places {
		listings = append(listings, listingsFrom(textOf, function, byFunction[function]))
	}
	return listings
}
