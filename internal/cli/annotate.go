package cli

import (
	"cmp"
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
		var failure error // run would call it a failure to write
		err := s.run(ctx, args[1:], func(w io.Writer, p *profile.Profile) error {
			var annotation *annotate.Annotation
			options.Screen = table.ScreenOf(w)
			annotation, options.Others, failure = s.annotate(ctx, p, args[0])
			if failure != nil {
				return failure
			}
			return annotate.Text(w, annotation, options)
		})
		return cmp.Or(failure, err)
	})
	return command
}

// annotate takes the likeliest function for a query, and returns the others that match too.
func (s *analysis) annotate(
	ctx context.Context, p *profile.Profile, query string,
) (*annotate.Annotation, []annotate.Function, error) {
	measure := s.measure
	isOfCPU := func(e profile.Event) bool { return e.Samples > 0 && !e.Switch }
	measure.Event = profile.EventID(max(slices.IndexFunc(p.Events, isOfCPU), 0))
	catalogue := annotate.NewCatalogue(p, measure, shortname.New(p), s.transform.OwnCode...)
	functions, err := catalogue.Find(query)
	if err != nil {
		return nil, nil, err
	}
	sources, binaries := s.openSources(ctx, p)
	defer binaries.Close()
	annotator := annotate.Annotator{Catalogue: catalogue, Binaries: binaries, Sources: sources}
	annotation, err := annotator.Annotate(functions[0])
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", functions[0].Module, err)
	}
	return annotation, functions[1:], nil
}
