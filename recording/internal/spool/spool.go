// Package spool keeps a stream in a private temporary file, without ever filling the disk.
package spool

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// MaxSize is the most that a file holds, however large the disk.
const MaxSize = 32 << 30

// ErrFull reports a stream that would take more than its share of the disk.
var ErrFull = errors.New("the stream needs too much temporary space")

// A File never takes more room than it leaves free. Its owner closes it.
type File struct {
	file      *os.File
	size      int64
	freeSpace func(folder string) int64
}

// Create makes an empty file in the temporary folder.
func Create() (*File, error) {
	file, err := os.CreateTemp("", "stackloom-*")
	if err != nil {
		return nil, fmt.Errorf("the stream needs a temporary file: %w", err)
	}
	// It holds process memory, so it should not outlive a kill. Windows allows this only after closing.
	_ = os.Remove(file.Name())
	return &File{file: file, freeSpace: freeSpace}, nil
}

// Contents is for reading and mapping.
func (f *File) Contents() *os.File { return f.file }

// Size returns how far the file has been written.
func (f *File) Size() int64 { return f.size }

// Put writes data at an offset.
func (f *File) Put(data []byte, at int64) error {
	if err := f.growTo(at + int64(len(data))); err != nil {
		return err
	}
	_, err := f.file.WriteAt(data, at)
	return err
}

func (f *File) growTo(size int64) error {
	if size <= f.size {
		return nil
	}
	if size > MaxSize {
		return fmt.Errorf("%w (over %d GiB): save it to a file, and pass that", ErrFull, MaxSize>>30)
	}
	folder := filepath.Dir(f.file.Name())
	if left := f.freeSpace(folder) - (size - f.size); size > left {
		return fmt.Errorf("%w (over half of what is free in %s): save it to a file and pass that, or set TMPDIR",
			ErrFull, folder)
	}
	f.size = size
	return nil
}

// Append copies from source until that ends.
func (f *File) Append(source io.Reader) error {
	buffer := make([]byte, 1<<20)
	for {
		n, readErr := io.ReadFull(source, buffer)
		if err := f.Put(buffer[:n], f.size); err != nil {
			return err
		}
		if errors.Is(readErr, io.EOF) || errors.Is(readErr, io.ErrUnexpectedEOF) {
			return nil
		}
		if readErr != nil {
			return readErr
		}
	}
}

// Close removes the file. Nothing of it may be mapped any more.
func (f *File) Close() error {
	err := f.file.Close()
	if removeErr := os.Remove(f.file.Name()); !errors.Is(removeErr, os.ErrNotExist) {
		err = errors.Join(err, removeErr)
	}
	return err
}
