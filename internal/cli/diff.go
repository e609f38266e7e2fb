package cli

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/stackloom/stackloom/internal/report"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/quality"
)

func (a *app) diffCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "diff BEFORE AFTER",
		Short:   "Show what got slower and faster, matched by name",
		Example: "  stackloom diff perf.data.old perf.data\n  stackloom diff main.pprof perf.data --fail-above 5\n  stackloom diff --view perf.data.old perf.data",
		Args:    takes(2, 2),
	}
	flags := command.Flags()
	asJSON, top := flags.Bool("json", false, "write JSON, with every function"), flags.Uint16("top", 20, "show `N` rows of text; 0 shows all")
	limit := flags.Float64("fail-above", 0, "fail if the total, or a function's self cost, grew by more than `PERCENT` of the total before")
	inViewer := flags.Bool("view", false, "open both in the viewer, coloured by the change")
	v := a.viewing(command)
	_ = flags.MarkHidden("input")
	command.RunE = action(func(ctx context.Context, args []string) error {
		switch {
		case len(v.inputs) > 0:
			return usagef("diff takes its two files as arguments, not with -i")
		case args[0] == "-" && args[1] == "-":
			return usagef("standard input can be read only once")
		case !(*limit >= 0): // NaN too
			return usagef("--fail-above is a percentage of 0 or more")
		case *inViewer && (flags.Changed("fail-above") || *asJSON || v.output != ""):
			return usagef("--view does not go with --fail-above, --json or -o: run diff again for those")
		}
		if err := v.checkFlags(); err != nil {
			return err
		}
		if *inViewer {
			return v.serve(ctx, args[1:], args[:1])
		}
		out, err := v.openOutput(args)
		if err != nil {
			return err
		}
		defer out.discard()
		var profiles [2]*profile.Profile
		for i := range profiles {
			if profiles[i], err = v.analyse(ctx, args[i:i+1]); err != nil {
				return err
			}
			q := quality.By(profiles[i], profile.Measure{Count: v.countSamples})
			if len(q.Findings) > 0 {
				fmt.Fprint(a.stderr, [...]string{"Before: ", "After: "}[i], report.Summary(q))
			}
		}
		d, err := report.Compare(profiles[0], profiles[1], report.Options{Count: v.countSamples})
		if err != nil {
			return err
		}
		write := func(w io.Writer) error { return d.Text(w, int(*top)) }
		if *asJSON {
			write = d.JSON
		}
		if err := out.write(write); err != nil || !flags.Changed("fail-above") {
			return err
		}
		return gate(d, *limit, profiles, args)
	})
	return command
}

// gate fails if anything grew by more than the limit, or if that cannot be known.
func gate(d *report.Diff, limit float64, profiles [2]*profile.Profile, paths []string) error {
	for i, p := range profiles {
		if slices.ContainsFunc(p.Inputs, func(input profile.Input) bool { return input.CutShort }) {
			return fmt.Errorf("%s holds only a part of its run, so --fail-above has no verdict: record it again", paths[i])
		}
	}
	if name, change := d.Worst(); change > limit {
		return fmt.Errorf("%s grew by %.2f%%, which is above %g%%", name, change, limit)
	}
	return nil
}
