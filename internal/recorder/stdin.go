//go:build linux && (amd64 || arm64)

package recorder

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
)

// A repeatedInput gives each run of a command the same standard input.
type repeatedInput interface {
	// giveTo sets the command's Stdin. Call started once the command has started, or has failed to.
	giveTo(command *exec.Cmd) (started func(), err error)
	close()
}

func newRepeatedInput(source io.Reader, warn func(string)) (repeatedInput, error) {
	if source == nil {
		return sharedInput{}, nil
	}
	if file, isFile := source.(*os.File); isFile {
		if info, err := file.Stat(); err == nil && info.Mode()&fs.ModeCharDevice != 0 {
			return sharedInput{source}, nil
		}
		if start, err := file.Seek(0, io.SeekCurrent); err == nil {
			return rewoundInput{file: file, start: start}, nil
		}
	}
	spool, err := os.CreateTemp("", "stackloom-input")
	if err != nil {
		return nil, fmt.Errorf("keeping standard input for the later runs: %w", err)
	}
	_ = os.Remove(spool.Name()) // it lasts while it is open
	return &replayedInput{source: source, spool: spool, warn: warn}, nil
}

// A sharedInput is a terminal or another device, which each run reads for itself.
type sharedInput struct{ source io.Reader }

func (in sharedInput) giveTo(command *exec.Cmd) (func(), error) {
	command.Stdin = in.source
	return func() {}, nil
}

func (sharedInput) close() {}

// A rewoundInput is a file, which each run reads from the same place on.
type rewoundInput struct {
	file  *os.File
	start int64
}

func (in rewoundInput) giveTo(command *exec.Cmd) (func(), error) {
	command.Stdin = in.file
	_, err := in.file.Seek(in.start, io.SeekStart)
	return func() {}, err
}

func (rewoundInput) close() {}

// A replayedInput is a pipe. It may never end, so it is read only as far as some run asks for it.
// What has been read is spooled to a temporary file for the later runs.
type replayedInput struct {
	source io.Reader
	spool  *os.File
	warn   func(string)
	size   atomic.Int64 // of the spool

	reading sync.Mutex // held while waiting for the source, which may outlast the run that asked
	ended   bool
}

func (in *replayedInput) giveTo(command *exec.Cmd) (func(), error) {
	readEnd, writeEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	go in.feed(writeEnd)
	command.Stdin = readEnd
	return func() { _ = readEnd.Close() }, nil
}

// feed writes the input from its start, until it ends or the run has closed the pipe.
func (in *replayedInput) feed(pipe *os.File) {
	defer pipe.Close()
	var done int64
	for done < in.size.Load() || in.readBeyond(done) {
		copied, err := io.Copy(pipe, io.NewSectionReader(in.spool, done, in.size.Load()-done))
		if err != nil {
			return
		}
		done += copied
	}
}

// readBeyond makes the spool longer than a size, and reports whether the source had enough for that.
func (in *replayedInput) readBeyond(size int64) bool {
	in.reading.Lock()
	defer in.reading.Unlock()
	buffer := make([]byte, 64<<10)
	for in.size.Load() <= size && !in.ended {
		read, err := in.source.Read(buffer)
		in.ended = err != nil
		if _, err := in.spool.Write(buffer[:read]); err != nil {
			in.ended = true
			if !errors.Is(err, fs.ErrClosed) {
				in.warn(fmt.Sprintf("the command gets only a part of standard input (%v): give it as a file", err))
			}
			break
		}
		in.size.Add(int64(read))
	}
	return in.size.Load() > size
}

func (in *replayedInput) close() { _ = in.spool.Close() }
