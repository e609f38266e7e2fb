package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stackloom/stackloom"
	"github.com/stackloom/stackloom/internal/pathname"
	"github.com/stackloom/stackloom/internal/report"
	"github.com/stackloom/stackloom/internal/viewer"
	"github.com/stackloom/stackloom/profile"
)

// A viewing is the flags of the commands that can open the viewer.
type viewing struct {
	*analysis
	port   uint16
	noOpen bool
}

func (a *app) viewing(command *cobra.Command) *viewing {
	v := &viewing{}
	command.Flags().Uint16Var(&v.port, "port", 0, "the viewer's `PORT` on 127.0.0.1 (default: any free one)")
	command.Flags().BoolVar(&v.noOpen, "no-open", false, "only print the viewer's address")
	v.analysis = a.newAnalysis(command)
	return v
}

func (a *app) viewCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "view [FILE...]",
		Short:   "Explore timelines, flame graphs and source lines in the browser",
		Example: "  stackloom view\n  stackloom view --no-open --port 8080 app.data",
	}
	v := a.viewing(command)
	_ = command.Flags().MarkHidden("output")
	command.RunE = action(func(ctx context.Context, args []string) error {
		if v.output != "" {
			return usagef("view writes no file: use export")
		}
		paths, err := v.paths(args)
		if err != nil {
			return err
		}
		return v.serve(ctx, paths, nil)
	})
	return command
}

// serve answers until it is interrupted. The page opens at once, and shows the analysis's progress.
func (v *viewing) serve(ctx context.Context, paths, baseline []string) error {
	for _, path := range slices.Concat(paths, baseline) {
		if _, err := os.Stat(path); err != nil && path != "-" { // before a browser opens for nothing
			return fmt.Errorf("%s: %w", path, pathname.Cause(err))
		}
	}
	server, err := viewer.Listen(ctx, v.port, strings.Join(paths, ", "))
	if err != nil {
		return fmt.Errorf("%w: choose another --port, or leave it out", err)
	}
	defer server.Close()
	fmt.Fprintln(v.stdout, server.URL)
	if hasScreen() && !v.noOpen {
		remove, err := v.openBrowser(server.URL)
		if err != nil {
			fmt.Fprintf(v.stderr, "stackloom: no browser was started (%v): open the address yourself\n", err)
		} else {
			defer remove()
		}
	}
	v.observe = func(p stackloom.Progress) { server.Progress(describeProgress(p)) }
	var before *profile.Profile
	if baseline != nil {
		if before, err = v.analyse(ctx, baseline); err != nil {
			return err
		}
	} else {
		v.Preview = func(p *profile.Profile) {
			_ = v.chooseWeight(p) // any failure comes again with the final profile
			server.Show(p, viewer.Options{Provisional: true, Count: v.countSamples, Sysroot: v.Sysroot})
		}
	}
	p, err := v.analyse(ctx, paths)
	if err != nil {
		return err
	}
	if before != nil {
		if err := report.Comparable(before, p, report.Options{Count: v.countSamples}); err != nil {
			return err
		}
		if why := report.WhyNotByFunction(before, p, report.Options{Count: v.countSamples}); why != "" {
			return errors.New(why)
		}
	}
	server.Show(p, viewer.Options{Baseline: before, BaselineTitle: strings.Join(baseline, ", "), Count: v.countSamples, Sysroot: v.Sysroot})
	fmt.Fprintln(v.stderr, "Press Ctrl-C to stop.")
	<-ctx.Done()
	return nil
}
