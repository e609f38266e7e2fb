package viewer

import (
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/stackloom/stackloom/internal/flame"
	"github.com/stackloom/stackloom/internal/report"
	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/profile"
)

// shown is a profile with the tables that answer the page quickly.
type shown struct {
	*profile.Profile
	Options
	title        string
	start, end   int64
	defaultEvent profile.EventID
	hasSleeps    bool
	quality      func() profile.Quality

	tree     *profile.CallTree
	lineTree func() *profile.CallTree
	children func(profile.NodeID) []profile.NodeID
	inferred []bool // by node: in most of its samples
	kinds    map[string]profile.Kind
	tracks   []func() []track      // by event
	whole    []func() *flame.Graph // by event
	other    *shown                // with which this is compared, or nil

	mu       sync.Mutex
	lastKey  string
	selected func() *selection
}

// A selection is the weights of some time and threads.
type selection struct {
	*flame.Graph
	costs, lineCosts func() []*profile.Cost
}

func noCalls(int) bool { return false }

func newShown(p *profile.Profile, title string, options Options) *shown {
	v := &shown{Profile: p, Options: options, title: title, start: math.MaxInt64, end: math.MinInt64, kinds: map[string]profile.Kind{}}
	if wall, err := p.WallClock(); err == nil {
		if v.hasSleeps = true; options.Baseline == nil {
			v.defaultEvent = wall
		}
	}
	if len(p.Samples) == 0 {
		p.Events, v.start, v.end = append(p.Events, profile.Event{Name: "samples"}), 0, 0
	}
	for event := range p.Events {
		v.tracks = append(v.tracks, sync.OnceValue(func() []track { return v.listTracks(profile.EventID(event)) }))
		v.whole = append(v.whole, sync.OnceValue(func() *flame.Graph {
			return v.graph(p.SelfWeights(v.tree, profile.Measure{Event: profile.EventID(event), Count: v.Count}))
		}))
	}
	v.quality = sync.OnceValue(p.Quality)
	v.lineTree = sync.OnceValue(func() *profile.CallTree { return p.CallTree(profile.ByLine) })
	var others sync.WaitGroup
	others.Go(func() {
		v.tracks[v.defaultEvent]()
		v.quality()
		for i := range p.Samples {
			v.start, v.end = min(v.start, p.Samples[i].Time), max(v.end, p.Samples[i].End())
		}
	})
	v.tree = p.CallTree(profile.ByFunction)
	v.children, v.inferred = v.tree.Children(), v.tree.MostlyInferred()
	for _, m := range p.Modules {
		v.kinds[m.Name] = m.Kind
	}
	others.Wait()
	return v
}

// A query is what the page asks about. Its times are on the recording's clock.
type query struct {
	event        profile.EventID
	from, to     int64
	tracks, path []int
	width, item  int
	processes    []int // each as one of its tracks
	top, bottom  int   // the rows of a picture that are wanted
	search       string
	bottomUp     bool
	byTotal      bool
}

func (v *shown) parse(values url.Values) *query {
	number := func(key string, otherwise, least, most float64) float64 {
		if n, err := strconv.ParseFloat(values.Get(key), 64); err == nil && !math.IsNaN(n) {
			return min(max(n, least), most)
		}
		return otherwise
	}
	list := func(key string) (numbers []int) {
		for digits := range strings.SplitSeq(values.Get(key), ".") {
			if n, err := strconv.Atoi(digits); err == nil && n >= 0 {
				numbers = append(numbers, n)
			}
		}
		return numbers
	}
	const far, widest = 1e18, 8192
	q := &query{
		event: profile.EventID(number("event", float64(v.defaultEvent), 0, float64(len(v.Events)-1))),
		from:  v.start + int64(number("from", 0, -far, far)), to: v.start + int64(number("to", far, -far, far)),
		top: int(number("top", 0, 0, math.MaxInt32)), bottom: int(number("bottom", math.MaxInt32, 0, math.MaxInt32)),
		tracks: list("threads"), processes: list("processes"), path: list("path"), width: int(number("width", 1000, 1, widest)), item: int(number("item", 0, 0, math.MaxInt32)),
		search: strings.ToLower(values.Get("search")), bottomUp: values.Get("tab") == "bottomup", byTotal: values.Get("sort") == "total",
	}
	unknown := func(n int) bool { return n >= len(v.tracks[q.event]()) }
	q.to, q.tracks, q.processes = max(q.to, q.from+1), slices.DeleteFunc(q.tracks, unknown), slices.DeleteFunc(q.processes, unknown)
	return q
}

func (v *shown) graph(self []uint64) *flame.Graph {
	return &flame.Graph{Tree: v.tree, Children: v.children, Self: self, Totals: v.tree.Totals(self)}
}

// selection keeps the last, as zooming and searching ask about it again.
func (v *shown) selection(q *query) *selection {
	v.mu.Lock()
	if key := fmt.Sprint(q.event, q.from, q.to, q.tracks); key != v.lastKey {
		v.lastKey, v.selected = key, sync.OnceValue(func() *selection {
			s := &selection{Graph: v.graph(v.weigh(v.tree, q))}
			s.costs = sync.OnceValue(func() []*profile.Cost { return v.tree.Costs(s.Self, noCalls) })
			s.lineCosts = sync.OnceValue(func() []*profile.Cost { return v.lineTree().Costs(v.weigh(v.lineTree(), q), noCalls) })
			return s
		})
	}
	selected := v.selected
	v.mu.Unlock()
	return selected()
}

func (v *shown) weigh(tree *profile.CallTree, q *query) []uint64 {
	wanted := slices.Repeat([]bool{len(q.tracks) == 0}, len(v.Threads))
	for _, n := range q.tracks {
		for _, thread := range v.tracks[q.event]()[n].Threads {
			wanted[thread] = true
		}
	}
	parts, measure := make([][]uint64, min(workers.Count(), 4)), profile.Measure{Event: q.event, Count: v.Count}
	_ = workers.Each(len(parts), func(part int) error {
		self, share := make([]uint64, tree.Len()), len(v.Samples)/len(parts)+1
		for i := part * share; i < min((part+1)*share, len(v.Samples)); i++ {
			switch s := &v.Samples[i]; {
			case s.Time >= q.to || !wanted[s.Thread]:
			case s.Flags&profile.Asleep != 0 && s.Event == q.event && !v.Count:
				self[tree.NodeOf(i)] += uint64(max(min(s.End(), q.to)-max(s.Time, q.from), 0))
			case s.Time >= q.from:
				self[tree.NodeOf(i)] += measure.Of(s)
			}
		}
		parts[part] = self
		return nil
	})
	for _, part := range parts[1:] {
		for node, weight := range part {
			parts[0][node] += weight
		}
	}
	return parts[0]
}

func (v *shown) overview(q *query) any {
	quality := v.quality()
	events, threads, findings, modules, losses := []object{}, []object{}, []object{}, []object{}, []int64{}
	for _, e := range v.Events {
		events = append(events, object{"name": text.Printable(e.Name), "timed": e.Unit == "nanoseconds" && !v.Count})
	}
	for _, t := range v.tracks[q.event]() {
		threads = append(threads, object{"pid": t.PID, "tid": t.TID, "name": text.Printable(t.Name), "samples": len(t.Samples)})
	}
	for _, f := range quality.Findings {
		findings = append(findings, object{"cause": text.Printable(f.Cause), "remedy": f.Remedy})
	}
	for _, m := range v.Modules {
		status := m.Status.String()
		if m.Unverified {
			status += ", unverified"
		}
		modules = append(modules, object{"path": text.Printable(m.Path), "status": status, "reason": text.Printable(m.Reason), "remedy": m.Remedy})
	}
	for i := 0; i < len(v.LossTimes); i += len(v.LossTimes)/2000 + 1 {
		losses = append(losses, v.LossTimes[i]-v.start)
	}
	return object{
		"title": text.Printable(v.title), "event": q.event, "events": events, "threads": threads, "duration": v.end - v.start, "interval": v.Interval(q.event),
		"completeness": report.Completeness(quality), "findings": findings, "modules": modules, "losses": losses,
		"hasSides": v.other != nil, "comparison": v.comparison(q.event),
	}
}
