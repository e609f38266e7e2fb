package export_test

import (
	"io"
	"strings"
	"testing"

	"github.com/stackloom/stackloom/export"
	"github.com/stackloom/stackloom/internal/profiletest"
	"github.com/stackloom/stackloom/profile"
)

func TestChromeMakesUpNoTimeline(t *testing.T) {
	p := profiletest.Folded(t, "main;a 2", "main;b 1")
	for i := range p.Samples {
		p.Samples[i].Time = int64(i) * int64(profiletest.Period)
	}
	if err := export.Chrome(io.Discard, p, profile.Measure{}); err != nil {
		t.Errorf("with times: %v", err)
	}
	for i := range p.Samples {
		p.Samples[i].Time = 0
	}
	err := export.Chrome(io.Discard, p, profile.Measure{})
	if err == nil || !strings.Contains(err.Error(), "no times") {
		t.Errorf("without times: got %v, want a refusal", err)
	}
}
