// Package cli is the stackloom command, with one file for each subcommand.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/stackloom/stackloom/internal/atomicfile"
	"github.com/stackloom/stackloom/internal/mem"
	"github.com/stackloom/stackloom/internal/symbolizer"
	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/internal/workers"
)

// Exit statuses.
const (
	exitFailure  = 1
	exitUsage    = 2
	exitBySignal = 128 // plus the signal's number, as in shells
)

// A usageError is a mistake on the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error {
	return usageError{errors.New(text.Printable(fmt.Sprintf(format, args...)))}
}

// A failure is an error of a command that was used correctly.
type failure struct{ error }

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

// exitOnInterrupt exits rather than cancels, because that is prompt even in the middle of a blocked write.
func (a *app) exitOnInterrupt() {
	number, _ := (<-a.interrupts).(syscall.Signal)
	atomicfile.DiscardAllForGood()
	a.cleanups.runBeforeExit()
	os.Exit(exitBySignal + int(number))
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

// terminations leaves out SIGHUP under nohup, since asking for a signal stops its being ignored.
func terminations() []os.Signal {
	if signal.Ignored(syscall.SIGHUP) {
		return []os.Signal{syscall.SIGTERM}
	}
	return []os.Signal{syscall.SIGTERM, syscall.SIGHUP}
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

// exit reports how a command ended, and returns the status for it.
func (a *app) exit(err error, command string) int {
	if err == nil {
		return 0
	}
	if failed, ok := errors.AsType[failure](err); ok {
		if status, ok := errors.AsType[exitStatus](failed.error); ok {
			return int(status)
		}
		fmt.Fprintln(a.stderr, "stackloom:", text.Printable(failed.Error()))
		return exitFailure
	}
	fmt.Fprintf(a.stderr, "stackloom: %v\nRun '%s --help' for usage.\n", err, command)
	return exitUsage
}

// action marks the errors of a command as failures. All that cobra reports itself is bad usage.
func action(run func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		ctx := cmp.Or(command.Context(), context.Background())
		err := workers.Guard(func() error { return run(ctx, args) })
		_, isUsage := errors.AsType[usageError](err)
		if err == nil || isUsage {
			return err
		}
		return failure{err}
	}
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

func isTerminal(stream any) bool { return terminalWidth(stream) > 0 }

// terminalWidth returns 0 if stream is no terminal.
func terminalWidth(stream any) int {
	file, ok := stream.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return 0
	}
	if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
		return width
	}
	const usualWidth = 80
	return usualWidth
}
