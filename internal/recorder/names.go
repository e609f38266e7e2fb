//go:build linux && (amd64 || arm64)

package recorder

import (
	"context"
	"fmt"
	"os"

	"github.com/stackloom/stackloom/internal/input"
	"github.com/stackloom/stackloom/internal/pipeline"
	"github.com/stackloom/stackloom/internal/savednames"
	"github.com/stackloom/stackloom/recording/perfdata"
)

// makeSelfContained adds to a finished recording what it takes to open it without its binaries.
// The recording is sound without that, so a failure is only a warning.
func (s *session) makeSelfContained(ctx context.Context) {
	programs := s.converter.programs
	added, err := addNames(ctx, s.Output, programs)
	if err != nil {
		s.Warn(fmt.Sprintf("%s holds no names (%v): keep its binaries as they are, or export it now", s.Output, err))
	}
	s.result.Size += added
	if s.Raw { // whose stack copies can be unwound again only with the binaries
		s.result.Cached = programs.copyVanished(s.Warn)
	}
}

// addNames analyses a recording while its programs are still open.
// It returns by how many bytes the names have made it grow.
func addNames(ctx context.Context, path string, programs *programs) (int64, error) {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	open := func(ctx context.Context) (input.Input, error) { return input.Open(ctx, file) }
	modules, err := pipeline.SaveNames(ctx, pipeline.Input{Name: path, Open: open}, programs.imageFinder())
	if err != nil {
		return 0, err
	}
	names := savednames.Encode(modules)
	if err := perfdata.AddNames(file, names); err != nil {
		return 0, err
	}
	return int64(len(names)), nil
}
