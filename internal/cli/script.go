package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/stackloom/stackloom/export"
	"github.com/stackloom/stackloom/profile"
)

func (a *app) scriptCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "script [FILE]",
		Short: "Print every sample as perf script does, for the tools that read its text",
		Example: `  stackloom script > profile.txt
  perf record --call-graph dwarf -o - ./program | stackloom script -`,
		Args: takes(0, 1),
	}
	lines := command.Flags().Bool("lines", false, "follow each frame with its file and line")
	s := a.newAnalysis(command)
	command.RunE = action(func(ctx context.Context, args []string) error {
		return s.run(ctx, args, func(w io.Writer, p *profile.Profile) error {
			return export.Script(w, p, export.ScriptOptions{Lines: *lines, Count: s.measure.Count})
		})
	})
	return command
}
