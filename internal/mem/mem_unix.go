//go:build unix

package mem

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

const (
	nonBlocking = unix.O_NONBLOCK
	hugePage    = 2 << 20
)

func mapFile(file *os.File, offset int64, size int) ([]byte, error) {
	return unix.Mmap(int(file.Fd()), offset, size, unix.PROT_READ, unix.MAP_PRIVATE)
}

func allocLarge(size int) (*Region, error) {
	// Two spare huge pages let the buffer begin and end inside whole ones.
	mapping, err := unix.Mmap(-1, 0, size+2*hugePage, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, fmt.Errorf("allocating %d MB: %w", size>>20, err)
	}
	preferHugePages(mapping)
	skip := int(-address(mapping) % hugePage)
	return &Region{Data: mapping[skip : skip+size : skip+size], mapping: mapping}, nil
}

// Neither call can fail on a range that mapFile or allocLarge returned.
func unmap(b []byte) { _ = unix.Munmap(b) }
func evict(b []byte) { _ = unix.Madvise(b, unix.MADV_DONTNEED) }
