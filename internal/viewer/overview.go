package viewer

import (
	"github.com/stackloom/stackloom/internal/report"
	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/quality"
)

// overview answers with what does not depend on the selection.
func (v *shownProfile) overview(q *query) any {
	trust := v.byEvent[q.event].quality()
	return object{
		"title":        text.Printable(v.title),
		"event":        q.event,
		"events":       v.describeEvents(),
		"threads":      describeTracks(v.byEvent[q.event].tracks()),
		"processes":    v.byEvent[q.event].processes(),
		"duration":     v.end - v.start,
		"interval":     v.Interval(q.event),
		"completeness": report.Completeness(trust),
		"findings":     describeFindings(trust.Findings),
		"modules":      v.groupModules(trust),
		"losses":       v.someLossTimes(),
		"spanRows":     v.describeSpans(q.event),
		"hasSides":     v.other != nil,
		"comparison":   v.comparison(q.event),
	}
}

func (v *shownProfile) describeEvents() []object {
	list := []object{}
	for _, e := range v.Events {
		isTime := e.Unit == profile.Nanoseconds && !v.Count
		list = append(list, object{"name": text.Printable(e.Name), "timed": isTime, "unit": v.unitOf(e)})
	}
	return list
}

func describeFindings(findings []quality.Finding) []object {
	list := []object{}
	for _, f := range findings {
		list = append(list, object{
			"cause":  text.Printable(f.Cause),
			"remedy": text.Printable(f.Remedy),
			"trifle": f.Trifle,
		})
	}
	return list
}

// someLossTimes returns no more than the ruler has room for, spread evenly over the list.
func (v *shownProfile) someLossTimes() []int64 {
	const most = 2000
	times := []int64{}
	stride := len(v.LossTimes)/most + 1
	for i := 0; i < len(v.LossTimes); i += stride {
		times = append(times, v.LossTimes[i]-v.start)
	}
	return times
}
