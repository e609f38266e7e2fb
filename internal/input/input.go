// Package input opens a recording and tells its kind from its content.
package input

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"
	"time"

	"github.com/stackloom/stackloom/internal/host"
	"github.com/stackloom/stackloom/internal/mem"
	"github.com/stackloom/stackloom/internal/pathname"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/recording"
	"github.com/stackloom/stackloom/recording/etl"
	"github.com/stackloom/stackloom/recording/perfdata"
)

// An Input is an opened file. It is either Records or Stacks.
type Input interface{ isInput() }

// Records is a stream of records, whose samples have yet to be unwound and named. Whoever opened it closes it.
type Records struct{ recording.Reader }

// Stacks is a profile that has its stacks and names already. It needs no closing.
type Stacks struct{ *profile.Profile }

func (Records) isInput() {}
func (Stacks) isInput()  {}

// OpenPath opens a file, a folder written by perf, or a pipe.
func OpenPath(ctx context.Context, path string) (Input, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, pathname.Cause(err)
	case info.IsDir():
		return asRecords(perfdata.OpenDirectory(path))
	case !info.Mode().IsRegular() && info.Mode()&fs.ModeNamedPipe == 0:
		return nil, errors.New("a device or socket, not a recording")
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // or a FIFO without a writer blocks for ever
	if err != nil {
		return nil, pathname.Cause(err)
	}
	var source io.Reader = file
	if !info.Mode().IsRegular() {
		host.WidenPipe(file)
		source = &namedPipe{file: file, deadline: time.Now().Add(2 * time.Second)}
	}
	opened, err := Open(ctx, source)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	if records, ok := opened.(Records); ok {
		return Records{withFile{records.Reader, file}}, nil
	}
	return opened, file.Close()
}

// Open reads from source, which the caller closes. Cancelling ctx interrupts a read that blocks.
func Open(ctx context.Context, source io.Reader) (Input, error) {
	start, source, err := peek(ctx, source)
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, pathname.Cause(err)
	}
	for _, format := range formats {
		if format.detect(start) {
			return format.open(ctx, source)
		}
	}
	return nil, refuse(start)
}

// peek returns the first bytes of a source, and a source that still has them.
func peek(ctx context.Context, source io.Reader) ([]byte, io.Reader, error) {
	start := make([]byte, startSize)
	if file, ok := source.(*os.File); ok {
		if isRegular(file) {
			n, err := file.ReadAt(start, 0)
			return start[:n], file, err
		}
		host.WidenPipe(file)
	}
	source = &interruptible{ctx, source}
	n, err := io.ReadFull(source, start)
	return start[:n], io.MultiReader(bytes.NewReader(start[:n]), source), err
}

// IsRecording reports whether a regular file is one that only a recorder can write, and that nothing can make again.
func IsRecording(path string) bool {
	file, _, err := mem.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, startSize)
	n, _ := file.Read(start)
	return isPerfData(start[:n]) || etl.Detect(start[:n])
}

func isRegular(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode().IsRegular()
}

type withFile struct {
	recording.Reader
	file *os.File
}

func (w withFile) Close() error { return errors.Join(w.Reader.Close(), w.file.Close()) }
