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

// checkSearchPaths refuses the paths that a search would pass over in silence.
func checkSearchPaths(symbols []string, sysroot, kallsyms string) error {
	isFolderOrFile := func(mode fs.FileMode) bool { return mode.IsDir() || mode.IsRegular() }
	for _, path := range symbols {
		isServer := strings.Contains(path, "://") || strings.Contains(path, "*")
		if isServer {
			continue
		}
		if err := checkPath("--symbols", path, "a folder or a regular file", isFolderOrFile); err != nil {
			return err
		}
	}
	if err := checkPath("--sysroot", sysroot, "a folder", fs.FileMode.IsDir); err != nil {
		return err
	}
	return checkPath("--kallsyms", kallsyms, "a regular file", fs.FileMode.IsRegular)
}

func checkPath(flag, path, kind string, isKind func(fs.FileMode) bool) error {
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
