package elf

import "debug/elf"

// The page sizes that Linux runs with.
var pageSizes = [...]uint64{4 << 10, 16 << 10, 64 << 10}

func roundUp(n, unit uint64) uint64 { return (n + unit - 1) &^ (unit - 1) }

// Address returns the virtual address of the byte at a file offset.
func (f *File) Address(offset uint64) (uint64, bool) {
	for i := range f.Segments {
		if s := &f.Segments[i]; s.Type == elf.PT_LOAD && offset-s.Offset < s.FileSize {
			return offset - s.Offset + s.Address, true
		}
	}
	return 0, false
}

// Fits reports whether a loader could have made an executable mapping of size
// bytes at offset from this file. A rebuilt program usually fails this.
func (f *File) Fits(offset, size uint64) bool {
	first := f.Segment(elf.PT_LOAD)
	if first == nil {
		return false
	}
	last := first
	for i := range f.Segments {
		if s := &f.Segments[i]; s.Type == elf.PT_LOAD {
			last = s
		}
	}
	for _, page := range pageSizes {
		// Loaders reserve room for the whole image with a mapping like its first segment.
		whole := roundUp(last.Address+last.MemSize, page) - first.Address&^(page-1)
		if first.IsCode() && offset == first.Offset&^(page-1) && size == whole {
			return true
		}
		for i := range f.Segments {
			s := &f.Segments[i]
			if s.IsCode() && offset == s.Offset&^(page-1) && offset+size == roundUp(s.Offset+s.FileSize, page) {
				return true
			}
		}
	}
	return false
}

// Covers is a weaker Fits, for mappings that were split or merged after loading:
// it reports whether the mapping holds code and stays within the file.
func (f *File) Covers(offset, size uint64) bool {
	if offset+size > roundUp(uint64(len(f.Data)), pageSizes[len(pageSizes)-1]) && !f.Fits(offset, size) {
		return false
	}
	for i := range f.Segments {
		if s := &f.Segments[i]; s.IsCode() && offset < s.Offset+s.FileSize && s.Offset < offset+size {
			return true
		}
	}
	return false
}

// CodeBias returns what to add to the file offsets of an executable mapping to get
// addresses. It serves when only a debug file is at hand, whose segments keep
// their addresses and sizes but not their offsets.
func (f *File) CodeBias(offset, size uint64) (uint64, bool) {
	first := f.Segment(elf.PT_LOAD)
	for _, page := range pageSizes {
		for i := range f.Segments {
			s := &f.Segments[i]
			start := s.Address &^ (page - 1)
			hasItsSize := roundUp(s.Address+s.MemSize, page)-start == size
			bothStartFile := offset == 0 && s.Offset == 0 && s == first
			if s.IsCode() && (hasItsSize || bothStartFile) {
				return start - offset, true
			}
		}
	}
	return 0, false
}
