package viewer

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"testing"

	"github.com/stackloom/stackloom/profile"
)

func TestProcessesNestEvenIfAPidIsUsedAgain(t *testing.T) {
	shell := &profile.Parent{PID: 2, Name: "sh", Parent: &profile.Parent{PID: 1, Name: "make"}}
	p := &profile.Profile{
		Events: []profile.Event{{Name: "cpu-clock", Unit: profile.Nanoseconds}},
		Threads: []profile.Thread{
			{PID: 1, TID: 1, Name: "again", Parent: shell},
			{PID: 3, TID: 3, Name: "cc", Parent: shell},
			{PID: 4, TID: 4, Name: "lone"},
		},
		Samples: []profile.Sample{{Weight: 1}, {Weight: 2, Thread: 1}, {Weight: 9, Thread: 2}},
	}
	var got []string
	for _, row := range newShownProfile(p, "", Options{}).byEvent[0].processes() {
		got = append(got, fmt.Sprint(row.Depth, row.PID, row.Weight, row.FamilyWeight, row.FamilyEnd))
	}
	if want := []string{"0 4 9 9 1", "0 1 1 3 4", "1 2 0 2 4", "2 3 2 2 4"}; !slices.Equal(got, want) {
		t.Errorf("depth, pid, weights and end of each: %q, want %q", got, want)
	}
}

// BenchmarkTenThousandProcesses has ten million samples, of children of one process that run eight at a time.
func BenchmarkTenThousandProcesses(b *testing.B) {
	const processes, samplesEach, together = 10_000, 1000, 8
	p := varied(processes * samplesEach)
	parent := &profile.Parent{PID: 1, Name: "make"}
	p.Threads = nil
	for n := range int32(processes) {
		p.Threads = append(p.Threads, profile.Thread{PID: n + 2, TID: n + 2, Name: "cc", Parent: parent})
	}
	for i := range p.Samples {
		p.Samples[i].Thread += profile.ThreadID(i / (samplesEach * together) * together)
	}
	v := newShownProfile(p, "", Options{})
	for _, question := range []string{"overview", "activity"} {
		b.Run(question, func(b *testing.B) {
			for b.Loop() {
				_ = json.NewEncoder(io.Discard).Encode(answerTo(v, question, "families=0&to=125e10&width=400"))
			}
		})
	}
}
