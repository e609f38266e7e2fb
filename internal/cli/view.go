package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/stackloom/stackloom"
	"github.com/stackloom/stackloom/internal/compare"
	"github.com/stackloom/stackloom/internal/pathname"
	"github.com/stackloom/stackloom/internal/viewer"
	"github.com/stackloom/stackloom/profile"
)

// viewerFlags belong to the commands that can open the viewer.
type viewerFlags struct {
	port   uint16
	noOpen bool
}

func addViewerFlags(flags *pflag.FlagSet) *viewerFlags {
	v := &viewerFlags{}
	flags.Uint16Var(&v.port, "port", 0, "the viewer's `PORT` on 127.0.0.1 (default: any free one)")
	flags.BoolVar(&v.noOpen, "no-open", false, "only print the viewer's address")
	return v
}

func (a *app) viewCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "view [FILE...]",
		Short:   "Explore timelines, flame graphs and source lines in the browser",
		Example: "  stackloom view\n  stackloom view --no-open --port 8080 app.data",
	}
	flags := addViewerFlags(command.Flags())
	s := a.newAnalysis(command)
	s.addSourceMapFlag(command.Flags())
	_ = command.Flags().MarkHidden("output")
	command.RunE = action(func(ctx context.Context, args []string) error {
		if s.output != "" {
			return usagef("view writes no file: use export")
		}
		if err := s.checkFlags(); err != nil {
			return err
		}
		paths, err := s.recordings(args)
		if err != nil {
			return err
		}
		return s.view(ctx, flags, paths, nil)
	})
	return command
}

// view serves the viewer until it is interrupted. The page opens at once, and shows the analysis's progress.
// The baseline, if any, is the recordings to compare with.
func (s *analysis) view(ctx context.Context, flags *viewerFlags, paths, baseline []string) error {
	for _, path := range slices.Concat(paths, baseline) {
		if _, err := os.Stat(path); err != nil && path != "-" { // before a browser opens for nothing
			return fmt.Errorf("%s: %w", path, pathname.Cause(err))
		}
	}
	server, err := viewer.Listen(ctx, flags.port, strings.Join(paths, ", "))
	if err != nil {
		return fmt.Errorf("%w: choose another --port, or leave it out", err)
	}
	defer server.Close()
	fmt.Fprintln(s.app.stdout, server.URL)
	if hasScreen() && !flags.noOpen {
		remove, err := s.app.openBrowser(server.URL)
		if err != nil {
			fmt.Fprintf(s.app.stderr, "stackloom: no browser was started (%v): open the address yourself\n", err)
		} else {
			defer remove()
		}
	}
	s.viewerTransforms = true
	s.onProgress = func(p stackloom.Progress) { server.Progress(describeProgress(p)) }
	if baseline == nil {
		err = s.showProfile(ctx, server, paths)
	} else {
		err = s.showComparison(ctx, server, paths, baseline)
	}
	if err != nil {
		return err
	}
	fmt.Fprintln(s.app.stderr, "Press Ctrl-C to stop.")
	<-ctx.Done()
	return nil
}

func (s *analysis) viewerOptions() viewer.Options {
	return viewer.Options{
		Count:    s.measure.Count,
		Given:    profile.Transform{OwnCode: s.transform.OwnCode},
		Sources:  s.sourceOptions(),
		Binaries: s.binaryOptions(),
	}
}

func (s *analysis) showProfile(ctx context.Context, server *viewer.Server, paths []string) error {
	s.options.Preview = func(p *profile.Profile) {
		// Any failure or warning comes again with the final profile.
		if reshaped, err := s.reshape(p, func(string) {}); err == nil {
			p = reshaped
		}
		options := s.optionsWithTransforms(reportCommandLine(paths), p)
		options.Provisional = true
		server.Show(p, options)
	}
	p, err := s.analyse(ctx, paths)
	if err != nil {
		return err
	}
	server.Show(p, s.optionsWithTransforms(reportCommandLine(paths), p))
	return nil
}

func (s *analysis) showComparison(ctx context.Context, server *viewer.Server, paths, baseline []string) error {
	before, err := s.analyse(ctx, baseline)
	if err != nil {
		return err
	}
	after, err := s.analyse(ctx, paths)
	if err != nil {
		return err
	}
	compareOptions := compare.Options{Count: s.measure.Count}
	if err := compare.Comparable(before, after, compareOptions); err != nil {
		return err
	}
	if why := compare.WhyNotByFunction(before, after, compareOptions); why != "" {
		return errors.New(why)
	}
	options := s.optionsWithTransforms(diffCommandLine(baseline, paths), before, after)
	options.Baseline = before
	options.BaselineTitle = strings.Join(baseline, ", ")
	server.Show(after, options)
	return nil
}
