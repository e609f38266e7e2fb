package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stackloom/stackloom/internal/remedy"
	"github.com/stackloom/stackloom/internal/table"
	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/quality"
)

const maxFindings = 25

func (o Options) quality(p *profile.Profile, event int) quality.Report {
	return quality.By(p, o.measure(event))
}

// Completeness says what share of the stacks reach their root, and how many more only by inference.
func Completeness(q quality.Report) string {
	if q.Samples == 0 && q.Weight == 0 {
		return "there are no samples"
	}
	complete := text.Share(q.StopWeights[profile.Complete], q.Weight)
	sentence := fmt.Sprintf("%s of %s are complete", complete, text.Plural(q.Samples, "stack"))
	if complete != text.Share(q.Stops[profile.Complete], q.Samples) {
		sentence += " by weight"
	}
	if joined := q.StopWeights[profile.Joined]; joined > 0 {
		sentence += fmt.Sprintf(", and %s more were cut but joined", text.Share(joined, q.Weight))
	}
	return sentence
}

// Summary returns the share of complete stacks and what is amiss, as lines of text.
func Summary(q quality.Report) string { return summary(table.Screen{}, q, "") }

// summary has room for words that say which event is meant.
func summary(screen table.Screen, q quality.Report, eventNote string) string {
	var out strings.Builder
	out.WriteString(screen.Wrap("", "Quality: "+Completeness(q)+eventNote+".", table.Bold))
	item := func(sentence string) { out.WriteString(screen.Wrap("  - ", sentence, table.Plain)) }
	weighty := slices.DeleteFunc(slices.Clone(q.Findings), func(f quality.Finding) bool { return f.Trifle })
	shown := firstRows(weighty, maxFindings)
	for _, finding := range shown {
		item(finding.String())
	}
	const seeJSON = "stackloom report --json lists them"
	rest := len(q.Findings) - len(shown)
	switch {
	case len(shown) < len(weighty):
		item(fmt.Sprintf("and %d more: %s", rest, seeJSON))
	case rest == 1:
		item("1 trifle, in less than 1% of stacks: stackloom report --json lists it")
	case rest > 1:
		item(fmt.Sprintf("%d trifles, each in less than 1%% of stacks: %s", rest, seeJSON))
	}
	return out.String()
}

// summaries returns the summary of the first event, and then of each other event that has more to tell.
func (o Options) summaries(p *profile.Profile) string {
	if len(p.Events) < 2 || len(p.Events) == 2 && isAddedWallClock(p, 1) {
		return summary(o.Screen, o.quality(p, 0), "")
	}
	var out strings.Builder
	told := map[string]bool{}
	addsNothing := func(f quality.Finding) bool { return f.Trifle || told[withoutShare(f)] }
	for id, event := range p.Events {
		q := o.quality(p, id)
		if id > 0 {
			q.Findings = slices.DeleteFunc(q.Findings, addsNothing)
		}
		if id == 0 || len(q.Findings) > 0 {
			out.WriteString(summary(o.Screen, q, " ("+event.Name+")"))
		}
		for _, f := range q.Findings {
			told[withoutShare(f)] = !f.Trifle
		}
	}
	return out.String()
}

// withoutShare returns what a finding says after the share that it starts with.
func withoutShare(f quality.Finding) string {
	if f.Samples == 0 && f.Weight == 0 {
		return f.String()
	}
	_, rest, _ := strings.Cut(f.String(), " ")
	return rest
}

// ModuleRemedies returns, by ModuleID, what to do about each module that has a Reason, worded to fit the recording.
func ModuleRemedies(p *profile.Profile, q quality.Report) []string {
	remedies := make([]string, len(p.Modules))
	setting := remedy.Of(p)
	for id := range p.Modules {
		if m := &p.Modules[id]; m.Remedy != "" {
			remedies[id] = setting.Names(m)
		}
	}
	// What to do about generated code depends on the runtime, which only the samples tell.
	for _, f := range slices.Backward(q.Findings) {
		for _, id := range f.Modules {
			if m := &p.Modules[id]; m.Kind == profile.Generated && m.Reason != "" {
				remedies[id] = f.Remedy
			}
		}
	}
	return remedies
}
