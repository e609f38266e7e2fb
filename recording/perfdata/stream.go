package perfdata

import (
	"errors"
	"fmt"
	"io"

	"github.com/stackloom/stackloom/internal/mem"
)

// A damageError ends a stream early, without spoiling what came before.
type damageError struct{ error }

func damagef(format string, args ...any) error { return &damageError{fmt.Errorf(format, args...)} }

func isEOF(err error) bool { return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) }

// A stream is a run of records, in a mapped file or from a reader, seen through one chunk at a time.
type stream struct {
	pool   *chunkPool
	file   *mem.Region
	end    int // in file
	scouts scouts
	source io.Reader
	err    error // that ended source

	chunk         *chunk
	rest          []byte // unread part of the chunk
	start, offset int64  // of the first record and of rest
	knownCut      bool   // the user has been told already
}

// ensure makes n bytes available in rest. It returns io.EOF if the stream ends cleanly first.
func (s *stream) ensure(n int) error {
	if len(s.rest) >= n {
		return nil
	}
	for s.err == nil {
		if err := s.refill(n); err != nil || len(s.rest) >= n {
			return err
		}
		if s.file != nil {
			break
		}
	}
	switch {
	case s.err != nil && !isEOF(s.err):
		return s.err
	case len(s.rest) == 0 || s.knownCut:
		return io.EOF
	}
	return damagef("the recording ends in the middle of a record")
}

func (s *stream) refill(n int) error {
	next := &chunk{file: s.file, at: int(s.offset)}
	if s.file != nil {
		next.data = s.file.Data[next.at:min(s.end, next.at+max(n, mappedChunkSize))]
		s.scouts.advance(s.file.Data[:s.end], next.at+len(next.data), n)
	} else {
		next.buffer = s.pool.newBuffer(min(n, 4*len(s.rest))) // a record has to arrive before its size is believed
		kept := copy(next.buffer, s.rest)
		var read int
		read, s.err = io.ReadFull(s.source, next.buffer[kept:])
		next.data = next.buffer[:kept+read]
	}
	s.dropChunk()
	s.chunk = next
	s.rest = next.data
	return s.pool.add(next)
}

// next consumes a record and returns it, with its offset in the current chunk.
func (s *stream) next() (record []byte, at int, err error) {
	if err := s.ensure(headerSize); err != nil {
		return nil, 0, err
	}
	size := parseHeader(s.rest).size
	if size < headerSize || size > maxRecordSize {
		if s.knownCut {
			return nil, 0, io.EOF
		}
		return nil, 0, damagef("the record at byte %d is damaged", s.offset)
	}
	if err := s.ensure(size); err != nil {
		return nil, 0, err
	}
	record = s.rest[:size]
	at = len(s.chunk.data) - len(s.rest)
	s.consume(size)
	return record, at, nil
}

func (s *stream) consume(n int) {
	s.rest = s.rest[n:]
	s.offset += int64(n)
}

// skip passes over a payload that its record's size does not count.
func (s *stream) skip(n uint64) error {
	for n > 0 {
		err := s.ensure(1)
		if errors.Is(err, io.EOF) && !s.knownCut {
			return damagef("the recording ends in the middle of trace data")
		}
		if err != nil {
			return err
		}
		step := min(n, uint64(len(s.rest)))
		s.consume(int(step))
		n -= step
	}
	return nil
}

func (s *stream) close() {
	s.scouts.await(s.end)
	s.dropChunk()
}

func (s *stream) dropChunk() {
	if s.chunk != nil {
		s.pool.drop(s.chunk)
		s.chunk = nil
	}
}
