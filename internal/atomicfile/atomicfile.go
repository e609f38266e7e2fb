// Package atomicfile makes files that appear whole or not at all.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

const prefix, suffix = ".stackloom-", ".tmp"

// IsTemporary reports whether a file name is that of a File, such as a killed process leaves behind.
func IsTemporary(name string) bool {
	return strings.HasPrefix(name, prefix) && strings.HasSuffix(name, suffix)
}

// A File lies under a temporary name until it is committed. Its owner discards it in any case.
type File struct {
	*os.File
	target string
}

// unfinished belongs to the process, as the signals that make it matter do.
var unfinished struct {
	sync.Mutex
	files map[*File]bool
}

// Create starts a file that is to take the place of path.
func Create(path string, mode fs.FileMode) (*File, error) {
	unfinished.Lock()
	defer unfinished.Unlock()
	temporary := filepath.Join(filepath.Dir(path), prefix+rand.Text()+suffix)
	file, err := os.OpenFile(temporary, os.O_RDWR|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return nil, err
	}
	if unfinished.files == nil {
		unfinished.files = map[*File]bool{}
	}
	f := &File{File: file, target: path}
	unfinished.files[f] = true
	return f, nil
}

// Commit closes the file and puts it in place.
func (f *File) Commit() error {
	unfinished.Lock()
	defer unfinished.Unlock()
	if err := f.Close(); err != nil {
		return err
	}
	if err := os.Rename(f.Name(), f.target); err != nil {
		return &fs.PathError{Op: "replace", Path: f.target, Err: errors.Unwrap(err)}
	}
	delete(unfinished.files, f)
	return nil
}

// Discard removes the file, unless it has been committed.
func (f *File) Discard() {
	unfinished.Lock()
	defer unfinished.Unlock()
	if unfinished.files[f] {
		f.remove()
	}
}

func (f *File) remove() {
	delete(unfinished.files, f)
	_ = f.Close() // Windows removes no open file
	_ = os.Remove(f.Name())
}

// DiscardAllForGood is for a process that is about to exit.
// It keeps the lock, so that no file is started or committed afterwards.
func DiscardAllForGood() {
	unfinished.Lock()
	for f := range unfinished.files {
		f.remove()
	}
}

// Write has fill write a private file, which takes the place of path unless fill fails. It makes the folders above.
func Write(path string, fill func(*os.File) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := Create(path, 0o600)
	if err != nil {
		return err
	}
	defer file.Discard()
	if err := fill(file.File); err != nil {
		return err
	}
	return file.Commit()
}
