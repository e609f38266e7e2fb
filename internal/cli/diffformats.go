package cli

import (
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stackloom/stackloom/internal/compare"
)

// A diffFormat is a form in which diff writes its result.
type diffFormat struct {
	name       string
	extensions []string
	write      func(*compare.Diff, io.Writer, compare.Layout) error
}

// diffFormats has the default first.
var diffFormats = []diffFormat{
	{name: "text", write: (*compare.Diff).Text},
	{name: "json", extensions: []string{".json"}, write: writeDiffAsJSON},
	{name: "markdown", extensions: []string{".md", ".markdown"}, write: (*compare.Diff).Markdown},
	{name: "svg", extensions: []string{".svg"}, write: (*compare.Diff).SVG},
	{name: htmlFormat.Name, extensions: htmlFormat.Extensions}, // see comparison.writeHTML
}

func writeDiffAsJSON(diff *compare.Diff, w io.Writer, _ compare.Layout) error { return diff.JSON(w) }

func diffFormatNames(separator string) string {
	var names []string
	for _, f := range diffFormats {
		names = append(names, f.name)
	}
	return strings.Join(names, separator)
}

func chooseDiffFormat(name, output string) (diffFormat, error) {
	extension := strings.ToLower(filepath.Ext(output))
	for _, f := range diffFormats {
		if strings.EqualFold(name, f.name) || name == "" && slices.Contains(f.extensions, extension) {
			return f, nil
		}
	}
	if name != "" {
		return diffFormat{}, usagef("--format is one of %s, not %q", diffFormatNames(", "), name)
	}
	return diffFormats[0], nil
}
