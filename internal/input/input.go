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
	"github.com/stackloom/stackloom/internal/pprofin"
	"github.com/stackloom/stackloom/recording"
	"github.com/stackloom/stackloom/recording/etl"
	"github.com/stackloom/stackloom/recording/jsonl"
	"github.com/stackloom/stackloom/recording/perfdata"
)

const sniffSize = 128

// OpenPath opens a file, a folder written by perf, or a pipe.
func OpenPath(ctx context.Context, path string) (recording.Reader, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, pathname.Cause(err)
	case info.IsDir():
		return asReader(perfdata.OpenDirectory(path))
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
	reader, err := Open(ctx, source)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	if ready, ok := reader.(pprofin.Reader); ok {
		return ready, file.Close()
	}
	return withFile{reader, file}, nil
}

// Open reads a recording from source, which the caller closes. Cancelling ctx interrupts a read that blocks.
func Open(ctx context.Context, source io.Reader) (recording.Reader, error) {
	start := make([]byte, sniffSize)
	var n int
	var err error
	if file, ok := source.(*os.File); ok && isRegular(file) {
		n, err = file.ReadAt(start, 0)
	} else {
		if ok {
			host.WidenPipe(file)
		}
		source = &interruptible{ctx, source}
		n, err = io.ReadFull(source, start)
		source = io.MultiReader(bytes.NewReader(start[:n]), source)
	}
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, pathname.Cause(err)
	}
	switch {
	case bytes.HasPrefix(start, []byte(perfdata.Magic)):
		return asReader(perfdata.NewReader(source))
	case etl.Detect(start[:n]):
		return etl.NewReader(ctx, source)
	case bytes.Contains(start, []byte(`"traceEvents"`)):
		return nil, errors.New("a Chrome trace, which stackloom writes but does not read: pass the recording, or a pprof file")
	case jsonl.Detect(start[:n]):
		return jsonl.NewReader(ctx, source)
	case pprofin.Detect(start[:n]):
		return asReader(pprofin.Open(source))
	}
	return nil, refuse(start[:n])
}

// IsRecording reports whether a regular file is one that only a recorder can write, and that nothing can make again.
func IsRecording(path string) bool {
	file, _, err := mem.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, sniffSize)
	n, _ := file.Read(start)
	return bytes.HasPrefix(start, []byte(perfdata.Magic)) || etl.Detect(start[:n])
}

func asReader[R recording.Reader](reader R, err error) (recording.Reader, error) {
	if err != nil {
		return nil, err
	}
	return reader, nil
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
