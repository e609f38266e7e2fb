package locate

import (
	"sync"

	"github.com/stackloom/stackloom/internal/mem"
	"github.com/stackloom/stackloom/internal/memo"
	"github.com/stackloom/stackloom/internal/object"
)

// A File is an opened object file.
type File struct {
	object.File
	Path string
}

// A store opens each path once and owns the memory of what it opened.
type store struct {
	contents memo.Map[string, []byte]
	files    memo.Map[string, *File]
	members  memo.Map[member, *File]
	minis    memo.Map[*File, *File] // MiniDebugInfo, by the image that carries it

	mu      sync.Mutex
	regions []*mem.Region
}

// Open returns the object file that a path stands for. It gives object.ErrUnknownFormat for other files.
func (s *store) Open(path string) (*File, error) {
	return s.files.Get(path, func() (*File, error) {
		data, err := s.read(path)
		if err != nil {
			return nil, err
		}
		return parse(path, data)
	})
}

func parse(path string, data []byte) (*File, error) {
	file, err := object.Parse(data)
	if err != nil {
		return nil, err
	}
	return &File{File: file, Path: path}, nil
}

func (s *store) mapped(path string) ([]byte, error) {
	return s.contents.Get(path, func() ([]byte, error) {
		region, err := mem.MapPath(path)
		if err != nil {
			return nil, err
		}
		s.Keep(region)
		return region.Data, nil
	})
}

// Keep takes over memory that is needed for as long as the files are.
func (s *store) Keep(region *mem.Region) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.regions = append(s.regions, region)
}

// Close releases the files. It is safe twice.
func (s *store) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, region := range s.regions {
		region.Close()
	}
	s.regions = nil
	s.contents.Clear()
	s.files.Clear()
	s.members.Clear()
	s.minis.Clear()
}
