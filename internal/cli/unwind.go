package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/stackloom/stackloom/internal/snapshot"
	"github.com/stackloom/stackloom/unwind"
)

func (a *app) unwindCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "unwind DIR",
		Short:   "Unwind one thread that was saved in libunwindstack's offline layout",
		Example: "  stackloom unwind crash/   # holds regs.txt, maps.txt, stack.data and the binaries",
		Args:    takes(1, 1),

		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
	}
	var symbols []string
	addSymbolsFlag(command.Flags(), &symbols)
	mask := command.Flags().Uint64("pac-mask", 0,
		"the `BITS` of an arm64 return address that hold its signature (default: inferred)")
	showStats := command.Flags().Bool("stats", false,
		"print the stop reason, the time taken and the bounds of the stack on standard error")
	command.RunE = action(func(ctx context.Context, args []string) error {
		if err := checkSearchPaths(symbols, "", ""); err != nil {
			return err
		}
		s, err := snapshot.Open(ctx, args[0], symbols)
		if err != nil {
			return err
		}
		defer s.Close()
		s.PointerAuthMask = *mask
		u := unwind.New()
		frames, stats := u.UnwindWithStats(nil, &s.Snapshot)
		listing, problem := s.Format(frames, u.Sites())
		if _, err := io.WriteString(a.stdout, listing); err != nil {
			return err
		}
		if *showStats {
			fmt.Fprintf(a.stderr, "%v after %v; stack [%#x, %#x)\n",
				stats.Stop, stats.Duration, stats.StackStart, stats.StackEnd)
		}
		if stats.Stop.Incomplete() {
			a.warn(explainStop(stats, problem))
		}
		return nil
	})
	return command
}

func explainStop(stats unwind.Stats, problem string) string {
	message := "the stack does not reach its root: " + stats.Stop.String()
	if stats.Address != 0 {
		message += fmt.Sprintf(" at %#x", stats.Address)
	}
	if problem != "" {
		message += " (" + problem + ")"
	}
	if stats.MayLackJIT {
		message += "; information about generated code may be missing"
	}
	return message
}
