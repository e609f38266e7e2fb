package viewer

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/url"
	"slices"
	"testing"

	"github.com/stackloom/stackloom/profile"
)

// withRandomSpans adds spans of two names, all of different lengths, which nest and overlap by chance.
func withRandomSpans(p *profile.Profile, count int, lengthStep int64) *profile.Profile {
	random := rand.New(rand.NewPCG(3, 4))
	p.SpanNames = []string{"request", "db: query"}
	for i, steps := range random.Perm(count) {
		start := random.Int64N(p.Samples[len(p.Samples)-1].Time)
		p.Spans = append(p.Spans, profile.Span{
			Start:  start,
			End:    start + int64(steps+1)*lengthStep,
			Thread: profile.ThreadID(random.IntN(len(p.Threads))),
			Name:   profile.SpanNameID(i % 2),
		})
	}
	return p
}

// weighInSpans compares every sample with every span.
func weighInSpans(p *profile.Profile, spans []profile.Span) (sum uint64) {
	for _, s := range p.Samples {
		holds := func(span profile.Span) bool {
			return span.Thread == s.Thread && span.Start <= s.Time && s.Time < span.End
		}
		if slices.ContainsFunc(spans, holds) {
			sum += s.Weight
		}
	}
	return sum
}

func selectedWeight(v *shownProfile, values url.Values) (sum uint64) {
	for _, weight := range v.selectedLines(v.parse(values)) {
		sum += weight
	}
	return sum
}

func TestASampleInChosenSpansCountsOnce(t *testing.T) {
	p := withRandomSpans(varied(40_000), 500, 500_000)
	v := newShownProfile(p, "", Options{})
	queries := slices.DeleteFunc(slices.Clone(p.Spans), func(s profile.Span) bool { return s.Name != 1 })
	slices.SortFunc(queries, func(a, b profile.Span) int { return int(b.Duration() - a.Duration()) })
	for which, spans := range map[string][]profile.Span{
		"1": queries[:1], "7": queries[6:7], "1%": queries[:3], "10%": queries[:25], "100%": queries,
		"251": nil, "0": nil, "some": nil,
	} {
		got := selectedWeight(v, url.Values{"spans": {which + ":db: query"}})
		if want := weighInSpans(p, spans); got != want {
			t.Errorf("%s: the weight is %d, want %d", which, got, want)
		}
	}
}

func TestASleepCountsWithItsPartInTheChosenSpans(t *testing.T) {
	p := varied(1)
	p.Samples[0].Flags = profile.Asleep
	p.Samples[0].Weight = 100
	p.SpanNames = []string{"wait"}
	p.Spans = []profile.Span{{Start: 10, End: 30}, {Start: 20, End: 40}, {Start: 90, End: 150}, {End: 99, Thread: 1}}
	v := newShownProfile(p, "", Options{})
	if got := selectedWeight(v, url.Values{"spans": {"100%:wait"}}); got != 30+10 {
		t.Errorf("the weight is %d", got)
	}
	if got := selectedWeight(v, url.Values{"spans": {"100%:wait"}, "from": {"35"}, "to": {"92"}}); got != 5+2 {
		t.Errorf("within a time, the weight is %d", got)
	}
}

func TestSpanPercentiles(t *testing.T) {
	p := withRandomSpans(varied(100), 200, 1)
	for i := range p.Spans {
		p.Spans[i].Name = 0
	}
	v := newShownProfile(p, "", Options{})
	want := spanSummary{Name: "request", Count: 200, Total: 200 * 201 / 2, Median: 100, P99: 198, Longest: 200}
	if got := v.summarize(&v.spans().groups[0]); got != want {
		t.Errorf("the summary is %+v", got)
	}
}

func TestALaneHasEverySpanInFewBoxes(t *testing.T) {
	const spans, columns = 20_000, 50
	p := withRandomSpans(varied(8000), spans, 100)
	v := newShownProfile(p, "", Options{})
	whole := period{v.start, v.end + 1}
	counted := 0
	for _, thread := range p.Threads {
		for _, row := range v.spans().rowsOf(thread) {
			boxes := 0
			row.eachBox(whole, whole.length()/columns, func(from, to int) {
				boxes++
				counted += row.count(from, to)
			})
			if boxes > 2*columns {
				t.Errorf("a row has %d boxes", boxes)
			}
		}
	}
	if counted != spans {
		t.Errorf("the boxes hold %d spans", counted)
	}
}

func BenchmarkSpansAmongTenMillionSamples(b *testing.B) {
	p := withRandomSpans(varied(10_000_000), 100_000, 2000)
	v := newShownProfile(p, "", Options{})
	v.warmUp()
	b.Run("index", func(b *testing.B) {
		for b.Loop() {
			newSpanIndex(p)
		}
	})
	round := 0 // goes into each question, so that no answer is a remembered one
	for _, c := range []struct{ name, question, parameters string }{
		{"slowest 1%", "flame", "spans=1%25:request"},
		{"all", "flame", "spans=100%25:request"},
		{"lanes", "spanlanes", "spans=100%25:request&threads=0.1.2.3.4.5.6.7&to=13e11&width=400"},
		{"names", "spannames", ""},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				round++
				parameters := fmt.Sprintf("%s&from=%d&width=1400&bottom=56", c.parameters, round)
				_ = json.NewEncoder(io.Discard).Encode(answerTo(v, c.question, parameters))
			}
		})
	}
}
