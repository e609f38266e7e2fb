package cfi

import (
	stdelf "debug/elf"

	"github.com/stackloom/stackloom/internal/format/elf"
)

// EHFrameOf returns the .eh_frame of a file, which need not have section headers.
func EHFrameOf(file *elf.File) *Table {
	var frame, header Section
	if s := file.Section(".eh_frame_hdr"); s != nil {
		header = Section{Data: file.Raw(s), Address: s.Address}
	} else if s := file.Segment(stdelf.PT_GNU_EH_FRAME); s != nil {
		header = Section{Data: file.BytesAt(s.Address), Address: s.Address}
	}
	if s := file.Section(".eh_frame"); s != nil {
		frame = Section{Data: file.Raw(s), Address: s.Address}
	} else if header.Data != nil {
		frame.Address = FrameAddress(header, file.WordSize)
		frame.Data = file.BytesAt(frame.Address)
	}
	return NewEHFrame(frame, header, file.WordSize)
}

// DebugFrameOf returns the .debug_frame of a file. A damaged one is empty, which leaves the other tables.
func DebugFrameOf(file *elf.File) *Table {
	data, _ := file.Contents(file.DebugSection(".debug_frame"))
	return NewDebugFrame(data, file.WordSize, file.LowestCodeAddress())
}
