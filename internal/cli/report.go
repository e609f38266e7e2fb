package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/stackloom/stackloom/internal/report"
	"github.com/stackloom/stackloom/profile"
)

func (a *app) reportCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "report [FILE...]",
		Short:   "Show the hottest functions, their callers and callees, and the quality of the stacks",
		Example: "  stackloom report\n  stackloom report --json --comm worker app.data",
	}
	command.RunE = action(a.newReporter(command).run)
	return command
}

// A reporter is the report command with its flags, which demo shares.
type reporter struct {
	analysis *analysis
	options  report.Options
	asJSON   bool
}

func (a *app) newReporter(command *cobra.Command) *reporter {
	r := &reporter{}
	command.Flags().BoolVar(&r.asJSON, "json", false, "write JSON, with every function")
	command.Flags().BoolVar(&r.options.Lines, "lines", false, "show the cost of each source line")
	command.Flags().IntVar(&r.options.Top, "top", 20, "show `N` rows of text; 0 shows all")
	r.analysis = a.newAnalysis(command)
	return r
}

func (r *reporter) run(ctx context.Context, args []string) error {
	if r.options.Top < 0 {
		return usagef("--top cannot be negative")
	}
	r.analysis.resultHasSummary = !r.asJSON
	return r.analysis.run(ctx, args, func(w io.Writer, p *profile.Profile) error {
		r.options.Count = r.analysis.measure.Count
		r.options.Width = terminalWidth(w)
		if r.asJSON {
			return report.JSON(w, p, r.options)
		}
		return report.Text(w, p, r.options)
	})
}
