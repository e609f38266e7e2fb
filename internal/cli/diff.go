package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/stackloom/stackloom/internal/compare"
	"github.com/stackloom/stackloom/internal/report"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/quality"
)

// A comparison is the diff command with its flags.
type comparison struct {
	app      *app
	analysis *analysis
	viewer   *viewerFlags
	asJSON   bool
	top      uint16
	limit    float64 // in percent
	hasLimit bool
	inViewer bool
}

func (a *app) diffCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "diff BEFORE AFTER",
		Short: "Show what got slower and faster, matched by name",
		Example: `  stackloom diff perf.data.old perf.data
  stackloom diff main.pprof perf.data --fail-above 5
  stackloom diff --view perf.data.old perf.data`,
		Args: takes(2, 2),
	}
	c := &comparison{app: a}
	flags := command.Flags()
	flags.BoolVar(&c.asJSON, "json", false, "write JSON, with every function")
	flags.Uint16Var(&c.top, "top", 20, "show `N` rows of text; 0 shows all")
	flags.Float64Var(&c.limit, "fail-above", 0,
		"fail if the total, or a function's self cost, grew by more than `PERCENT` of the total before")
	flags.BoolVar(&c.inViewer, "view", false, "open both in the viewer, coloured by the change")
	c.viewer = addViewerFlags(flags)
	c.analysis = a.newAnalysis(command)
	_ = flags.MarkHidden("input")
	command.RunE = action(func(ctx context.Context, args []string) error {
		c.hasLimit = flags.Changed("fail-above")
		before, after := args[0], args[1]
		if err := c.checkFlags(before, after); err != nil {
			return err
		}
		if c.inViewer {
			return c.analysis.view(ctx, c.viewer, []string{after}, []string{before})
		}
		return c.run(ctx, before, after)
	})
	return command
}

func (c *comparison) checkFlags(before, after string) error {
	switch {
	case len(c.analysis.inputs) > 0:
		return usagef("diff takes its two files as arguments, not with -i")
	case before == "-" && after == "-":
		return usagef("standard input can be read only once")
	case c.limit < 0 || math.IsNaN(c.limit):
		return usagef("--fail-above is a percentage of 0 or more")
	case c.inViewer && (c.hasLimit || c.asJSON || c.analysis.output != ""):
		return usagef("--view does not go with --fail-above, --json or -o: run diff again for those")
	}
	return c.analysis.checkFlags()
}

func (c *comparison) run(ctx context.Context, beforePath, afterPath string) error {
	out, err := c.analysis.openOutput([]string{beforePath, afterPath})
	if err != nil {
		return err
	}
	defer out.discard()
	before, err := c.analyse(ctx, "Before: ", beforePath)
	if err != nil {
		return err
	}
	after, err := c.analyse(ctx, "After: ", afterPath)
	if err != nil {
		return err
	}
	diff, err := compare.Compare(before, after, compare.Options{Count: c.analysis.measure.Count})
	if err != nil {
		return err
	}
	err = out.write(func(w io.Writer) error {
		if c.asJSON {
			return diff.JSON(w)
		}
		return diff.Text(w, int(c.top))
	})
	if err != nil || !c.hasLimit {
		return err
	}
	return cmp.Or(checkWholeRun(before, beforePath), checkWholeRun(after, afterPath), c.checkGrowth(diff))
}

// analyse reads one side, and prints its findings after the label.
func (c *comparison) analyse(ctx context.Context, label, path string) (*profile.Profile, error) {
	p, err := c.analysis.analyse(ctx, []string{path})
	if err != nil {
		return nil, err
	}
	if q := quality.By(p, c.analysis.measure); len(q.Findings) > 0 {
		fmt.Fprint(c.app.stderr, label, report.Summary(q))
	}
	return p, nil
}

// checkWholeRun fails if a recording was cut short, since growth cannot be known then.
func checkWholeRun(p *profile.Profile, path string) error {
	if slices.ContainsFunc(p.Inputs, func(input profile.Input) bool { return input.CutShort }) {
		return fmt.Errorf("%s holds only a part of its run, so --fail-above has no verdict: record it again", path)
	}
	return nil
}

func (c *comparison) checkGrowth(diff *compare.Diff) error {
	if name, change := diff.Worst(); change > c.limit {
		return fmt.Errorf("%s grew by %.2f%%, which is above %g%%", name, change, c.limit)
	}
	return nil
}
