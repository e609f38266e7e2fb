package viewer

import (
	"fmt"
	"testing"

	"github.com/stackloom/stackloom/internal/profiletest"
)

func TestInstructionsLeaveOutWhatATransformDrops(t *testing.T) {
	p := profiletest.Folded(t, "main;a;leaf 6", "main;b;leaf 3", "main;b 1")
	v := newShownProfile(p, "", Options{Count: true})
	for transforms, want := range map[string]uint64{
		"":                                   9,
		fmt.Sprint("ignore_", hashToID("a")): 3,
		fmt.Sprint("focus_", hashToID("a")):  6,
	} {
		answer := answerTo(v, "instructions", fmt.Sprint("function=", hashToID("leaf"), "&transforms=", transforms))
		var got uint64
		for _, part := range answer.(object)["parts"].([]object) {
			for _, row := range part["rows"].([]instructionRow) {
				got += row.Self
			}
		}
		if got != want {
			t.Errorf("%q: the instructions cost %d, want %d", transforms, got, want)
		}
	}
}
