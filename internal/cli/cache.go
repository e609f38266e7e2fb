package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/stackloom/stackloom/internal/cache"
	"github.com/stackloom/stackloom/internal/host"
	"github.com/stackloom/stackloom/internal/pathname"
	"github.com/stackloom/stackloom/internal/perfcache"
	"github.com/stackloom/stackloom/internal/text"
)

func (a *app) cacheCommand() *cobra.Command {
	command := &cobra.Command{
		Use:       "cache [clear]",
		Short:     "Show or clear the indexes that make known binaries fast, and show perf's cache",
		Example:   "  stackloom cache\n  stackloom cache clear",
		ValidArgs: []string{"show", "clear"},
		Args:      cobra.MatchAll(takes(0, 1), cobra.OnlyValidArgs),
	}
	clears := command.Flags().Bool("clear", false, "the same as the argument clear")
	command.RunE = action(func(_ context.Context, args []string) error {
		c := cache.Cache{Dir: cache.DefaultDir()}
		unusable := func(err error) error {
			return fmt.Errorf("the cache %q cannot be used (%w): set STACKLOOM_CACHE to a folder with room that you may write", c.Dir, pathname.Cause(err))
		}
		if *clears || len(args) > 0 && args[0] == "clear" {
			if err := c.Clear(); err != nil {
				return fmt.Errorf("clearing the cache: %w", err)
			}
		}
		files, err := c.Files()
		if err != nil {
			return unusable(err)
		}
		if err := c.Check(); err != nil {
			a.warn(unusable(err).Error())
		}
		count, size := 0, int64(0)
		for _, file := range files {
			if size += file.Size(); cache.IsEntry(file) {
				count++
			}
		}
		fmt.Fprintf(a.stdout, "%s: %s, %.1f MB of at most %d MB\n",
			text.Printable(c.Dir), text.Plural(count, "indexed file"), megabytes(size), cache.Limit()>>20)
		all, ours := perfcache.Measure()
		_, err = fmt.Fprintf(a.stdout, "%s: perf's cache, %.1f MB, of which stackloom record put in %s, %.1f MB\n",
			text.Printable(host.PerfCache()), megabytes(all.Bytes), text.Plural(ours.Files, "file"), megabytes(ours.Bytes))
		return err
	})
	return command
}

func megabytes(bytes int64) float64 { return float64(bytes) / (1 << 20) }
