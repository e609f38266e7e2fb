package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/stackloom/stackloom/internal/mem"
	"github.com/stackloom/stackloom/internal/symbolizer"
)

func symbolizerHelp(dialect symbolizer.Dialect) (use, short, example string) {
	if dialect == symbolizer.GNU {
		return "addr2line [FLAGS] [ADDRESS...]", "Name addresses, with the flags and output of GNU addr2line", "  stackloom addr2line -fipe ./program 1139"
	}
	return "symbolize [FLAGS] [ADDRESS...]", "Name addresses, with the flags and protocols of llvm-symbolizer", "  stackloom symbolize --obj ./program 0x1139"
}

func (a *app) symbolizeCommand(dialect symbolizer.Dialect) *cobra.Command {
	command := &cobra.Command{DisableFlagParsing: true, RunE: action(a.symbolize(dialect))}
	command.Use, command.Short, command.Example = symbolizerHelp(dialect)
	command.ValidArgsFunction = completeFromHelp(func() string { return symbolizer.Usage(dialect) })
	command.SetHelpFunc(func(*cobra.Command, []string) { a.printSymbolizerHelp(dialect) })
	return command
}

func (a *app) printSymbolizerHelp(dialect symbolizer.Dialect) {
	use, short, example := symbolizerHelp(dialect)
	fmt.Fprintf(a.stdout, "%s.\nWithout addresses, it reads them from standard input.\n\nUsage:\n  stackloom %s\n\nExamples:\n%s\n\nFlags:\n%s", short, use, example, symbolizer.Usage(dialect))
}

func (a *app) symbolize(dialect symbolizer.Dialect) func(context.Context, []string) error {
	return func(ctx context.Context, args []string) error {
		config, err := symbolizer.Parse(dialect, args)
		switch {
		case err != nil:
			return usagef("%v", err)
		case config.Help:
			a.printSymbolizerHelp(dialect)
			return nil
		case config.Version:
			fmt.Fprintln(a.stdout, "stackloom version", version())
			return nil
		}
		// Not the folders of debug files: the tools that this stands in for allow missing ones.
		if err := checkPlaces(nil, config.Sysroot, ""); err != nil {
			return err
		}
		mem.CollectRarely()
		return config.Run(ctx, a.stdin, a.stdout, a.warn)
	}
}
