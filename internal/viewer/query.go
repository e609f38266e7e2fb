package viewer

import (
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/stackloom/stackloom/internal/flame"
	"github.com/stackloom/stackloom/profile"
)

// A query is what the page asks about.
type query struct {
	event          profile.EventID
	period         period // on the recording's clock
	tracks         []int
	processes      []int
	families       []int // processes, each with all that descend from it
	node           int   // of the timeline's tree
	path           []int // the places that lead to the box that is zoomed to
	width          int   // in columns
	item           int   // the track that is meant
	function       int   // the place that is meant, or noPlace
	top, bottom    int   // the rows of a picture or table that are wanted
	search         string
	direction      flame.Direction
	sort           string          // the column of a table
	comparesTotals bool            // and not self costs
	openings       map[opening]int // the open branches of the call tree
	catalogue      *catalogue
	spans          spanQuery
}

// ask answers one of the questions, under the transforms that the values name.
func (v *shownProfile) ask(question string, values url.Values) any {
	if question != "activity" { // which is of the recording, and should not wait
		v = v.under(values.Get("transforms"))
	}
	return questions[question](v, v.parse(values))
}

// parse never fails: it brings what is out of range into it, and takes the default for what it cannot read.
func (v *shownProfile) parse(values url.Values) *query {
	const farthest, usualWidth, widest = 1e18, 1000, 8192
	given := parameters{values}
	q := &query{
		event:     profile.EventID(given.number("event", int64(v.defaultEvent), 0, int64(len(v.Events)-1))),
		path:      v.placesOf(given.Get("path")),
		function:  v.placeOf(functionID(given.number("function", 0, 0, farthest))),
		catalogue: v.catalogue(),
		spans:     parseSpanQuery(given),
		width:     int(given.number("width", usualWidth, 1, widest)),
		node:      given.index("node", 0),
		item:      given.index("item", 0),
		top:       given.index("top", 0),
		bottom:    given.index("bottom", math.MaxInt32),
		search:    strings.ToLower(strings.TrimSpace(given.Get("search"))),
		sort:      given.Get("sort"),
	}
	q.comparesTotals = given.Get("costs") == "total"
	q.openings = v.parseOpenings(given)
	if given.Get("tab") == "bottomup" {
		q.direction = flame.BottomUp
	}
	from := v.start + given.number("from", 0, -farthest, farthest)
	to := v.start + given.number("to", farthest, -farthest, farthest)
	q.period = period{from, max(to, from+1)}

	isNoTrack := func(n int) bool { return n >= len(v.byEvent[q.event].tracks()) }
	q.tracks = slices.DeleteFunc(given.list("threads"), isNoTrack)
	isNoProcess := func(n int) bool { return n >= len(v.byEvent[q.event].processes()) }
	q.processes = slices.DeleteFunc(given.list("processes"), isNoProcess)
	q.families = slices.DeleteFunc(given.list("families"), isNoProcess)
	return q
}

// placesOf reads the ids of functions with dots between them. One that the tree lacks becomes noPlace.
func (v *shownProfile) placesOf(ids string) (places []int) {
	for digits := range strings.SplitSeq(ids, ".") {
		if id, err := strconv.ParseInt(digits, 10, 64); err == nil {
			places = append(places, v.placeOf(functionID(id)))
		}
	}
	return places
}

// matches reports whether the search finds a place.
func (q *query) matches(place profile.Place) bool {
	return q.search != "" && q.catalogue.finds(q.search, place)
}

type parameters struct{ url.Values }

// number also reads fractions and exponents, as JavaScript writes them.
func (p parameters) number(key string, otherwise, least, most int64) int64 {
	n, err := strconv.ParseFloat(p.Get(key), 64)
	if err != nil || math.IsNaN(n) {
		return otherwise
	}
	return int64(min(max(n, float64(least)), float64(most)))
}

func (p parameters) index(key string, otherwise int64) int {
	return int(p.number(key, otherwise, 0, math.MaxInt32))
}

// list reads indexes with dots between them.
func (p parameters) list(key string) (indexes []int) {
	for digits := range strings.SplitSeq(p.Get(key), ".") {
		if n, err := strconv.Atoi(digits); err == nil && n >= 0 {
			indexes = append(indexes, n)
		}
	}
	return indexes
}
