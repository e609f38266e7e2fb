package cli

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// An output is where a result goes. A file appears whole or not at all.
type output struct {
	io.Writer
	name    string
	file    *os.File
	target  string // to rename file to; empty if it is written in place
	discard func()
}

// openOutput is called before the work, so that a bad path fails at once.
func (a *app) openOutput(path string, inputs []string) (*output, error) {
	o := &output{Writer: a.stdout, name: "standard output", discard: func() {}}
	if path == "" || path == "-" {
		return o, nil
	}
	o.name = path
	existing, err := os.Stat(path)
	for _, input := range inputs {
		if other, otherErr := os.Stat(input); err == nil && otherErr == nil && os.SameFile(existing, other) {
			return nil, usagef("-o %s would overwrite the input", path)
		}
	}
	if err == nil && (!existing.Mode().IsRegular() || isStream(a.stdout, existing)) { // such as /dev/null, which must not be replaced
		if o.file, err = os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0); err != nil {
			return nil, o.failed(err)
		}
		o.Writer, o.discard = o.file, func() { _ = o.file.Close() }
		return o, nil
	}
	resolved, _ := filepath.EvalSymlinks(path)
	o.target = cmp.Or(resolved, path)
	temporary := filepath.Join(filepath.Dir(o.target), ".stackloom-"+rand.Text())
	o.discard = a.litter.add(func() {
		_ = o.file.Close() // both fail once the output is committed
		_ = os.Remove(temporary)
	})
	mode := fs.FileMode(0o666)
	if existing != nil {
		mode = existing.Mode().Perm()
	}
	if o.file, err = os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode); err != nil {
		o.discard()
		return nil, o.failed(err)
	}
	o.Writer = o.file
	return o, nil
}

func isStream(stream io.Writer, target fs.FileInfo) bool {
	file, ok := stream.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && os.SameFile(info, target)
}

// write runs the writer of a format and puts its result in place.
func (o *output) write(format func(io.Writer) error) error {
	err := format(o.Writer)
	if err == nil && o.file != nil {
		err = o.file.Close()
	}
	if err == nil && o.target != "" {
		err = os.Rename(o.file.Name(), o.target)
	}
	if err != nil {
		return o.failed(err)
	}
	return nil
}

func (o *output) failed(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // its path is the temporary one
	}
	return fmt.Errorf("writing %s: %w", o.name, err)
}
