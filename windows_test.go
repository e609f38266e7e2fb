package stackloom_test

import (
	"encoding/hex"
	"slices"
	"testing"

	"github.com/stackloom/stackloom"
	"github.com/stackloom/stackloom/internal/testenv"
	"github.com/stackloom/stackloom/profile"
)

func analyzeCorpusTrace(t *testing.T) *profile.Profile {
	t.Helper()
	return analyzeSource(t, stackloom.File(testenv.Corpus(t, "etl", "net.4.5.2.x64.etl")), stackloom.Options{})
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
