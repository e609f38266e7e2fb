// Package cli is the stackloom command, with one file for each subcommand.
package cli

import (
	"cmp"
	"context"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stackloom/stackloom/internal/mem"
	"github.com/stackloom/stackloom/internal/symbolizer"
	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/internal/workers"
)

// An app is one run of the command.
type app struct {
	interrupts     chan os.Signal // which end the process
	stdin          io.Reader
	stdout, stderr io.Writer
	cleanups       cleanups
	bugs           bugs
}

// Main runs the process's command line and returns its exit status.
func Main() int {
	defer runtime.KeepAlive(mem.PrepareHeap())
	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	a.interrupts = make(chan os.Signal, 1)
	signal.Notify(a.interrupts, append(terminations(), os.Interrupt)...)
	go a.exitOnInterrupt()
	workers.OnPanic(a.reportBug)
	status := a.runAs(os.Args[0], os.Args[1:])
	return a.failAfterBug(status)
}

// runAs acts as the symbolizer that the program is named after, if any.
func (a *app) runAs(program string, args []string) int {
	dialect, isSymbolizer := symbolizer.DialectOf(program)
	if !isSymbolizer {
		return a.run(context.Background(), args)
	}
	symbolize := action(a.symbolize(dialect))
	return a.exit(symbolize(&cobra.Command{}, args), program)
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "stackloom",
		Short: "stackloom turns sampling recordings into complete, named stacks.",
		Example: `  stackloom demo
  stackloom record ./program    # or perf record --call-graph dwarf ./program
  stackloom report`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(
		a.recordCommand(),
		a.reportCommand(),
		a.annotateCommand(),
		a.exportCommand(),
		a.scriptCommand(),
		a.viewCommand(),
		a.diffCommand(),
		a.symbolizeCommand(symbolizer.LLVM),
		a.symbolizeCommand(symbolizer.GNU),
		a.symbolsCommand(),
		a.unwindCommand(),
		a.cacheCommand(),
		a.demoCommand(),
		a.completionCommand(root),
	)
	explainHelp(root)
	return root
}

func (a *app) run(ctx context.Context, args []string) int {
	root := a.rootCommand()
	if len(args) > 0 && strings.HasPrefix(args[0], cobra.ShellCompRequestCmd) { // no other run should pay for it
		completeFlags(root)
	}
	root.SetArgs(append([]string{}, args...)) // cobra takes nil to mean os.Args
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	command, err := root.ExecuteContextC(ctx)
	return a.exit(err, command.CommandPath())
}

// explainHelp holds cobra's help command to the rules of the others.
func explainHelp(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	help, _, _ := root.Find([]string{"help"})
	help.Short = "Show a command's flags and examples"
	help.Long = ""
	help.Example = "  stackloom help export"
	help.Args = func(_ *cobra.Command, args []string) error {
		_, _, err := root.Find(args)
		return err
	}
}

// takes checks the number of arguments, and says which ones are meant.
func takes(least, most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) >= least && len(args) <= most {
			return nil
		}
		_, wanted, _ := strings.Cut(command.Use, " ")
		given := text.Plural(len(args), "argument")
		return usagef("%s takes %s, but was given %s", command.Name(), cmp.Or(wanted, "only flags"), given)
	}
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
