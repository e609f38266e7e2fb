package perfdata

import (
	"bytes"
	"io"
	"math"
	"math/bits"
	"sync"

	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/internal/mem"
	"github.com/stackloom/stackloom/recording/internal/spool"
)

// A spillFile is temporary storage for a stream. Room is used again once it is released, so that a long
// stream takes only as much as waits at one time. Only release may be called from other goroutines.
type spillFile struct {
	file *spool.File
	end  int64 // of the last slot

	mu     sync.Mutex
	taken  map[*mem.Region]slot
	vacant map[int64][]slot // by size
}

// A slot is the room for one chunk. Its size is a power of two.
type slot struct{ at, size int64 }

func (s *spillFile) create() (err error) {
	if s.file == nil {
		s.taken = map[*mem.Region]slot{}
		s.vacant = map[int64][]slot{}
		s.file, err = spool.Create()
	}
	return err
}

func (s *spillFile) store(data []byte) (*mem.Region, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.create(); err != nil {
		return nil, err
	}
	room := s.slotFor(len(data))
	if err := s.file.Put(data, room.at); err != nil {
		return nil, err
	}
	region, err := mem.Map(s.file.Contents(), room.at, int64(len(data)))
	if err != nil {
		return nil, err
	}
	s.taken[region] = room
	return region, nil
}

func (s *spillFile) slotFor(length int) slot {
	size := int64(1) << bits.Len(uint(max(length, mem.Granularity)-1))
	if vacant := s.vacant[size]; len(vacant) > 0 {
		s.vacant[size] = vacant[:len(vacant)-1]
		return vacant[len(vacant)-1]
	}
	s.end += size
	return slot{s.end - size, size}
}

// release gives up what store returned.
func (s *spillFile) release(region *mem.Region) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if room, ok := s.taken[region]; ok {
		region.Close()
		delete(s.taken, region)
		s.vacant[room.size] = append(s.vacant[room.size], room)
	}
}

func (s *spillFile) close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for region := range s.taken {
		region.Close()
	}
	clear(s.taken)
	file := s.file
	if file == nil {
		return nil
	}
	s.file = nil
	return file.Close()
}

// copyFileMode copies a recording in perf's file mode as far as its header says that it reaches.
func (s *spillFile) copyFileMode(source io.Reader) error {
	if err := s.create(); err != nil {
		return err
	}
	header, err := s.copyUpTo(source, 0, fileHeaderSize)
	if err != nil {
		return err
	}
	header.Skip(pipeHeaderSize + 8) // and the size of an attribute
	attrsEnd := sectionEnd(&header)
	dataAt := header.U64()
	dataSize := header.U64()
	header.Skip(16) // event types
	features := 0
	for _, b := range header.Bytes(32) {
		features += bits.OnesCount8(b)
	}
	if dataSize == 0 { // the recorder was killed
		return s.file.Append(source)
	}
	const sectionSize = 16
	table, err := s.copyUpTo(source, dataAt+dataSize, uint64(features)*sectionSize)
	if err != nil {
		return err
	}
	end := attrsEnd
	for table.More() {
		end = max(end, sectionEnd(&table))
	}
	_, err = s.copyUpTo(source, end, 0)
	return err
}

func sectionEnd(c *cursor.Cursor) uint64 { return c.U64() + c.U64() }

// copyUpTo extends the file to the end of a small section, and returns what has come of that section.
func (s *spillFile) copyUpTo(source io.Reader, at, size uint64) (cursor.Cursor, error) {
	start := int64(min(at, math.MaxInt64-size))
	if err := s.file.Append(io.LimitReader(source, start+int64(size)-s.file.Size())); err != nil {
		return cursor.Cursor{}, err
	}
	var section bytes.Buffer
	_, err := section.ReadFrom(io.NewSectionReader(s.file.Contents(), min(start, s.file.Size()), int64(size)))
	return cursor.New(section.Bytes()), err
}
