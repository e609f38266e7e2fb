package export_test

import (
	"bytes"
	"encoding/xml"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stackloom/stackloom/export"
	"github.com/stackloom/stackloom/internal/profiletest"
)

type drawnBox struct {
	Width   string `xml:"width,attr"`
	Tooltip string `xml:"title"`
	Rect    struct {
		Fill string `xml:"fill,attr"`
	} `xml:"rect"`
}

func (b drawnBox) String() string {
	hue, _, _ := strings.Cut(b.Rect.Fill, ",")
	colour := map[string]string{"hsl(4": "red", "hsl(215": "blue", "#ccc": "grey"}[hue]
	return colour + " " + b.Width + " " + strings.ReplaceAll(b.Tooltip, "\n", ": ")
}

func TestDiffSVGShowsBothSidesPerRun(t *testing.T) {
	before := profiletest.Folded(t, "main;grown 20", "main;old<&> 40", "main;steady 30")
	before.Inputs[0].Repeats = 1
	after := profiletest.Folded(t, "main;grown 30", "main;fresh 8", "main;steady 16")
	trends := map[string]export.Trend{"grown": export.Slower, "fresh": export.Slower, "old<&>": export.Faster}
	var file bytes.Buffer
	err := export.DiffSVG(&file, export.Comparison{
		Before:   before,
		After:    after,
		Total:    export.Slower,
		Function: func(title string) (self, total export.Trend) { return trends[title], export.WithinNoise },
	})
	if err != nil {
		t.Fatal(err)
	}
	var page struct {
		Title string     `xml:"title"`
		Boxes []drawnBox `xml:"g>svg"`
	}
	if err := xml.Unmarshal(file.Bytes(), &page); err != nil {
		t.Fatal(err)
	}
	got := []string{page.Title}
	for _, box := range page.Boxes {
		got = append(got, box.String())
	}
	want := []string{ // 99 ms share 99% of the width
		"cpu-clock per run: 45.0 ms before, 54.0 ms after (1.20×, slower)",
		"grey 45.00000% main: 45.0 ms before, 54.0 ms after (1.20×, within the noise)",
		"blue 20.00000% old<&>: 20.0 ms before, 0 ns after (gone, faster)",
		"grey 15.00000% steady: 15.0 ms before, 16.0 ms after (1.07×, within the noise)",
		"red 10.00000% grown: 10.0 ms before, 30.0 ms after (3.00×, slower)",
		"grey 54.00000% main: 45.0 ms before, 54.0 ms after (1.20×, within the noise)",
		"red 30.00000% grown: 10.0 ms before, 30.0 ms after (3.00×, slower)",
		"grey 16.00000% steady: 15.0 ms before, 16.0 ms after (1.07×, within the noise)",
		"red 8.00000% fresh: 0 ns before, 8.00 ms after (new, slower)",
	}
	if difference := cmp.Diff(want, got); difference != "" {
		t.Error(difference)
	}
}
