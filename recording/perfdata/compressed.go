package perfdata

import (
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"
)

// maxWindow is what perf's highest compression level needs.
const maxWindow = 128 << 20

// Beyond a free start, each compressed byte pays for this much. A spinning thread with the
// largest stack copy reaches 2,400 bytes at the highest level, and a record's time does not compress.
const (
	freeBytes      = 64 << 20
	bytesPerByte   = 8192
	freeRecords    = 1 << 20
	recordsPerByte = 16
)

// An expansion counts what all compressed records of a recording have become.
type expansion struct{ compressed, bytes, records int64 }

func (e *expansion) check() error {
	switch {
	case e.bytes > freeBytes+bytesPerByte*e.compressed:
		return fmt.Errorf("the compressed records expand more than %d times, as no real recording's do", bytesPerByte)
	case e.records > freeRecords+recordsPerByte*e.compressed:
		const tooMany = "the compressed data holds more than %d records to a byte, as no real recording's does"
		return fmt.Errorf(tooMany, recordsPerByte)
	}
	return nil
}

// An inflatedStream is the records inside the compressed ones. These hold one zstd
// stream between them, and a record may straddle two.
type inflatedStream struct {
	stream
	reader  *Reader
	decoder *zstd.Decoder
	payload []byte // what the decoder has yet to take from the current compressed record
	// outerErr ended the input; produced counts what the decoder has delivered.
	outerErr error
	produced int64
	rounds   []int64 // offsets in this stream at which the input marked the end of a round
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func newInflatedStream(r *Reader, payload []byte) (_ *inflatedStream, err error) {
	s := &inflatedStream{reader: r, payload: payload}
	s.stream = stream{pool: &r.chunks, source: readerFunc(s.readInflated), knownCut: r.parts[0].knownCut}
	// Without concurrency the decoder asks for input only after delivering all its output, which places the rounds.
	s.decoder, err = zstd.NewReader(readerFunc(s.readCompressed),
		zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow), zstd.WithDecoderLowmem(false))
	if err != nil {
		return nil, err
	}
	return s, nil
}

// readCompressed feeds the decoder, and takes in the plain records that lie between the compressed ones.
func (s *inflatedStream) readCompressed(p []byte) (int, error) {
	for len(s.payload) == 0 && s.outerErr == nil {
		s.payload, s.outerErr = s.reader.scan(s.reader.parts[0])
	}
	if len(s.payload) == 0 {
		return 0, io.EOF
	}
	n := copy(p, s.payload)
	s.payload = s.payload[n:]
	s.reader.expansion.compressed += int64(n)
	return n, nil
}

func (s *inflatedStream) readInflated(p []byte) (int, error) {
	if err := s.reader.expansion.check(); err != nil {
		return 0, err
	}
	n, err := s.decoder.Read(p)
	s.produced += int64(n)
	s.reader.expansion.bytes += int64(n)
	switch {
	case err == nil:
		return n, nil
	case s.outerErr != nil && (isEOF(err) || !errors.Is(s.outerErr, io.EOF)):
		return n, s.outerErr // perf never ends its frame, so the input ends before the decoder expects
	}
	return n, damagef("the compressed data before byte %d is damaged (%v)", s.reader.parts[0].offset, err)
}

func (s *inflatedStream) markRound() { s.rounds = append(s.rounds, s.produced) }

func (s *inflatedStream) close() {
	s.stream.close()
	s.decoder.Close()
}

// scanInflated takes in the next record of the compressed stream.
func (r *Reader) scanInflated() error {
	s := r.inflated
	if len(s.rounds) > 0 && s.rounds[0] <= s.offset {
		s.rounds = s.rounds[1:]
		r.order.endRound()
		return nil
	}
	r.expansion.records++
	_, err := r.scan(&s.stream)
	return err
}
