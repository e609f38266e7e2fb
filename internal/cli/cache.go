package cli

import (
	"context"
	"fmt"
	"slices"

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
	clearFlag := command.Flags().Bool("clear", false, "the same as the argument clear")
	command.RunE = action(func(_ context.Context, args []string) error {
		indexes := cache.Cache{Dir: cache.DefaultDir()}
		if *clearFlag || slices.Contains(args, "clear") {
			if err := indexes.Clear(); err != nil {
				return fmt.Errorf("clearing the cache: %w", err)
			}
		}
		if err := a.showIndexCache(indexes); err != nil {
			return err
		}
		return a.showPerfCache()
	})
	return command
}

func (a *app) showIndexCache(indexes cache.Cache) error {
	files, err := indexes.Files()
	if err != nil {
		return unusableCache(indexes.Dir, err)
	}
	if err := indexes.Check(); err != nil {
		a.warn(unusableCache(indexes.Dir, err).Error())
	}
	var count int
	var size int64
	for _, file := range files {
		size += file.Size()
		if cache.IsEntry(file) {
			count++
		}
	}
	_, err = fmt.Fprintf(a.stdout, "%s: %s, %.1f MB of at most %d MB\n",
		text.Printable(indexes.Dir), text.Plural(count, "indexed file"), megabytes(size), cache.Limit()>>20)
	return err
}

func unusableCache(folder string, err error) error {
	const advice = "set STACKLOOM_CACHE to a folder with room that you may write"
	return fmt.Errorf("the cache %q cannot be used (%w): %s", folder, pathname.Cause(err), advice)
}

func (a *app) showPerfCache() error {
	all, ours := perfcache.Measure()
	_, err := fmt.Fprintf(a.stdout, "%s: perf's cache, %.1f MB, of which stackloom record put in %s, %.1f MB\n",
		text.Printable(host.PerfCache()), megabytes(all.Bytes), text.Plural(ours.Files, "file"), megabytes(ours.Bytes))
	return err
}

func megabytes(bytes int64) float64 { return float64(bytes) / (1 << 20) }
