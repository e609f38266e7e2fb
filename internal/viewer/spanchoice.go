package viewer

import (
	"math"
	"sort"
	"strconv"
	"strings"

	"github.com/stackloom/stackloom/profile"
)

// A spanQuery is the part of a query that is about spans.
type spanQuery struct {
	// choice selects spans of a name: "10%:frame" the slowest tenth, and "3:frame" the third slowest. It may be empty.
	choice string
	listed string // the name whose spans are to be listed
	search string // a part of the names to be listed, in lower case
}

func parseSpanQuery(given parameters) spanQuery {
	search := strings.ToLower(strings.TrimSpace(given.Get("search")))
	return spanQuery{choice: given.Get("spans"), listed: given.Get("name"), search: search}
}

// chosenSpans are the spans of a name with a range of ranks, and the time that they cover.
type chosenSpans struct {
	group       *spanGroup
	first, last int         // ranks; last is less than first if there are none
	stretchesOf []stretches // by ThreadID
	whole       period      // from the start of the earliest to the end of the latest
}

func (c *chosenSpans) has(group *spanGroup, rank int) bool {
	return group == c.group && c.first <= rank && rank <= c.last
}

// ranksOf reads "10%" or "3". A share is rounded up, so that it never is no span at all.
func ranksOf(which string, count int) (first, last int) {
	digits, isShare := strings.CutSuffix(which, "%")
	n, err := strconv.Atoi(digits)
	switch {
	case err != nil || n < 1:
		return 1, 0
	case isShare:
		return 1, (count*min(n, 100) + 99) / 100
	}
	return n, min(n, count)
}

// chosenSpans returns nil for an empty choice. One that names no span selects nothing.
func (v *shownProfile) chosenSpans(choice string) *chosenSpans {
	if choice == "" {
		return nil
	}
	return v.spans().choices.get(choice, func() *chosenSpans { return v.chooseSpans(choice) })
}

func (v *shownProfile) chooseSpans(choice string) *chosenSpans {
	x := v.spans()
	which, name, _ := strings.Cut(choice, ":")
	c := &chosenSpans{group: x.groupNamed(name), whole: period{math.MaxInt64, math.MinInt64}}
	c.first, c.last = ranksOf(which, len(c.group.spans))
	byKey := map[threadKey]stretches{}
	for _, i := range x.inOrder {
		span := &v.Spans[i]
		if c.has(&x.groups[span.Name], x.ranks[i]) {
			key := keyOfThread(v.Threads[span.Thread])
			byKey[key] = byKey[key].with(period{span.Start, span.End})
			c.whole = c.whole.including(period{span.Start, span.End})
		}
	}
	for _, thread := range v.Threads {
		c.stretchesOf = append(c.stretchesOf, byKey[keyOfThread(thread)])
	}
	return c
}

// spanChoice answers with how many spans are selected, out of how many of their name, and the range of their lengths.
func (v *shownProfile) spanChoice(q *query) any {
	which, name, _ := strings.Cut(q.spans.choice, ":")
	spans := v.spans().groupNamed(name).spans
	first, last := ranksOf(which, len(spans))
	if last < first {
		return object{"count": 0, "of": len(spans)}
	}
	return object{
		"count":    last - first + 1,
		"of":       len(spans),
		"longest":  v.Spans[spans[first-1]].Duration(),
		"shortest": v.Spans[spans[last-1]].Duration(),
	}
}

// stretches are periods that lie apart, in the order of time. So a sample is in one at most.
type stretches []period

// with adds a period that begins no earlier than any before it.
func (s stretches) with(p period) stretches {
	if last := len(s) - 1; last >= 0 && p.from <= s[last].to {
		s[last] = s[last].including(p)
		return s
	}
	return append(s, p)
}

// firstAfter returns the index of the first that ends after a time.
func (s stretches) firstAfter(time int64) int {
	return sort.Search(len(s), func(i int) bool { return s[i].to > time })
}

// overlap returns how much of a period they cover.
func (s stretches) overlap(p period) (sum int64) {
	for i := s.firstAfter(p.from); i < len(s) && s[i].from < p.to; i++ {
		sum += s[i].overlap(p)
	}
	return sum
}

// A spanCursor tells whether samples are in the chosen spans. It belongs to one goroutine.
// A thread's next sample is mostly in the same stretch or gap as its last, so it remembers those.
// A nil cursor stands for no choice of spans, and so covers all time.
type spanCursor struct {
	*chosenSpans
	latest []stretchOrGap // by ThreadID
}

type stretchOrGap struct {
	period
	isStretch bool
	next      int // the index of the first stretch after it
}

func (c *chosenSpans) newCursor() *spanCursor {
	if c == nil {
		return nil
	}
	return &spanCursor{chosenSpans: c, latest: make([]stretchOrGap, len(c.stretchesOf))}
}

// timeIn returns how much of a thread's period is covered.
func (c *spanCursor) timeIn(thread profile.ThreadID, p period) int64 {
	if c == nil {
		return p.length()
	}
	return c.stretchesOf[thread].overlap(p)
}

func (c *spanCursor) covers(s *profile.Sample) bool { return c == nil || c.lookUp(s) }

func (c *spanCursor) lookUp(s *profile.Sample) bool {
	latest := &c.latest[s.Thread]
	if s.Time < latest.from || s.Time >= latest.to {
		latest.moveTo(s.Time, c.stretchesOf[s.Thread])
	}
	return latest.isStretch
}

// moveTo makes it the stretch that a time is in, or else the gap from that time on.
func (at *stretchOrGap) moveTo(time int64, all stretches) {
	i := at.next
	endsAfter := func(i int) bool { return i >= 0 && (i == len(all) || all[i].to > time) }
	if !endsAfter(i) || endsAfter(i-1) { // mostly the next stretch is the one, which saves the search
		i = all.firstAfter(time)
	}
	switch {
	case i == len(all):
		*at = stretchOrGap{period: period{time, math.MaxInt64}, next: i}
	case all[i].from > time:
		*at = stretchOrGap{period: period{time, all[i].from}, next: i}
	default:
		*at = stretchOrGap{period: all[i], isStretch: true, next: i + 1}
	}
}
