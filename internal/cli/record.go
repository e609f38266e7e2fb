package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/stackloom/stackloom/internal/host"
	"github.com/stackloom/stackloom/internal/recorder"
	"github.com/stackloom/stackloom/internal/table"
	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/profile"
)

// An exitStatus is that of a command that was run.
type exitStatus int

func (s exitStatus) Error() string { return "exit status " + strconv.Itoa(int(s)) }

func (a *app) recordCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "record [FLAGS] -- COMMAND...",
		Short: "Record complete stacks on Linux, without perf",
		Example: `  stackloom record --view -- ./program input
  stackloom record --repeat 5 -o before.data -- ./program input
  stackloom record --pid 1234 --duration 10 --off-cpu`,

		DisableFlagsInUseLine: true,
	}
	o := recorder.Options{Warn: a.warn}
	flags := command.Flags()
	flags.SetInterspersed(false)
	flags.StringVarP(&o.Output, "output", "o", defaultInput, "write `FILE`; an existing one is kept as FILE.old")
	flags.IntSliceVarP(&o.PIDs, "pid", "p", nil, "record the running processes `ID,...` and their children")
	duration := flags.String("duration", "", "stop after `TIME`, such as 10 (seconds) or 1m30s")
	flags.IntVar(&o.Repeat, "repeat", 0, "run the command `N` times, so that diff can tell a change from noise")
	flags.Uint64VarP(&o.Frequency, "freq", "F", 999, "take `N` samples a second")
	flags.StringSliceVarP(&o.Events, "event", "e", nil,
		"sample the events `NAME,...` (default: cycles, or else cpu-clock)")
	flags.BoolVar(&o.OffCPU, "off-cpu", false, "also record when threads sleep, and where")
	flags.BoolVar(&o.Raw, "raw", false,
		"keep the copies of the stack; they hold the process's data, so share an export and not this file")
	inViewer := flags.Bool("view", false, "open the viewer at the end")
	command.RunE = action(func(ctx context.Context, args []string) (err error) {
		if o.Duration, err = parseRecordDuration(*duration); err != nil {
			return err
		}
		if err := checkRecordOptions(&o, args); err != nil {
			return err
		}
		if flags.Changed("repeat") {
			if err := checkRepeat(&o); err != nil {
				return err
			}
		}
		if len(args) > 0 {
			o.Command = a.childCommand(ctx, args)
			existing, err := os.Stat(o.Output)
			if err == nil && a.isInput(existing, []string{o.Command.Path}) {
				return usagef("-o %s would replace the command: choose another name", o.Output)
			}
		}
		result, err := a.record(ctx, o)
		switch {
		case err != nil:
			return err
		case *inViewer && (result.Samples == 0 || result.Discarded):
			return errors.New("there is nothing to view")
		case *inViewer:
			s := &analysis{app: a}
			return s.view(ctx, &viewerFlags{}, []string{o.Output}, nil)
		case result.ExitStatus != 0:
			return exitStatus(result.ExitStatus)
		}
		return nil
	})
	return command
}

// childCommand prepares the command that is recorded. It gets our standard streams.
func (a *app) childCommand(ctx context.Context, args []string) *exec.Cmd {
	child := exec.CommandContext(ctx, args[0], args[1:]...)
	child.Stdin = a.stdin
	child.Stdout = a.stdout
	child.Stderr = a.stderr
	return child
}

// parseRecordDuration takes a bare number as seconds.
func parseRecordDuration(value string) (time.Duration, error) {
	if value == "" {
		return 0, nil
	}
	duration, err := time.ParseDuration(value)
	if err != nil {
		duration, err = time.ParseDuration(value + "s")
	}
	if err != nil {
		return 0, usagef("--duration wants a time such as 10 or 1m30s, not %q", value)
	}
	return duration, nil
}

func checkRecordOptions(o *recorder.Options, command []string) error {
	switch {
	case (len(command) > 0) == (len(o.PIDs) > 0):
		return usagef("record takes either a command, as in stackloom record ./program, or --pid")
	case len(o.PIDs) > 0 && slices.Min(o.PIDs) <= 0:
		return usagef("--pid must be above 0")
	case o.Frequency == 0 || o.Duration < 0:
		return usagef("--freq and --duration must be above 0")
	case meansStandardOutput(o.Output):
		return usagef("record cannot write to standard output: name a file with -o")
	}
	return nil
}

func checkRepeat(o *recorder.Options) error {
	switch {
	case len(o.PIDs) > 0:
		return usagef("--repeat needs a command to run again, so it does not go with --pid")
	case o.Repeat < 1 || o.Repeat > profile.MaxRuns:
		return usagef("--repeat must be from 1 to %s", text.Count(profile.MaxRuns))
	}
	return nil
}

// describeRuns returns what the closing line says of repeated runs.
func describeRuns(times []time.Duration) string {
	if len(times) == 0 {
		return ""
	}
	var sum time.Duration
	for _, t := range times {
		sum += t
	}
	mean := sum / time.Duration(len(times))
	described := "; " + text.Plural(len(times), "run") + " of " + table.Amount(uint64(mean), profile.Nanoseconds)
	if len(times) == 1 {
		return described
	}
	var squares float64
	for _, t := range times {
		squares += float64(t-mean) * float64(t-mean)
	}
	deviation := math.Sqrt(squares / float64(len(times)-1))
	return fmt.Sprintf("%s ± %.1f%% (wall time: mean and standard deviation)", described, 100*deviation/float64(mean))
}

func (a *app) record(ctx context.Context, o recorder.Options) (recorder.Result, error) {
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, append(terminations(), os.Interrupt, syscall.SIGQUIT)...)
	defer signal.Stop(signals)
	signal.Stop(a.interrupts)
	o.Signals = signals
	result, err := recorder.Record(ctx, o)
	if err != nil {
		return result, err
	}
	if result.Samples == 0 {
		a.warn("no samples, because " + result.WhyEmpty)
	}
	if result.Discarded {
		a.warn("the command failed at once, so " + o.Output + " and the recording before it stay as they were")
		return result, nil
	}
	fmt.Fprintf(a.stderr, "stackloom: %s in %s (%.1f MB)%s\n",
		text.Plural(result.Samples, "sample"), text.Printable(o.Output), float64(result.Size)/1e6,
		describeRuns(result.RunTimes))
	if result.Cached > 0 {
		fmt.Fprintf(a.stderr, "stackloom: %.2f MB of binaries that are not at their paths were copied to %s\n",
			megabytes(result.Cached), text.Printable(host.PerfCache()))
	}
	if result.Lost > 0 {
		a.warn(text.Plural(result.Lost, "sample") + " lost: use a lower -F, or raise ulimit -l for larger buffers")
	}
	return result, nil
}
