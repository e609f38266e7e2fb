package perfdata

import (
	"errors"
	"os"

	"github.com/stackloom/stackloom/internal/mem"
)

// A spillFile is private temporary storage for a stream.
type spillFile struct {
	file    *os.File
	size    int64
	regions []*mem.Region
}

func (s *spillFile) create() (_ *os.File, err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "stackloom-*"); err != nil {
			return nil, err
		}
		// It holds process memory, so it should not outlive a kill. Windows allows this only after closing.
		_ = os.Remove(s.file.Name())
	}
	return s.file, nil
}

func (s *spillFile) store(data []byte) (*mem.Region, error) {
	file, err := s.create()
	if err != nil {
		return nil, err
	}
	at := (s.size + mem.Granularity - 1) &^ (mem.Granularity - 1)
	if _, err := file.WriteAt(data, at); err != nil {
		return nil, err
	}
	s.size = at + int64(len(data))
	region, err := mem.Map(file, at, int64(len(data)))
	s.regions = append(s.regions, region)
	return region, err
}

func (s *spillFile) close() error {
	for _, region := range s.regions {
		region.Close()
	}
	file := s.file
	if s.file = nil; file == nil {
		return nil
	}
	err := file.Close()
	if removeErr := os.Remove(file.Name()); !errors.Is(removeErr, os.ErrNotExist) {
		err = errors.Join(err, removeErr)
	}
	return err
}
