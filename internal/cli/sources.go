package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/pflag"

	"github.com/stackloom/stackloom/internal/reopen"
	"github.com/stackloom/stackloom/internal/source"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/symbol"
)

// sourceMaps is the value of --source-map.
type sourceMaps []source.Map

func (m *sourceMaps) Set(flag string) error {
	parsed, err := source.ParseMap(flag)
	if err != nil {
		return err
	}
	if _, err := os.Stat(parsed.To); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%q does not exist: TO is the folder that holds the source now", parsed.To)
	}
	*m = append(*m, parsed)
	return nil
}

func (m *sourceMaps) String() string { return "" }
func (m *sourceMaps) Type() string   { return "stringArray" }

// addSourceMapFlag is for the commands that show source code.
func (s *analysis) addSourceMapFlag(flags *pflag.FlagSet) {
	flags.Var(&s.sourceMaps, "source-map", "seek source files that were compiled under one path in another (`FROM=TO`)")
}

func (s *analysis) sourceOptions() source.Options {
	return source.Options{Maps: s.sourceMaps, Sysroot: s.options.Sysroot}
}

func (s *analysis) binaryOptions() reopen.Options {
	options := reopen.Options{Symbols: s.options.Symbols, Sysroot: s.options.Sysroot}
	if !s.options.NoCache {
		options.Cache = symbol.DefaultCache()
	}
	return options
}

// openSources returns the finder of a profile's source files, and the binaries that it reads. The caller closes those.
func (s *analysis) openSources(ctx context.Context, p *profile.Profile) (*source.Finder, *reopen.Binaries) {
	binaries := reopen.New(ctx, p, s.binaryOptions())
	return source.NewFinder(p, binaries, s.sourceOptions()), binaries
}
