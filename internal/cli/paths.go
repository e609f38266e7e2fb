package cli

import (
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/stackloom/stackloom/internal/pathname"
)

func addSymbolsFlag(flags *pflag.FlagSet, paths *[]string) {
	flags.StringArrayVar(paths, "symbols", nil, "look for binaries and debug files in `DIR` first (repeatable)")
}

// checkPlaces refuses the paths that a search would pass over in silence.
func checkPlaces(symbols []string, sysroot, kallsyms string) error {
	for _, path := range symbols {
		if isServer := strings.Contains(path, "://") || strings.Contains(path, "*"); isServer {
			continue
		}
		if err := checkPlace("--symbols", path, "a folder or a regular file", func(m fs.FileMode) bool { return m.IsDir() || m.IsRegular() }); err != nil {
			return err
		}
	}
	if err := checkPlace("--sysroot", sysroot, "a folder", fs.FileMode.IsDir); err != nil {
		return err
	}
	return checkPlace("--kallsyms", kallsyms, "a regular file", fs.FileMode.IsRegular)
}

func checkPlace(flag, path, kind string, isKind func(fs.FileMode) bool) error {
	if path == "" {
		return nil
	}
	info, err := os.Stat(path)
	if err != nil {
		return fmt.Errorf("%s %s: %w", flag, path, pathname.Cause(err))
	}
	if !isKind(info.Mode()) {
		return fmt.Errorf("%s %s: not %s", flag, path, kind)
	}
	return nil
}
