package export_test

import (
	"strings"
	"testing"

	"github.com/stackloom/stackloom/export"
	"github.com/stackloom/stackloom/internal/profiletest"
	"github.com/stackloom/stackloom/profile"
)

func TestSVGHasShortLabelsAndFullTooltips(t *testing.T) {
	p := profiletest.Folded(t, "main 1")
	p.Functions[0].Name = "int Cart<Apple>::total(long)"
	var out strings.Builder
	if err := export.SVG(&out, p, profile.Measure{}); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"<title>int Cart&lt;Apple&gt;::total(long)\n", ">Cart&lt;…&gt;::total</text>"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("the graph lacks %q", want)
		}
	}
}
