package viewer

import (
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/stackloom/stackloom/internal/report"
	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/quality"
)

// shown is a profile with the tables that answer the page quickly.
type shown struct {
	*profile.Profile
	Options
	title        string
	start, end   int64
	blocks       []period
	defaultEvent profile.EventID
	hasSleeps    bool
	quality      []func() quality.Report // by event

	tree         *profile.CallTree
	lineTree     func() lineTree
	timelineTree func() timelineTree
	inferred     []bool // by node: in most of its samples
	kinds        map[string]profile.Kind
	tracks       []func() []track          // by event
	whole        []func() *profile.Weights // by event
	wholeLines   []func() []uint64         // by event
	other        *shown                    // with which this is compared, or nil

	mu       sync.Mutex
	lastKey  string
	selected func() *selection
}

func newShown(p *profile.Profile, title string, options Options) *shown {
	v := &shown{Profile: p, Options: options, title: title, start: math.MaxInt64, end: math.MinInt64, kinds: map[string]profile.Kind{}}
	if withWall, wall, err := p.WithWallClock(); err == nil {
		p = withWall
		v.Profile = p
		if v.hasSleeps = true; options.Baseline == nil {
			v.defaultEvent = wall
		}
	}
	if len(p.Samples) == 0 {
		p.Events, v.start, v.end = append(p.Events, profile.Event{Name: "samples"}), 0, 0
	}
	for event := range p.Events {
		v.tracks = append(v.tracks, sync.OnceValue(func() []track { return v.listTracks(profile.EventID(event)) }))
		v.whole = append(v.whole, sync.OnceValue(func() *profile.Weights {
			return p.Weigh(v.tree, profile.Measure{Event: profile.EventID(event), Count: v.Count})
		}))
		v.quality = append(v.quality, sync.OnceValue(func() quality.Report {
			return quality.By(p, profile.Measure{Event: profile.EventID(event), Count: v.Count})
		}))
		v.wholeLines = append(v.wholeLines, sync.OnceValue(func() []uint64 { return v.weigh(profile.EventID(event), nil, period{v.start, v.end + 1}) }))
	}
	v.lineTree = sync.OnceValue(v.newLineTree)
	v.timelineTree = sync.OnceValue(v.newTimelineTree)
	var others sync.WaitGroup
	others.Go(func() {
		v.tracks[v.defaultEvent]()
		v.quality[v.defaultEvent]()
		v.blocks = listBlocks(p.Samples)
		for _, b := range v.blocks {
			v.start, v.end = min(v.start, b.from), max(v.end, b.to-1)
		}
	})
	v.tree = p.CallTree(profile.ByFunction)
	v.inferred = v.tree.MostlyInferred()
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
	top, bottom  int   // the rows of a picture or table that are wanted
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

func (v *shown) overview(q *query) any {
	quality := v.quality[q.event]()
	events, threads, findings, modules, losses := []object{}, []object{}, []object{}, []object{}, []int64{}
	for _, e := range v.Events {
		events = append(events, object{"name": text.Printable(e.Name), "timed": e.Unit == "nanoseconds" && !v.Count})
	}
	for _, t := range v.tracks[q.event]() {
		threads = append(threads, object{"pid": t.PID, "tid": t.TID, "name": text.Printable(t.Name), "samples": t.count(0, len(t.Samples))})
	}
	for _, f := range quality.Findings {
		findings = append(findings, object{
			"cause": text.Printable(f.Cause), "remedy": text.Printable(f.Remedy), "trifle": f.Trifle,
		})
	}
	remedies := report.ModuleRemedies(v.Profile, quality)
	for id, m := range v.Modules {
		status := m.Status.String()
		if m.Unverified {
			status += ", unverified"
		}
		modules = append(modules, object{
			"path": text.Printable(m.Path), "status": status,
			"reason": text.Printable(m.Reason), "remedy": text.Printable(remedies[id]),
		})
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
