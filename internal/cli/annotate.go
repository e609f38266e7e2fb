package cli

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/stackloom/stackloom/internal/annotate"
	"github.com/stackloom/stackloom/internal/shortname"
	"github.com/stackloom/stackloom/internal/table"
	"github.com/stackloom/stackloom/profile"
)

func (a *app) annotateCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "annotate FUNCTION [FILE...]",
		Short: "Show the cost of each source line and instruction of a function",
		Example: "  stackloom annotate parse\n  stackloom annotate --all 'Table::insert' app.data\n" +
			"  stackloom annotate --source-map /build/app=. parse",
	}
	var options annotate.TextOptions
	command.Flags().BoolVar(&options.All, "all", false, "show every line and instruction, not only the hot parts")
	s := a.newAnalysis(command)
	s.addSourceMapFlag(command.Flags())
	command.RunE = action(func(ctx context.Context, args []string) error {
		if len(args) == 0 || args[0] == "" {
			return usagef("name a function to annotate: stackloom report lists them")
		}
		return s.run(ctx, args[1:], func(w io.Writer, p *profile.Profile) error {
			return s.annotate(ctx, w, p, args[0], options)
		})
	})
	return command
}

func (s *analysis) annotate(
	ctx context.Context, w io.Writer, p *profile.Profile, query string, options annotate.TextOptions,
) error {
	measure := s.measure
	isOfCPU := func(e profile.Event) bool { return e.Samples > 0 && !e.Switch }
	measure.Event = profile.EventID(max(slices.IndexFunc(p.Events, isOfCPU), 0))
	options.Names = shortname.New(p)
	options.Screen = table.ScreenOf(w)
	catalogue := annotate.NewCatalogue(p, measure, options.Names)
	functions, err := catalogue.Find(query)
	if err != nil {
		return err
	}
	options.Others = functions[1:]
	sources, binaries := s.openSources(ctx, p)
	defer binaries.Close()
	annotator := annotate.Annotator{Catalogue: catalogue, Binaries: binaries, Sources: sources}
	annotation, err := annotator.Annotate(functions[0])
	if err != nil {
		return fmt.Errorf("%s: %w", functions[0].Module, err)
	}
	return annotate.Text(w, annotation, options)
}
