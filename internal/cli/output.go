package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/stackloom/stackloom/internal/atomicfile"
	"github.com/stackloom/stackloom/internal/input"
	"github.com/stackloom/stackloom/internal/pathname"
)

// readerPatience is how long a FIFO may go without a reader, which a script may start just after us.
const readerPatience = 2 * time.Second

// An output is where a result goes. A file appears whole or not at all.
type output struct {
	writer  io.Writer
	name    string
	commit  func() error
	discard func()
}

func meansStandardOutput(path string) bool { return path == "" || path == "-" }

// openOutput is called before the work, so that a bad path fails at once.
func (a *app) openOutput(path string, inputs []string) (o *output, err error) {
	if meansStandardOutput(path) {
		commit := func() error { return nil }
		return &output{writer: a.stdout, name: "standard output", commit: commit, discard: func() {}}, nil
	}
	o = &output{name: path}
	existing, _ := os.Stat(path)
	switch {
	case existing == nil:
		err = o.create()
	case a.isInput(existing, inputs):
		return nil, usagef("-o %s would overwrite the input: choose another name", path)
	case !existing.Mode().IsRegular(), isStream(a.stdout, existing), isStream(a.stderr, existing):
		err = o.openInPlace(existing) // a file such as /dev/null must not be replaced
	case input.IsRecording(path):
		return nil, usagef("-o %s would overwrite a recording: remove it, or choose another name", path)
	default:
		err = o.replace(existing)
	}
	if err != nil {
		return nil, o.failed(err)
	}
	return o, nil
}

func (a *app) isInput(target fs.FileInfo, inputs []string) bool {
	isTarget := func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && os.SameFile(info, target)
	}
	for _, path := range inputs {
		// A recording may be a folder, with the files data, data.0 and so on.
		inRecordedFolder := strings.HasPrefix(target.Name(), "data") && isTarget(filepath.Join(path, target.Name()))
		isRedirected := path == "-" && target.Mode().IsRegular() && isStream(a.stdin, target)
		if isTarget(path) || inRecordedFolder || isRedirected {
			return true
		}
	}
	return false
}

func isStream(stream any, target fs.FileInfo) bool {
	file, ok := stream.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && os.SameFile(info, target)
}

func (o *output) create() error {
	_, err := os.Lstat(o.name)
	if err == nil {
		return errors.New("it is a link that leads nowhere: remove it, or name its target")
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	_, err = o.start(o.name, 0o666)
	return err
}

// replace keeps what writing in place would: links to the file, its permissions, and their protection.
func (o *output) replace(existing fs.FileInfo) error {
	mode := existing.Mode().Perm()
	if mode&0o222 == 0 {
		return errors.New("it is read-only: remove it, or choose another name")
	}
	target, err := filepath.EvalSymlinks(o.name)
	if err != nil {
		return err
	}
	file, err := o.start(target, mode)
	if err == nil {
		_ = file.Chmod(mode) // past the umask; some file systems have no modes
	}
	return err
}

func (o *output) start(target string, mode fs.FileMode) (*atomicfile.File, error) {
	file, err := atomicfile.Create(target, mode)
	if err != nil {
		return nil, err
	}
	o.writer = file.File
	o.commit = file.Commit
	o.discard = file.Discard
	return file, nil
}

func (o *output) openInPlace(existing fs.FileInfo) error {
	var file *os.File
	opened := make(chan error, 1)
	go func() { // since opening a FIFO blocks
		var err error
		file, err = os.OpenFile(o.name, os.O_WRONLY|os.O_APPEND, 0)
		opened <- err
	}()
	var tooLate <-chan time.Time
	if existing.Mode()&fs.ModeNamedPipe != 0 {
		tooLate = time.After(readerPatience)
	}
	select {
	case <-tooLate:
		return errors.New("nothing reads this FIFO: start its reader first")
	case err := <-opened:
		o.writer = file
		o.commit = file.Close
		o.discard = func() { _ = file.Close() }
		return err
	}
}

// write runs the writer of a format and puts its result in place.
func (o *output) write(format func(io.Writer) error) error {
	err := format(o.writer)
	if err == nil {
		err = o.commit()
	}
	if err != nil {
		return o.failed(err)
	}
	return nil
}

func (o *output) failed(err error) error {
	return fmt.Errorf("writing %s: %w", o.name, pathname.Cause(err))
}
