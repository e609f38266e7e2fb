package cli

import (
	"context"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/stackloom/stackloom/internal/hotspots"
	"github.com/stackloom/stackloom/internal/report"
	"github.com/stackloom/stackloom/internal/source"
	"github.com/stackloom/stackloom/internal/table"
	"github.com/stackloom/stackloom/profile"
)

func (a *app) reportCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "report [FILE...]",
		Short:   "Show your costliest lines, the hottest functions, and the quality of the stacks",
		Example: "  stackloom report\n  stackloom report --tree\n  stackloom report --json --comm worker app.data",
	}
	command.RunE = action(a.newReporter(command).run)
	return command
}

// A reporter is the report command with its flags, which demo shares.
type reporter struct {
	analysis *analysis
	options  report.Options
	asJSON   bool
	command  *cobra.Command
}

func (a *app) newReporter(command *cobra.Command) *reporter {
	r := &reporter{command: command}
	flags := command.Flags()
	flags.BoolVar(&r.asJSON, "json", false, "write JSON, with every function")
	flags.BoolVar(&r.options.Lines, "lines", false, "show the cost of each source line")
	flags.BoolVar(&r.options.Tree, "tree", false, "show the call tree")
	flags.StringVar((*string)(&r.options.By), "by", "", "show totals by `process|thread|module|file`")
	flags.IntVar(&r.options.Top, "top", 0, "show `N` rows in each table; 0 shows all")
	flags.BoolVar(&r.options.FullNames, "full-names", false, "show names and paths in full, however long")
	r.analysis = a.newAnalysis(command)
	r.analysis.addSourceMapFlag(flags)
	return r
}

// checkFlags also completes the options from the flags.
func (r *reporter) checkFlags() error {
	switch {
	case r.options.Top < 0:
		return usagef("--top cannot be negative")
	case r.options.By != "" && !slices.Contains(hotspots.Groupings, r.options.By):
		return usagef("--by is process, thread, module or file, not %q", r.options.By)
	case r.options.Top == 0 && r.command.Flags().Changed("top"):
		r.options.Top = report.AllRows
	}
	return nil
}

func (r *reporter) run(ctx context.Context, args []string) error {
	if err := r.checkFlags(); err != nil {
		return err
	}
	r.analysis.resultHasSummary = !r.asJSON
	if !r.asJSON && r.analysis.options.Filter.Event == "" {
		r.analysis.wall = wallAdded
	}
	return r.analysis.run(ctx, args, func(w io.Writer, p *profile.Profile) error {
		r.options.Count = r.analysis.measure.Count
		r.options.OwnCode = r.analysis.transform.OwnCode
		if r.asJSON {
			return report.JSON(w, p, r.options)
		}
		r.options.Screen = table.ScreenOf(w)
		sources, binaries := r.analysis.openSources(ctx, p)
		defer binaries.Close()
		if r.options.Source == nil {
			r.options.Source = func(line *hotspots.Line) report.SourceLine { return sourceOf(p, sources, line) }
		}
		return report.Text(w, p, r.options)
	})
}

func sourceOf(p *profile.Profile, sources *source.Finder, line *hotspots.Line) report.SourceLine {
	frame := &p.Frames[line.Frame]
	file := sources.At(frame.Module, frame.Address, line.File)
	// A newer file was probably edited, but a copy is newer just for having been made.
	if file.Status == source.Newer && !file.IsNamedCopy() {
		return report.SourceLine{Caveat: file.Caveat()}
	}
	return report.SourceLine{Text: file.Line(line.Line), Caveat: file.Caveat()}
}
