package viewer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stackloom/stackloom/internal/radix"
	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/profile"
)

// A spanIndex has the spans and marks of a profile in the orders in which the page asks for them.
type spanIndex struct {
	groups  []spanGroup // by SpanNameID
	ranks   []int       // by span: its place in its group, from 1
	inOrder []uint32    // the spans by start, and the longer first
	lanes   map[threadKey]*lane
	choices *recent[*chosenSpans]
}

// A spanGroup is the spans and marks of one name.
type spanGroup struct {
	name  string   // as the page has it
	spans []uint32 // the slowest first
	marks int
}

// A threadKey is the same for all the names of a thread.
type threadKey struct{ pid, tid int32 }

func keyOfThread(t profile.Thread) threadKey { return threadKey{t.PID, t.TID} }

func newSpanIndex(p *profile.Profile) *spanIndex {
	x := &spanIndex{groups: make([]spanGroup, len(p.SpanNames)), ranks: make([]int, len(p.Spans))}
	for id, name := range p.SpanNames {
		x.groups[id].name = text.Printable(name)
	}
	for _, mark := range p.Marks {
		x.groups[mark.Name].marks++
	}
	order := make([]uint32, len(p.Spans))
	for i := range order {
		order[i] = uint32(i)
	}
	radix.Sort(order, func(i *uint32) uint64 { return radix.Signed(-p.Spans[*i].Duration()) })
	for _, i := range order {
		group := &x.groups[p.Spans[i].Name]
		group.spans = append(group.spans, i)
		x.ranks[i] = len(group.spans)
	}
	radix.Sort(order, func(i *uint32) uint64 { return radix.Signed(p.Spans[*i].Start) }) // which is stable
	x.inOrder = order
	x.choices = newRecent[*chosenSpans](1)
	x.lanes = layOutLanes(p, order)
	return x
}

// groupNamed returns an empty group if there is none.
func (x *spanIndex) groupNamed(name string) *spanGroup {
	for id := range x.groups {
		if x.groups[id].name == name {
			return &x.groups[id]
		}
	}
	return &spanGroup{name: name}
}

// A spanSummary is a row of the table of names. Its times are 0 for a name that only marks have.
type spanSummary struct {
	Name    string `json:"name"`
	Count   int    `json:"count"`
	Marks   int    `json:"marks"`
	Total   int64  `json:"total"`
	Median  int64  `json:"median"`
	P99     int64  `json:"p99"`
	Longest int64  `json:"longest"`
}

func (v *shownProfile) summarize(group *spanGroup) spanSummary {
	summary := spanSummary{Name: group.name, Count: len(group.spans), Marks: group.marks}
	if summary.Count == 0 {
		return summary
	}
	// By nearest rank: the shortest span that so many percent of all do not exceed.
	percentile := func(percent int) int64 {
		slower := summary.Count * (100 - percent) / 100
		return v.Spans[group.spans[slower]].Duration()
	}
	summary.Median = percentile(50)
	summary.P99 = percentile(99)
	summary.Longest = percentile(100)
	for _, i := range group.spans {
		summary.Total += v.Spans[i].Duration()
	}
	return summary
}

// spanNames answers with the names that the search finds, those whose spans take the most time first.
func (v *shownProfile) spanNames(q *query) any {
	const most = 500
	x := v.spans()
	rows := []spanSummary{}
	for id := range x.groups {
		group := &x.groups[id]
		if len(group.spans)+group.marks > 0 && strings.Contains(strings.ToLower(group.name), q.spans.search) {
			rows = append(rows, v.summarize(group))
		}
	}
	slices.SortStableFunc(rows, func(a, b spanSummary) int {
		return cmp.Or(cmp.Compare(b.Total, a.Total), cmp.Compare(b.Marks, a.Marks))
	})
	return object{"rows": rows[:min(len(rows), most)], "count": len(rows)}
}

// spanList answers with some rows of the list of a name's spans, the slowest first.
func (v *shownProfile) spanList(q *query) any {
	group := v.spans().groupNamed(q.spans.listed)
	top := min(q.top, len(group.spans))
	bottom := min(max(q.bottom, top), len(group.spans))
	rows := []object{}
	for n, i := range group.spans[top:bottom] {
		span := v.Spans[i]
		thread := v.Threads[span.Thread]
		rows = append(rows, object{
			"rank":   top + n + 1,
			"from":   span.Start - v.start,
			"to":     span.End - v.start,
			"thread": text.Printable(thread.Name),
			"tid":    thread.TID,
		})
	}
	return rows
}

// includeSpanTimes makes room in the timeline for spans and marks before the first sample and after the last.
func (v *shownProfile) includeSpanTimes() {
	first, last := v.SpanTimes()
	switch {
	case last < first:
	case len(v.Samples) == 0:
		v.start, v.end = first, last
	default:
		v.start, v.end = min(v.start, first), max(v.end, last)
	}
}

// describeSpans is the overview's part: how many rows each track's lane has. It is nil without spans and marks.
func (v *shownProfile) describeSpans(event profile.EventID) []int {
	if len(v.Spans)+len(v.Marks) == 0 {
		return nil
	}
	tracks := v.byEvent[event].tracks()
	counts := make([]int, len(tracks))
	for n := range tracks {
		counts[n] = len(v.spans().rowsOf(tracks[n].Thread))
	}
	return counts
}
