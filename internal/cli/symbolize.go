package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/stackloom/stackloom/internal/mem"
	"github.com/stackloom/stackloom/internal/symbolizer"
)

// describeSymbolizer returns a command that has only its help texts.
func describeSymbolizer(dialect symbolizer.Dialect) *cobra.Command {
	if dialect == symbolizer.GNU {
		return &cobra.Command{
			Use:     "addr2line [FLAGS] [ADDRESS...]",
			Short:   "Name addresses, with the flags and output of GNU addr2line",
			Example: "  stackloom addr2line -fipe ./program 1139",
		}
	}
	return &cobra.Command{
		Use:     "symbolize [FLAGS] [ADDRESS...]",
		Short:   "Name addresses, with the flags and protocols of llvm-symbolizer",
		Example: "  stackloom symbolize --obj ./program 0x1139",
	}
}

func (a *app) symbolizeCommand(dialect symbolizer.Dialect) *cobra.Command {
	command := describeSymbolizer(dialect)
	command.DisableFlagParsing = true
	command.RunE = action(a.symbolize(dialect))
	command.ValidArgsFunction = completeFromHelp(func() string { return symbolizer.Usage(dialect) })
	command.SetHelpFunc(func(*cobra.Command, []string) { a.printSymbolizerHelp(dialect) })
	return command
}

func (a *app) printSymbolizerHelp(dialect symbolizer.Dialect) {
	const layout = `%s.
Without addresses, it reads them from standard input.

Usage:
  stackloom %s

Examples:
%s

Flags:
%s`
	command := describeSymbolizer(dialect)
	fmt.Fprintf(a.stdout, layout, command.Short, command.Use, command.Example, symbolizer.Usage(dialect))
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
		if err := checkSearchPaths(nil, config.Sysroot, ""); err != nil {
			return err
		}
		mem.CollectRarely()
		return config.Run(ctx, a.stdin, a.stdout, a.warn)
	}
}
