package timedpprof

import (
	"strconv"
	"strings"

	"github.com/stackloom/stackloom/profile"
)

// A file without times keeps its runs too, or a comparison would take their sum for one run.

// Run is the label of a sample's run, counted from 1.
const Run = "stackloom:run"

const runsCommentStart = "#stackloom runs "

// RunsComment returns the comment that says how many runs a file has, since some may have no samples.
func RunsComment(count int) string { return runsCommentStart + strconv.Itoa(count) }

// FindRunCount returns how many runs a file's comments state, or else 1.
func FindRunCount(comments []string) int {
	most := 1
	for _, comment := range comments {
		digits, isOurs := strings.CutPrefix(comment, runsCommentStart)
		count, err := strconv.Atoi(digits)
		if isOurs && err == nil && count <= profile.MaxRuns {
			most = max(most, count)
		}
	}
	return most
}
