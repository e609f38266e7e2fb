package viewer

import (
	"slices"
	"sort"

	"github.com/stackloom/stackloom/internal/radix"
	"github.com/stackloom/stackloom/profile"
)

// A lane is a thread's spans and marks as the timeline shows them.
type lane struct {
	spans []laneRow // a span lies in the first row that has room, so below those that it is nested in
	marks laneRow
}

// Spans that find no room in so many rows are crowded together in the last.
const mostSpanRows = 6

// A laneRow has items that do not overlap, in the order of time.
type laneRow struct {
	items   []laneItem
	isMarks bool
}

// A laneItem is a mark, a span, or a crowd of spans that overlap.
type laneItem struct {
	period
	index uint32 // of the mark or the span; for a crowd, of its first
	upTo  uint32 // how many the row has up to and with this item
}

// count returns how many spans or marks a range of the items stands for.
func (r *laneRow) count(from, to int) int {
	if from == 0 {
		return int(r.items[to-1].upTo)
	}
	return int(r.items[to-1].upTo - r.items[from-1].upTo)
}

func (r *laneRow) hasRoomAt(time int64) bool {
	return len(r.items) == 0 || r.items[len(r.items)-1].to <= time
}

// add takes what begins no earlier than all before it.
func (r *laneRow) add(p period, index uint32) {
	if len(r.items) == 0 {
		r.items = append(r.items, laneItem{period: p, index: index, upTo: 1})
		return
	}
	last := &r.items[len(r.items)-1]
	if r.hasRoomAt(p.from) {
		r.items = append(r.items, laneItem{period: p, index: index, upTo: last.upTo + 1})
		return
	}
	last.period = last.including(p)
	last.upTo++
}

func (l *lane) addSpan(span profile.Span, index uint32) {
	row := slices.IndexFunc(l.spans, func(r laneRow) bool { return r.hasRoomAt(span.Start) })
	if row < 0 {
		if len(l.spans) < mostSpanRows {
			l.spans = append(l.spans, laneRow{})
		}
		row = len(l.spans) - 1
	}
	l.spans[row].add(period{span.Start, span.End}, index)
}

// layOutLanes takes the spans in the order of their starts.
func layOutLanes(p *profile.Profile, spans []uint32) map[threadKey]*lane {
	lanes := map[threadKey]*lane{}
	byThread := make([]*lane, len(p.Threads))
	for id, thread := range p.Threads {
		key := keyOfThread(thread)
		if lanes[key] == nil {
			lanes[key] = &lane{marks: laneRow{isMarks: true}}
		}
		byThread[id] = lanes[key]
	}
	for _, i := range spans {
		byThread[p.Spans[i].Thread].addSpan(p.Spans[i], i)
	}
	marks := make([]uint32, len(p.Marks))
	for i := range marks {
		marks[i] = uint32(i)
	}
	radix.Sort(marks, func(i *uint32) uint64 { return radix.Signed(p.Marks[*i].Time) })
	for _, i := range marks {
		mark := p.Marks[i]
		byThread[mark.Thread].marks.add(period{mark.Time, mark.Time}, i)
	}
	return lanes
}

// rowsOf returns the rows of a thread's lane, from the top.
func (x *spanIndex) rowsOf(thread profile.Thread) []laneRow {
	l := x.lanes[keyOfThread(thread)]
	if len(l.marks.items) == 0 {
		return l.spans
	}
	return append(slices.Clip(l.spans), l.marks)
}

// eachBox visits the ranges of a row's items that are drawn as one box: an item that is at least a column wide, or all
// the narrower ones that begin within a column's time. So a row costs by its columns, however many items it has.
func (r *laneRow) eachBox(p period, columnTime int64, visit func(from, to int)) {
	from := sort.Search(len(r.items), func(i int) bool { return r.items[i].to >= p.from })
	for from < len(r.items) && r.items[from].from < p.to {
		rest := r.items[from:]
		to := from + sort.Search(len(rest), func(i int) bool { return rest[i].from-rest[0].from >= columnTime })
		if to-from > 1 && r.items[to-1].length() >= columnTime {
			to--
		}
		visit(from, to)
		from = to
	}
}

// A laneBox is what is drawn of one or more spans or marks. For several, the name is that of the first.
type laneBox struct {
	From     int64  `json:"from"`
	To       int64  `json:"to"`
	Name     string `json:"name"`
	Count    int    `json:"count"`
	Rank     int    `json:"rank,omitzero"` // of a single span among those of its name, and how many those are
	Of       int    `json:"of,omitzero"`
	IsChosen bool   `json:"isChosen,omitzero"` // a span that is selected, or several in the selected time
}

// spanLanes answers with the rows of each track's lane.
func (v *shownProfile) spanLanes(q *query) any {
	tracks := v.byEvent[q.event].tracks()
	columnTime := max(q.period.length()/int64(q.width), 1)
	chosen := v.chosenSpans(q.spans.choice)
	lanes := [][]object{}
	for _, n := range q.tracks {
		rows := []object{}
		for _, row := range v.spans().rowsOf(tracks[n].Thread) {
			boxes := []laneBox{}
			row.eachBox(q.period, columnTime, func(from, to int) {
				boxes = append(boxes, v.laneBox(&row, from, to, chosen))
			})
			rows = append(rows, object{"isMarks": row.isMarks, "boxes": boxes})
		}
		lanes = append(lanes, rows)
	}
	return lanes
}

func (v *shownProfile) laneBox(row *laneRow, from, to int, chosen *chosenSpans) laneBox {
	x := v.spans()
	first := row.items[from]
	whole := period{first.from, row.items[to-1].to}
	box := laneBox{From: whole.from - v.start, To: whole.to - v.start, Count: row.count(from, to)}
	if row.isMarks {
		box.Name = x.groups[v.Marks[first.index].Name].name
		return box
	}
	span := v.Spans[first.index]
	box.Name = x.groups[span.Name].name
	if box.Count > 1 {
		box.IsChosen = chosen != nil && chosen.stretchesOf[span.Thread].overlap(whole) > 0
		return box
	}
	box.Rank = x.ranks[first.index]
	box.Of = len(x.groups[span.Name].spans)
	box.IsChosen = chosen != nil && chosen.has(&x.groups[span.Name], box.Rank)
	return box
}
