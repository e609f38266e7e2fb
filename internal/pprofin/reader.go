package pprofin

import (
	"io"

	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/recording"
)

// A Reader is a recording.Reader without records. It holds no file, so closing it does nothing.
type Reader struct{ profile *profile.Profile }

// Profile returns what was read.
func (r Reader) Profile() *profile.Profile { return r.profile }

// Info implements recording.Reader.
func (Reader) Info() *recording.Info { return &recording.Info{Recorder: profile.RecorderPprof} }

// Next implements recording.Reader.
func (Reader) Next(*recording.Batch) error { return io.EOF }

// Close implements recording.Reader.
func (Reader) Close() error { return nil }

// Open is Read for a caller that needs a recording.Reader. Others call Read.
func Open(source io.Reader) (Reader, error) {
	p, err := Read(source)
	return Reader{p}, err
}
