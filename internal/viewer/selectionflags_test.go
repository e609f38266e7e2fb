package viewer

import (
	"strings"
	"testing"
)

func TestACommandTellsThreadsOfOneIDApart(t *testing.T) {
	tracks := make([]track, 3)
	for i, tid := range []int32{7, 7, 8} {
		tracks[i].PID = int32(i + 1)
		tracks[i].TID = tid
	}
	for want, selected := range map[string][]int{
		"report --tid 8":         {2},
		"report --pid 2 --tid 7": {1},
		"report --tid 7,8":       {2, 1, 0},
	} {
		if got := strings.Join(withThreads([]string{"report", "--tid=9"}, tracks, selected), " "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
