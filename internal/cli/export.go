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

func exportFormats() []export.Format { return append(export.Formats(), htmlFormat) }

func formatNames() (names []string) {
	for _, f := range exportFormats() {
		names = append(names, f.Name)
	}
	return names
}

func chooseFormat(name, output string) (export.Format, error) {
	if name == "" && meansStandardOutput(output) {
		return export.Formats()[0], nil
	}
	for _, f := range exportFormats() {
		hasExtension := func(extension string) bool { return strings.HasSuffix(strings.ToLower(output), extension) }
		if strings.EqualFold(name, f.Name) || name == "" && slices.ContainsFunc(f.Extensions, hasExtension) {
			return f, nil
		}
	}
	choices := strings.Join(formatNames(), ", ")
	if name == "" {
		const message = "the name %q does not tell the format: add --format with one of %s"
		return export.Format{}, usagef(message, output, choices)
	}
	return export.Format{}, usagef("--format is one of %s, not %q", choices, name)
}

func (a *app) exportCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "export [FILE...]",
		Short: "Write the stacks for another tool; several recordings are merged",
		Example: `  stackloom export -o profile.pprof
  stackloom export -o flame.svg
  stackloom export -o profile.html`,
	}
	name := command.Flags().StringP("format", "f", "",
		"`"+strings.Join(formatNames(), "|")+"` (default: by the extension of -o, else folded)")
	timestamps := command.Flags().Bool("timestamps", false,
		"keep each sample's time in pprof, so that the file reopens with its timeline")
	s := a.newAnalysis(command)
	html := s.addHTMLFlags(command.Flags())
	command.RunE = action(func(ctx context.Context, args []string) error {
		f, err := chooseFormat(*name, s.output)
		switch {
		case err != nil:
			return err
		case *timestamps && f.WriteWithTimes == nil:
			return usagef("--timestamps is for pprof")
		case f.Binary && meansStandardOutput(s.output) && isTerminal(a.stdout):
			return usagef("%s is binary: write it to a file with -o", f.Name)
		}
		if err := html.check(f.Name); err != nil {
			return err
		}
		if f.Name == htmlFormat.Name {
			return html.export(ctx, args)
		}
		write := f.Write
		if f.ShowsTime {
			s.wall = wallPreferred
		}
		if *timestamps {
			write = f.WriteWithTimes
			s.wall = wallAdded
		}
		return s.run(ctx, args, func(w io.Writer, p *profile.Profile) error {
			a.warnOfOmittedEvents(f, p)
			return write(w, p, s.measure)
		})
	})
	return command
}

func (a *app) warnOfOmittedEvents(f export.Format, p *profile.Profile) {
	if f.AllEvents || len(p.Events) <= 1 {
		return
	}
	var omitted []string
	for _, event := range p.Events[1:] {
		omitted = append(omitted, event.Name)
	}
	choices := strings.Join(omitted, " or ")
	a.warn(fmt.Sprintf("%s holds one event, here %s; choose %s with --event", f.Name, p.Events[0].Name, choices))
}
