package export

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/stackloom/stackloom/internal/radix"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/timeline"
)

var chromeFormat = Format{Name: "chrome", Extensions: []string{".json"}, Write: Chrome, ShowsTime: true}

func quoted(s string) []byte {
	out, _ := json.Marshal(s) // a string cannot fail
	return out
}

func appendMicroseconds(out []byte, nanoseconds int64) []byte {
	if nanoseconds < 0 {
		out = append(out, '-')
		nanoseconds = -nanoseconds
	}
	out = strconv.AppendInt(out, nanoseconds/1000, 10)
	return append(out, '.', byte('0'+nanoseconds/100%10), byte('0'+nanoseconds/10%10), byte('0'+nanoseconds%10))
}

// timeOrigin returns the time that a trace calls 0. That is the recording's own, so that times can be compared with
// those of script, unless they reach 2^43 µs, as times since 1970 do: Perfetto drops such slices.
func timeOrigin(p *profile.Profile, interval int64) int64 {
	const limit = (1 << 43) * 1000
	var first, last int64 = math.MaxInt64, 0
	for i := range p.Samples {
		first = min(first, p.Samples[i].Time)
		last = max(last, p.Samples[i].End())
	}
	firstOfSpans, lastOfSpans := p.SpanTimes()
	if max(last, lastOfSpans) < limit-interval {
		return 0
	}
	return max(min(first-interval/2, firstOfSpans), 0) // where the first slice begins
}

// lacksTimes reports whether the samples are sums, as in an ordinary pprof file.
func lacksTimes(p *profile.Profile) bool {
	hasTime := func(s profile.Sample) bool { return s.Time != 0 }
	isSum := len(p.Samples) > 1 || len(p.Samples) == 1 && p.Samples[0].Count() > 1
	return isSum && !slices.ContainsFunc(p.Samples, hasTime)
}

// Chrome writes each thread's timeline, spans and marks in the trace event format of Perfetto and speedscope.
// Times that are too large for Perfetto are shifted, so that the trace begins at 0.
func Chrome(w io.Writer, p *profile.Profile, measure profile.Measure) error {
	if lacksTimes(p) {
		return errors.New("the samples have no times, so there is no timeline: " +
			"pass the recording, or a pprof file that was written with --timestamps")
	}
	e := chromeEncoder{
		out:       bufio.NewWriterSize(w, 1<<20),
		profile:   p,
		tree:      p.TimelineTree(),
		interval:  p.Interval(measure.Event),
		separator: "\n",
	}
	e.origin = timeOrigin(p, e.interval)
	for _, place := range e.tree.Places {
		start := fmt.Appendf(nil, ",\n"+`{"ph":"X","name":%s,"cat":%s,`, quoted(place.Name), quoted(place.Module))
		e.starts = append(e.starts, start)
	}
	fmt.Fprint(e.out, `{"traceEvents":[`)
	for _, track := range timeline.Tracks(p, measure.Event) {
		if err := e.writeTrack(track); err != nil {
			return err
		}
	}
	e.writeSpans()
	e.writeMarks()
	fmt.Fprintln(e.out, "\n]}")
	return e.out.Flush()
}

type chromeEncoder struct {
	out              *bufio.Writer
	profile          *profile.Profile
	tree             *profile.CallTree
	starts           [][]byte // of a slice's line, by place
	interval, origin int64
	separator        string
	slices           []timeline.Slice // scratch
}

func (e *chromeEncoder) writeName(kind, ids, name string) {
	fmt.Fprintf(e.out, `%s{"ph":"M","name":"%s",%s"args":{"name":%s}}`, e.separator, kind, ids, quoted(name))
	e.separator = ",\n"
}

func (e *chromeEncoder) writeTrack(track timeline.Track) error {
	ids := fmt.Sprintf(`"pid":%d,"tid":%d,`, track.PID, track.TID)
	e.writeName("thread_name", ids, track.Name)
	if track.PID == track.TID {
		e.writeName("process_name", ids, track.Name)
	}
	e.slices = e.slices[:0]
	timeline.Slices(e.profile, e.tree, track.Samples, e.interval, func(s timeline.Slice) {
		e.slices = append(e.slices, s)
	})
	// Readers nest slices of equal times by their order, so callers have to come first.
	slices.Reverse(e.slices)
	radix.Sort(e.slices, func(s *timeline.Slice) uint64 { return radix.Signed(s.Start) })
	for _, s := range e.slices {
		_, place := e.tree.Node(s.Node)
		line := append(e.out.AvailableBuffer(), e.starts[place]...)
		line = append(line, ids...)
		line = append(line, `"ts":`...)
		line = appendMicroseconds(line, s.Start-e.origin)
		line = append(line, `,"dur":`...)
		line = appendMicroseconds(line, s.End-s.Start)
		if _, err := e.out.Write(append(line, '}')); err != nil {
			return err
		}
	}
	return nil
}
