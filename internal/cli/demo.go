package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/stackloom/stackloom/internal/demo"
)

func (a *app) demoCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "demo",
		Short:   "Analyse a small built-in recording, to see what a report looks like",
		Example: "  stackloom demo\n  stackloom demo --lines",
		Args:    takes(0, 0),

		ValidArgsFunction: cobra.NoFileCompletions,
	}
	r := a.reporter(command)
	_ = command.Flags().MarkHidden("input")
	command.RunE = action(func(ctx context.Context, _ []string) error {
		if len(r.inputs) > 0 {
			return usagef("demo has its own recording: use report for yours")
		}
		folder, err := os.MkdirTemp("", "stackloom-demo-")
		if err != nil {
			return err
		}
		defer a.litter.add(func() { _ = os.RemoveAll(folder) })()
		if err := os.CopyFS(folder, demo.Files); err != nil {
			return fmt.Errorf("unpacking the demo: %w", err)
		}
		r.Symbols = append(r.Symbols, folder)
		return r.run(ctx, []string{filepath.Join(folder, demo.Recording)})
	})
	return command
}
