package cli

import (
	"context"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/stackloom/stackloom/export"
	"github.com/stackloom/stackloom/internal/viewer"
	"github.com/stackloom/stackloom/profile"
)

// htmlFormat is the viewer as one file. It has no Write, as it needs more than a profile: see htmlFlags.write.
var htmlFormat = export.Format{Name: "html", Extensions: []string{".html", ".htm"}, AllEvents: true}

// htmlFlags belong to the commands that can write the viewer as one file.
type htmlFlags struct {
	analysis   *analysis
	withSource bool
}

func (s *analysis) addHTMLFlags(flags *pflag.FlagSet) *htmlFlags {
	h := &htmlFlags{analysis: s}
	flags.BoolVar(&h.withSource, "with-source", false, "put the source lines that have a cost into html")
	s.addSourceMapFlag(flags)
	return h
}

func (h *htmlFlags) check(format string) error {
	if h.withSource && format != htmlFormat.Name {
		return usagef("--with-source is for html")
	}
	return nil
}

func (h *htmlFlags) export(ctx context.Context, args []string) error {
	return h.analysis.run(ctx, args, func(w io.Writer, p *profile.Profile) error {
		paths, err := h.analysis.recordings(args)
		if err != nil {
			return err
		}
		return h.write(w, titledProfile{p, paths}, titledProfile{})
	})
}

// A titledProfile is a profile with the paths of its recordings.
type titledProfile struct {
	*profile.Profile
	paths []string
}

// title leaves out the folders, which mean nothing to whoever gets the file.
func (p titledProfile) title() string {
	var names []string
	for _, path := range p.paths {
		names = append(names, filepath.Base(path))
	}
	return strings.Join(names, ", ")
}

// write takes a baseline without a profile to mean that there is nothing to compare with.
func (h *htmlFlags) write(w io.Writer, shown, baseline titledProfile) error {
	options := viewer.FileOptions{Options: h.analysis.viewerOptions(), Title: shown.title(), WithSource: h.withSource}
	// The page only lists these. They have been applied, so that the file lacks what they dropped.
	options.Command.Transforms = h.analysis.repeatFlags(nil).Transforms
	options.Baseline = baseline.Profile
	options.BaselineTitle = baseline.title()
	return viewer.WriteFile(w, shown.Profile, options)
}
