package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/stackloom/stackloom/internal/demo"
	"github.com/stackloom/stackloom/internal/hotspots"
	"github.com/stackloom/stackloom/internal/report"
)

func (a *app) demoCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "demo",
		Short:   "Analyse a small built-in recording, to see what a report looks like",
		Example: "  stackloom demo\n  stackloom demo --tree",
		Args:    takes(0, 0),

		ValidArgsFunction: cobra.NoFileCompletions,
	}
	r := a.newReporter(command)
	_ = command.Flags().MarkHidden("input")
	command.RunE = action(func(ctx context.Context, _ []string) error {
		if len(r.analysis.inputs) > 0 {
			return usagef("demo has its own recording: use report for yours")
		}
		folder, err := os.MkdirTemp("", "stackloom-demo-")
		if err != nil {
			return err
		}
		removeFolder := a.cleanups.add(func() { _ = os.RemoveAll(folder) })
		defer removeFolder()
		if err := os.CopyFS(folder, demo.Files); err != nil {
			return fmt.Errorf("unpacking the demo: %w", err)
		}
		r.analysis.options.Symbols = append(r.analysis.options.Symbols, folder)
		r.options.Source = func(line *hotspots.Line) report.SourceLine {
			return report.SourceLine{Text: demo.SourceLine(line.Line)}
		}
		return r.run(ctx, []string{filepath.Join(folder, demo.Recording)})
	})
	return command
}
