package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stackloom/stackloom/internal/compare"
	"github.com/stackloom/stackloom/internal/report"
	"github.com/stackloom/stackloom/internal/table"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/quality"
)

// A comparison is the diff command with its flags.
type comparison struct {
	app       *app
	analysis  *analysis
	viewer    *viewerFlags
	html      *htmlFlags
	format    string
	asJSON    bool
	lines     bool
	fullNames bool
	top       uint16
	limit     float64 // in percent
	hasLimit  bool
	inViewer  bool

	before, after []string // paths
}

func (a *app) diffCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "diff BEFORE AFTER",
		Short: "Show what got slower and faster, and whether that is more than noise",
		Example: `  stackloom diff perf.data.old perf.data
  stackloom diff --before old*.data --after new*.data
  stackloom diff main.data perf.data --fail-above 5 -o comment.md
  stackloom diff --view perf.data.old perf.data`,
	}
	c := &comparison{app: a}
	flags := command.Flags()
	sides := addSideFlags(flags)
	flags.StringVarP(&c.format, "format", "f", "",
		"`"+diffFormatNames("|")+"` (default: by the extension of -o, else text)")
	flags.BoolVar(&c.asJSON, "json", false, "write JSON, with every function")
	flags.BoolVar(&c.lines, "lines", false, "compare source lines too")
	flags.BoolVar(&c.fullNames, "full-names", false, "show names uncut")
	flags.Uint16Var(&c.top, "top", 20, "show `N` rows in each table; 0 shows all, those within the noise too")
	flags.Float64Var(&c.limit, "fail-above", 0,
		"fail if the total, or a function's self cost, really grew by more than `PERCENT` of the total before")
	flags.BoolVar(&c.inViewer, "view", false, "open both in the viewer, coloured by the change")
	c.viewer = addViewerFlags(flags)
	c.analysis = a.newAnalysis(command)
	c.analysis.isOneOfSeveral = true
	c.html = c.analysis.addHTMLFlags(flags)
	_ = flags.MarkHidden("input")
	command.RunE = action(func(ctx context.Context, args []string) (err error) {
		c.hasLimit = flags.Changed("fail-above")
		if c.before, c.after, err = sides.paths(args); err != nil {
			return err
		}
		if err := c.checkFlags(); err != nil {
			return err
		}
		if c.inViewer {
			return c.analysis.view(ctx, c.viewer, c.after, c.before)
		}
		return c.run(ctx)
	})
	return command
}

func (c *comparison) checkFlags() error {
	switch {
	case len(c.analysis.inputs) > 0:
		return usagef("diff takes its files as arguments, or with --before and --after, not with -i")
	case slices.Contains(c.before, "-") && slices.Contains(c.after, "-"):
		return usagef("standard input can be read only once")
	case c.limit < 0 || math.IsNaN(c.limit):
		return usagef("--fail-above is a percentage of 0 or more")
	case c.inViewer && (c.hasLimit || c.asJSON || c.format != "" || c.analysis.output != ""):
		return usagef("--view does not go with --fail-above, --json, --format or -o: run diff again for those")
	case c.asJSON && c.format != "" && !strings.EqualFold(c.format, "json"):
		return usagef("--json does not go with --format %s", c.format)
	}
	if c.asJSON {
		c.format = "json"
	}
	return c.analysis.checkFlags()
}

func (c *comparison) run(ctx context.Context) error {
	format, err := chooseDiffFormat(c.format, c.analysis.output)
	if err != nil {
		return err
	}
	if err := c.html.check(format.name); err != nil {
		return err
	}
	out, err := c.analysis.openOutput(slices.Concat(c.before, c.after))
	if err != nil {
		return err
	}
	defer out.discard()
	before, err := c.analyse(ctx, "Before: ", c.before)
	if err != nil {
		return err
	}
	after, err := c.analyse(ctx, "After: ", c.after)
	if err != nil {
		return err
	}
	options := compare.Options{Count: c.analysis.measure.Count, Lines: c.lines, OwnCode: c.analysis.transform.OwnCode}
	diff, err := compare.Compare(before, after, options)
	if err != nil {
		return err
	}
	layout := compare.Layout{Top: int(c.top), FullNames: c.fullNames, Screen: table.ScreenOf(out.writer)}
	var cutShort error
	if c.hasLimit {
		cutShort = cmp.Or(checkWholeRuns(before, c.before), checkWholeRuns(after, c.after))
		if cutShort == nil {
			layout.Gate = diff.Gate(c.limit, layout)
		}
	}
	err = out.write(func(w io.Writer) error {
		if format.name == htmlFormat.Name {
			return c.writeHTML(w, diff, before, after)
		}
		return format.write(diff, w, layout)
	})
	if err != nil {
		return err
	}
	return cmp.Or(cutShort, c.enforce(layout.Gate))
}

func (c *comparison) writeHTML(w io.Writer, diff *compare.Diff, before, after *profile.Profile) error {
	if diff.Withheld != "" {
		return errors.New(diff.Withheld)
	}
	return c.html.write(w, titledProfile{after, c.after}, titledProfile{before, c.before})
}

// analyse reads one side, and prints its findings after the label.
func (c *comparison) analyse(ctx context.Context, label string, paths []string) (*profile.Profile, error) {
	p, err := c.analysis.analyse(ctx, paths)
	if err != nil {
		return nil, err
	}
	if q := quality.By(p, c.analysis.measure); len(q.Findings) > 0 {
		fmt.Fprint(c.app.stderr, label, report.Summary(q))
	}
	return p, nil
}

// checkWholeRuns fails if a recording was cut short, since growth cannot be known then.
func checkWholeRuns(p *profile.Profile, paths []string) error {
	cut := slices.IndexFunc(p.Inputs, func(input profile.Input) bool { return input.CutShort })
	if cut < 0 {
		return nil
	}
	if len(p.Inputs) == len(paths) { // otherwise a file was merged from several, and any may be the one
		paths = paths[cut : cut+1]
	}
	return fmt.Errorf("%s holds only a part of its run, so --fail-above has no verdict: record it again",
		strings.Join(paths, " or "))
}

func (c *comparison) enforce(gate compare.Gate) error {
	if gate.Fails {
		return errors.New(gate.Message)
	}
	if gate.Message != "" {
		c.app.warn(gate.Message)
	}
	return nil
}
