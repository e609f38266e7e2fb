package mem

import (
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

const nonBlocking = 0

func mapFile(file *os.File, offset int64, size int) ([]byte, error) {
	handle, err := windows.CreateFileMapping(windows.Handle(file.Fd()), nil, windows.PAGE_READONLY, 0, 0, nil)
	if err != nil {
		return nil, err
	}
	defer func() { _ = windows.CloseHandle(handle) }() // the view keeps the mapping alive
	view, err := windows.MapViewOfFile(handle, windows.FILE_MAP_READ, uint32(offset>>32), uint32(offset), uintptr(size))
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*byte)(unsafe.Add(nil, view)), size), nil
}

func allocLarge(size int) (*Region, error) {
	return &Region{Data: make([]byte, size)}, nil
}

func unmap(b []byte) { _ = windows.UnmapViewOfFile(address(b)) }

// Unlocking pages that were never locked reports an error, and takes them out of the working set.
func evict(b []byte) { _ = windows.VirtualUnlock(address(b), uintptr(len(b))) }
