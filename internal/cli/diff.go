package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/stackloom/stackloom/internal/report"
	"github.com/stackloom/stackloom/profile"
)

func (a *app) diffCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "diff BEFORE AFTER",
		Short:   "Show what got slower and faster, matched by name",
		Example: "  stackloom diff perf.data.old perf.data\n  stackloom diff main.pprof perf.data --fail-above 5",
		Args:    cobra.ExactArgs(2),
	}
	flags := command.Flags()
	asJSON, top := flags.Bool("json", false, "write JSON, with every function"), flags.Uint16("top", 20, "show `N` rows of text; 0 shows all")
	limit := flags.Float64("fail-above", 0, "fail if the total, or a function's self cost, grew by more than `PERCENT` of the total before")
	inViewer := flags.Bool("view", false, "show AFTER in the viewer, coloured by the change")
	v := a.viewing(command)
	command.RunE = action(func(ctx context.Context, args []string) error {
		if err := v.checkFlags(); err != nil {
			return err
		} else if len(v.inputs) > 0 || !(*limit >= 0) || *inViewer && flags.Changed("fail-above") {
			return usagef("diff takes its two files as arguments, and --fail-above a percentage and no --view")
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
			if q := profiles[i].Quality(); len(q.Findings) > 0 {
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
		err = out.write(write)
		if name, change := d.Worst(); err == nil && flags.Changed("fail-above") && change > *limit {
			return fmt.Errorf("%s grew by %.2f%%, which is above %g%%", name, change, *limit)
		}
		return err
	})
	return command
}
