package export

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/stackloom/stackloom/internal/radix"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/timeline"
)

func quoted(s string) []byte {
	out, _ := json.Marshal(s) // a string cannot fail
	return out
}

func appendMicroseconds(out []byte, nanoseconds int64) []byte {
	if nanoseconds < 0 {
		out, nanoseconds = append(out, '-'), -nanoseconds
	}
	out = strconv.AppendInt(out, nanoseconds/1000, 10)
	return append(out, '.', byte('0'+nanoseconds/100%10), byte('0'+nanoseconds/10%10), byte('0'+nanoseconds%10))
}

// Chrome writes each thread's timeline in the trace event format, which Perfetto and speedscope read.
func Chrome(w io.Writer, p *profile.Profile, measure profile.Measure) error {
	tree, out, separator := p.CallTree(profile.ByFunction), bufio.NewWriterSize(w, 1<<20), "\n"
	starts := make([][]byte, len(tree.Labels))
	for i, l := range tree.Labels {
		starts[i] = fmt.Appendf(nil, ",\n"+`{"ph":"X","name":%s,"cat":%s,`, quoted(l.Name), quoted(l.Module))
	}
	fmt.Fprint(out, `{"traceEvents":[`)
	interval, all := p.Interval(measure.Event), []timeline.Slice(nil)
	for _, track := range timeline.Tracks(p, measure.Event) {
		ids := fmt.Sprintf(`"pid":%d,"tid":%d,`, track.PID, track.TID)
		fmt.Fprintf(out, `%s{"ph":"M","name":"thread_name",%s"args":{"name":%s}}`, separator, ids, quoted(track.Name))
		if separator = ",\n"; track.PID == track.TID {
			fmt.Fprintf(out, `%s{"ph":"M","name":"process_name",%s"args":{"name":%s}}`, separator, ids, quoted(track.Name))
		}
		all = all[:0]
		timeline.Slices(p, tree, track.Samples, interval, func(s timeline.Slice) { all = append(all, s) })
		// Readers nest slices of equal times by their order, so callers have to come first.
		slices.Reverse(all)
		radix.Sort(all, func(s *timeline.Slice) uint64 { return uint64(s.Start) ^ 1<<63 })
		for _, s := range all {
			_, label := tree.Node(s.Node)
			line := appendMicroseconds(append(append(append(out.AvailableBuffer(), starts[label]...), ids...), `"ts":`...), s.Start)
			if _, err := out.Write(append(appendMicroseconds(append(line, `,"dur":`...), s.End-s.Start), '}')); err != nil {
				return err
			}
		}
	}
	fmt.Fprintln(out, "\n]}")
	return out.Flush()
}
