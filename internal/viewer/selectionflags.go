package viewer

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// withSelection adds the selected time and threads to a command. A comparison gets neither,
// as they would apply to both of its recordings.
func (v *shownProfile) withSelection(words []string, q *query) []string {
	if v.other != nil {
		return words
	}
	if v.narrowsTime(q) {
		words = withFlag(words, Flag{"time", v.timeValue(q.period)})
	}
	if len(q.tracks) > 0 {
		words = withThreads(words, v.byEvent[q.event].tracks(), q.tracks)
	}
	return words
}

// leftOut names what is selected but not in the command, if there is any such thing.
func (v *shownProfile) leftOut(q *query) string {
	hasSpans := q.spans.choice != ""
	switch {
	case v.other != nil && (hasSpans || v.narrowsTime(q) || len(q.tracks) > 0):
		return "the selection"
	case hasSpans:
		return "the selected spans"
	}
	return ""
}

func (v *shownProfile) narrowsTime(q *query) bool {
	return q.period.from > v.start || q.period.to <= v.end
}

// withFlag takes out what the viewer's own command line gave for the flag, as two lists of threads would add up.
func withFlag(words []string, flag Flag) []string {
	isGiven := func(word string) bool { return strings.HasPrefix(word, "--"+flag.Name+"=") }
	return append(slices.DeleteFunc(words, isGiven), flag.words()...)
}

// timeValue stays within the viewer's own --time, beyond which a span may stretch the timeline.
func (v *shownProfile) timeValue(selected period) string {
	shown := period{max(v.start, v.Command.From, 0), v.end + 1}
	if v.Command.To != 0 {
		shown.to = min(shown.to, v.Command.To)
	}
	kept := selected.within(shown)
	return inSeconds(kept.from) + "," + inSeconds(max(kept.to, kept.from+1))
}

// inSeconds loses no digit, so that the command counts the very same samples.
func inSeconds(nanoseconds int64) string {
	digits := fmt.Sprintf("%d.%09d", nanoseconds/1e9, nanoseconds%1e9)
	return strings.TrimSuffix(strings.TrimRight(digits, "0"), ".")
}

// withThreads also names the processes if a thread that is not selected has the id of one that is.
func withThreads(words []string, tracks []track, selected []int) []string {
	pids := map[int32]bool{}
	tids := map[int32]bool{}
	for _, n := range selected {
		pids[tracks[n].PID] = true
		tids[tracks[n].TID] = true
	}
	isNamesake := func(t track) bool { return tids[t.TID] && !pids[t.PID] }
	if slices.ContainsFunc(tracks, isNamesake) {
		words = withFlag(words, Flag{"pid", joinIDs(pids)})
	}
	return withFlag(words, Flag{"tid", joinIDs(tids)})
}

func joinIDs(ids map[int32]bool) string {
	var list []string
	for _, id := range slices.Sorted(maps.Keys(ids)) {
		list = append(list, strconv.Itoa(int(id)))
	}
	return strings.Join(list, ",")
}
