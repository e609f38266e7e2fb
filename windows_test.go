package stackloom_test

import (
	"encoding/hex"
	"slices"
	"testing"
	"time"

	"github.com/stackloom/stackloom"
	"github.com/stackloom/stackloom/internal/testenv"
	"github.com/stackloom/stackloom/profile"
)

func analyzeCorpusTrace(t *testing.T) *profile.Profile {
	t.Helper()
	return analyzeSource(t, stackloom.File(testenv.Corpus(t, "etl", "net.4.5.2.x64.etl")), stackloom.Options{})
}

// The expected time is in the baseline beside the trace, to a hundredth of a second.
func TestTheCorpusTraceHasItsStart(t *testing.T) {
	want := time.Date(2020, time.July, 29, 0, 7, 0, 620_000_000, time.UTC)
	if got := analyzeCorpusTrace(t).Inputs[0].Start; !got.Truncate(10 * time.Millisecond).Equal(want) {
		t.Errorf("the trace starts at %v, want %v", got, want)
	}
}

func TestTheCorpusTrace(t *testing.T) {
	p := analyzeCorpusTrace(t)
	withoutStack := 0
	for _, s := range p.Samples {
		if s.Stop == profile.NoCallGraph {
			withoutStack++
		}
	}
	if len(p.Samples) != 6320 || withoutStack != 2 || p.Events[0].Weight != 6320*1_000_000 {
		t.Errorf("%d samples, %d without a stack, weighing %d", len(p.Samples), withoutStack, p.Events[0].Weight)
	}
	const ntdllID = "dfd883ec5955e046b630133ebd97926602000000"
	isNtdll := func(m profile.Module) bool { return m.Name == "ntdll.dll" && hex.EncodeToString(m.ID) == ntdllID }
	if !slices.ContainsFunc(p.Modules, isNtdll) {
		t.Error("ntdll.dll is missing")
	}
	if !slices.ContainsFunc(p.Threads, func(t profile.Thread) bool { return t.Name == "PerfView.exe" }) {
		t.Error("PerfView.exe is missing")
	}
}
