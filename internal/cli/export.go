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
	showsTime  bool // so it has the sleeps too, if there are any
}

// The first is the default.
var formats = []format{
	{name: "folded", extensions: []string{".folded", ".collapsed", ".txt"}, write: export.Folded},
	{name: "pprof", extensions: []string{".pprof", ".prof", ".pb", ".pb.gz", ".pprof.gz"}, write: export.Pprof, binary: true, allEvents: true},
	{name: "chrome", extensions: []string{".json"}, write: export.Chrome, showsTime: true},
	{name: "svg", extensions: []string{".svg"}, write: export.SVG},
}

func formatNames() (names []string) {
	for _, f := range formats {
		names = append(names, f.name)
	}
	return names
}

func chooseFormat(name, output string) (format, error) {
	if name == "" && (output == "" || output == "-") {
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
	name := command.Flags().StringP("format", "f", "", "`"+strings.Join(formatNames(), "|")+"` (default: by the extension of -o, else folded)")
	timestamps := command.Flags().Bool("timestamps", false, "keep each sample's time in pprof, so that the file reopens with its timeline")
	s := a.newAnalysis(command)
	command.RunE = action(func(ctx context.Context, args []string) error {
		f, err := chooseFormat(*name, s.output)
		if err != nil {
			return err
		}
		if *timestamps && f.name != "pprof" {
			return usagef("--timestamps is for pprof")
		} else if *timestamps {
			f.write = export.PprofWithTimes
		}
		s.prefersWall, s.addsWall = f.showsTime, *timestamps
		if f.binary && (s.output == "" || s.output == "-") && terminalWidth(a.stdout) > 0 {
			return usagef("%s is binary: write it to a file with -o", f.name)
		}
		return s.run(ctx, args, func(w io.Writer, p *profile.Profile) error {
			if !f.allEvents && len(p.Events) > 1 {
				var others []string
				for _, event := range p.Events[1:] {
					others = append(others, event.Name)
				}
				a.warn(fmt.Sprintf("%s holds one event, here %s; choose %s with --event", f.name, p.Events[0].Name, strings.Join(others, " or ")))
			}
			return f.write(w, p, profile.Measure{Count: s.countSamples})
		})
	})
	return command
}
