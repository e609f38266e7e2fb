package viewer

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stackloom/stackloom/internal/profiletest"
	"github.com/stackloom/stackloom/profile"
)

// describeTree returns each row as its level, name, total and self count, and a plus if it has children.
func describeTree(v *shownProfile, parameters string) string {
	var rows []string
	for _, row := range answerTo(v, "tree", parameters).(rowPage[treeRow]).Rows {
		text := fmt.Sprintf("%d %s %d %d", row.Level, row.Name, row.Total, row.Self)
		if row.HasChildren {
			text += "+"
		}
		rows = append(rows, text)
	}
	return strings.Join(rows, ", ")
}

func TestTheCallTreeUnfoldsInBothDirections(t *testing.T) {
	p := profiletest.Folded(t, "main;a;a;b 5", "main;a 2", "main;b 3", "b 1")
	v := newShownProfile(p, "", Options{Count: true})
	main := hashToID("main")
	a := hashToID("a")
	b := hashToID("b")
	twoLevels := fmt.Sprintf("under=0.1&opened=%d.%d", main, a)
	callersOfB := fmt.Sprintf("tab=bottomup&under=0&opened=%d", b)
	for parameters, want := range map[string]string{
		"":                            "0 main 10 0+, 0 b 1 1",
		twoLevels:                     "0 main 10 0+, 1 a 7 2+, 2 a 5 0+, 1 b 3 3, 0 b 1 1",
		twoLevels + "&top=2&bottom=4": "2 a 5 0+, 1 b 3 3",
		twoLevels + "&search=b":       "0 main 8 0+, 1 a 5 0+, 2 a 5 0+, 1 b 3 3, 0 b 1 1",
		callersOfB:                    "0 b 9 9+, 1 a 0 5+, 1 main 0 3, 0 a 7 2+",
		"under=7.0.1&opened=1.x":      "0 main 10 0+, 0 b 1 1",
	} {
		if got := describeTree(v, parameters); got != want {
			t.Errorf("%s: got %s, want %s", parameters, got, want)
		}
	}
}

func TestTheHottestPathEndsWhereTheTimeIsSpent(t *testing.T) {
	v := newShownProfile(profiletest.Folded(t, "main;hot 9", "main;hot;interrupt 1", "main;cold 2"), "", Options{})
	path := answerTo(v, "hottest", "").([]object)
	if len(path) != 2 || path[1]["id"] != hashToID("hot") {
		t.Errorf("got %v, want main and hot", path)
	}
}

func TestTheCallTreeMarksInlinedFunctions(t *testing.T) {
	p := profiletest.Folded(t, "main 2")
	small := profile.Line{Function: profile.FunctionID(len(p.Functions))}
	p.Functions = append(p.Functions, profile.Function{Name: "small"})
	p.Frames[0].Lines = append([]profile.Line{small}, p.Frames[0].Lines...)
	v := newShownProfile(p, "", Options{})
	rows := answerTo(v, "tree", fmt.Sprint("under=0&opened=", hashToID("main"))).(rowPage[treeRow]).Rows
	if len(rows) != 2 || rows[0].Inlined || !rows[1].Inlined {
		t.Errorf("got %+v, want main, and small inlined in it", rows)
	}
}
