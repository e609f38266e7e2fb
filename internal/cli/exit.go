package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/stackloom/stackloom/internal/atomicfile"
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

// exitOnInterrupt exits rather than cancels, because that is prompt even in the middle of a blocked write.
func (a *app) exitOnInterrupt() {
	number, _ := (<-a.interrupts).(syscall.Signal)
	atomicfile.DiscardAllForGood()
	a.cleanups.runBeforeExit()
	os.Exit(exitBySignal + int(number))
}

// terminations leaves out SIGHUP under nohup, since asking for a signal stops its being ignored.
func terminations() []os.Signal {
	if signal.Ignored(syscall.SIGHUP) {
		return []os.Signal{syscall.SIGTERM}
	}
	return []os.Signal{syscall.SIGTERM, syscall.SIGHUP}
}
