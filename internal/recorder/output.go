//go:build linux && (amd64 || arm64)

package recorder

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/stackloom/stackloom/recording"
	"github.com/stackloom/stackloom/recording/perfdata"
)

// An output decides which recording has which name, so that only a good recording pushes out another.
//
// A new recording starts under a hidden name. It moves to its path as soon as it has samples or would replace nothing,
// to be found there if the recorder is killed. The one before becomes FILE.old, and the one before that waits under
// a hidden name to the end.
type output struct {
	path   string
	locked *os.File // the new recording; its lock keeps other recorders away
	moves  []move   // done so far
}

type move struct{ from, to string }

func (o *output) old() string { return o.path + ".old" }

func (o *output) hidden(suffix string) string {
	folder, name := filepath.Split(o.path)
	return folder + "." + name + ".stackloom-" + suffix
}

func (o *output) fresh() string  { return o.hidden("new") }
func (o *output) oldest() string { return o.hidden("oldest") }

var errBusy = errors.New("another stackloom record is writing it: choose another name with -o")

// claimOutput creates the new recording, and changes no earlier one.
func claimOutput(path string) (*output, error) {
	o := &output{path: path}
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s: not a regular file", path)
	}
	if info, err := os.Lstat(o.old()); err == nil && info.IsDir() {
		return nil, fmt.Errorf("%s: not a regular file", o.old())
	}
	if abandoned, err := openLocked(o.fresh(), 0); err == nil { // by a recorder that was killed before any sample
		_ = os.Remove(o.fresh())
		_ = abandoned.Close()
	}
	var err error
	o.locked, err = openLocked(o.fresh(), os.O_CREATE|os.O_EXCL)
	if errors.Is(err, fs.ErrExist) {
		err = errBusy
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok { // the hidden name means nothing to the user
		err = failed.Err
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for _, earlier := range []string{path, o.old()} {
		if isLocked(earlier) {
			o.close()
			return nil, fmt.Errorf("%s: %w", earlier, errBusy)
		}
	}
	return o, nil
}

func openLocked(path string, flags int) (*os.File, error) {
	file, err := os.OpenFile(path, flags|os.O_RDWR|unix.O_NOFOLLOW, 0o600)
	if err != nil {
		return nil, err
	}
	err = unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) // some file systems have no locks, and that must do
	if errors.Is(err, unix.EWOULDBLOCK) || !isAt(file, path) {
		_ = file.Close()
		return nil, errBusy
	}
	return file, nil
}

func isLocked(path string) bool {
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer file.Close()
	return errors.Is(unix.Flock(int(file.Fd()), unix.LOCK_SH|unix.LOCK_NB), unix.EWOULDBLOCK)
}

func isAt(file *os.File, path string) bool {
	opened, _ := file.Stat()
	named, _ := os.Lstat(path)
	return os.SameFile(opened, named)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// open returns the new recording as a file that can be closed without giving up the lock.
func (o *output) open() (*os.File, error) {
	fd, err := unix.FcntlInt(o.locked.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", o.path, err)
	}
	return os.NewFile(uintptr(fd), o.path), nil
}

func (o *output) isPublished() bool { return len(o.moves) > 0 }

// publish moves the new recording to its path, unless it is there.
func (o *output) publish() error {
	if o.isPublished() {
		return nil
	}
	var moves []move
	switch {
	case !exists(o.path):
	case !exists(o.old()):
		moves = []move{{o.path, o.old()}}
	case hasNoSamples(o.path):
		moves = []move{{o.path, o.oldest()}}
	default:
		moves = []move{{o.old(), o.oldest()}, {o.path, o.old()}}
	}
	moves = append(moves, move{o.fresh(), o.path})
	for _, m := range moves {
		if err := os.Rename(m.from, m.to); err != nil {
			return errors.Join(err, o.withdraw())
		}
		o.moves = append(o.moves, m)
	}
	return nil
}

// hasNoSamples reports whether a file is a recording, and an empty one.
func hasNoSamples(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	reader, err := perfdata.NewReader(file)
	if err != nil {
		return false
	}
	defer reader.Close()
	var batch recording.Batch
	for len(reader.Info().Events) == 0 { // an event is listed from its first sample on
		if err := reader.Next(&batch); err != nil {
			return errors.Is(err, io.EOF)
		}
	}
	return false
}

// withdraw undoes publish.
func (o *output) withdraw() error {
	for len(o.moves) > 0 {
		last := o.moves[len(o.moves)-1]
		if err := os.Rename(last.to, last.from); err != nil {
			return err
		}
		o.moves = o.moves[:len(o.moves)-1]
	}
	return nil
}

// spareOldest keeps the recording that the new one would push out, if that is far larger, and returns its new path.
// It is for a command that has failed: a mistyped argument should not cost the baseline of a comparison.
func (o *output) spareOldest() string {
	oldest, err := os.Stat(o.oldest())
	if err != nil {
		return ""
	}
	fresh, err := o.locked.Stat()
	if err != nil || oldest.Size() < 2*fresh.Size() {
		return ""
	}
	number := 1
	for exists(fmt.Sprintf("%s.%d", o.old(), number)) {
		number++
	}
	path := fmt.Sprintf("%s.%d", o.old(), number)
	if os.Rename(o.oldest(), path) != nil {
		return ""
	}
	return path
}

// keepWhole makes the new recording the current one for good.
func (o *output) keepWhole() error {
	if err := o.publish(); err != nil {
		return err
	}
	if !isAt(o.locked, o.path) {
		return fmt.Errorf("%s was removed or replaced while it was being written: choose another name with -o", o.path)
	}
	_ = os.Remove(o.oldest()) // there may be none
	return nil
}

func (o *output) hasEarlier() bool { return exists(o.path) || exists(o.old()) }

// keepPart keeps a recording that stopped early, beside the earlier ones, and returns its path.
func (o *output) keepPart() (string, error) {
	if err := o.withdraw(); err != nil {
		return "", err
	}
	path := o.path
	if o.hasEarlier() {
		path += ".partial"
	}
	return path, os.Rename(o.fresh(), path)
}

// close removes the new recording unless it was kept.
func (o *output) close() {
	if isAt(o.locked, o.fresh()) {
		_ = os.Remove(o.fresh())
	}
	_ = o.locked.Close()
}
