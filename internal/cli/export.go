package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stackloom/stackloom/export"
	"github.com/stackloom/stackloom/profile"
)

type format struct {
	name       string
	extensions []string
	write      func(io.Writer, *profile.Profile, profile.Measure) error
	binary     bool
	allEvents  bool
	wall       wallUse
}

// The first is the default.
var formats = []format{
	{name: "folded", extensions: []string{".folded", ".collapsed", ".txt"}, write: export.Folded},
	{
		name:       "pprof",
		extensions: []string{".pprof", ".prof", ".pb", ".pb.gz", ".pprof.gz"},
		write:      export.Pprof,
		binary:     true,
		allEvents:  true,
	},
	{name: "chrome", extensions: []string{".json"}, write: export.Chrome, wall: wallPreferred},
	{name: "svg", extensions: []string{".svg"}, write: export.SVG},
}

func formatNames() (names []string) {
	for _, f := range formats {
		names = append(names, f.name)
	}
	return names
}

func chooseFormat(name, output string) (format, error) {
	if name == "" && meansStandardOutput(output) {
		return formats[0], nil
	}
	for _, f := range formats {
		hasExtension := func(extension string) bool { return strings.HasSuffix(strings.ToLower(output), extension) }
		if strings.EqualFold(name, f.name) || name == "" && slices.ContainsFunc(f.extensions, hasExtension) {
			return f, nil
		}
	}
	choices := strings.Join(formatNames(), ", ")
	if name == "" {
		return format{}, usagef("the name %q does not tell the format: add --format with one of %s", output, choices)
	}
	return format{}, usagef("--format is one of %s, not %q", choices, name)
}

func (a *app) exportCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "export [FILE...]",
		Short:   "Write the stacks for another tool; several recordings are merged",
		Example: "  stackloom export -o profile.pprof\n  stackloom export -o flame.svg",
	}
	name := command.Flags().StringP("format", "f", "",
		"`"+strings.Join(formatNames(), "|")+"` (default: by the extension of -o, else folded)")
	timestamps := command.Flags().Bool("timestamps", false,
		"keep each sample's time in pprof, so that the file reopens with its timeline")
	s := a.newAnalysis(command)
	command.RunE = action(func(ctx context.Context, args []string) error {
		f, err := chooseFormat(*name, s.output)
		switch {
		case err != nil:
			return err
		case *timestamps && f.name != "pprof":
			return usagef("--timestamps is for pprof")
		case f.binary && meansStandardOutput(s.output) && isTerminal(a.stdout):
			return usagef("%s is binary: write it to a file with -o", f.name)
		}
		if *timestamps {
			f.write = export.PprofWithTimes
			f.wall = wallAdded
		}
		s.wall = f.wall
		return s.run(ctx, args, func(w io.Writer, p *profile.Profile) error {
			a.warnOfOmittedEvents(f, p)
			return f.write(w, p, s.measure)
		})
	})
	return command
}

func (a *app) warnOfOmittedEvents(f format, p *profile.Profile) {
	if f.allEvents || len(p.Events) <= 1 {
		return
	}
	var omitted []string
	for _, event := range p.Events[1:] {
		omitted = append(omitted, event.Name)
	}
	choices := strings.Join(omitted, " or ")
	a.warn(fmt.Sprintf("%s holds one event, here %s; choose %s with --event", f.name, p.Events[0].Name, choices))
}
