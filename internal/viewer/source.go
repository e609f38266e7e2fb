package viewer

import (
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/stackloom/stackloom/internal/mem"
	"github.com/stackloom/stackloom/internal/pathname"
)

const maxSourceSize = 16 << 20

var errNotSource = errors.New("not evidently source code")

// A sourceFile is a file that may be shown.
type sourceFile struct {
	lines   []string
	written time.Time
}

// findSource looks under the sysroot first. It is only ever given paths from the profile, never from a request.
func findSource(sysroot, path string) (sourceFile, error) {
	path = pathname.Local(path)
	source, err := readSource(filepath.Join(sysroot, path))
	if err != nil && !errors.Is(err, errNotSource) {
		return readSource(path)
	}
	return source, err
}

func readSource(path string) (sourceFile, error) {
	path, err := resolve(path)
	if err != nil {
		return sourceFile{}, err
	}
	kind := kindByPath(path)
	if kind == notSource {
		return sourceFile{}, errNotSource
	}
	file, info, err := mem.Open(path)
	if err != nil {
		return sourceFile{}, err
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, maxSourceSize)) // what could be read is shown
	if !mayShow(kind, data) {
		return sourceFile{}, errNotSource
	}
	return sourceFile{slices.Collect(strings.Lines(string(data))), info.ModTime()}, nil
}

// resolve returns an absolute path without links, since the name of a link says nothing of what it leads to.
func resolve(path string) (string, error) {
	if path == "" {
		return "", mem.ErrNotRegular
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}
