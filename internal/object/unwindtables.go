package object

import (
	"github.com/stackloom/stackloom/internal/format/cfi"
	"github.com/stackloom/stackloom/internal/format/ehabi"
)

// UnwindTables is the kinds of table that say how to get from a frame to its caller.
// Those that a file lacks are empty.
type UnwindTables struct {
	EHFrame    *cfi.Table
	DebugFrame func() *cfi.Table // which may have to be decompressed
	Exidx      ehabi.Table       // of 32-bit Arm
	Exceptions ExceptionTable    // nil unless the file is of Windows
}

// An ExceptionTable is the unwind table of a Windows binary. Its offsets count from the file's base.
type ExceptionTable interface {
	// Row describes the x64 frame at offset.
	Row(offset uint32, row *cfi.Row) error
	// Entry returns the start of the function that has a part at offset.
	Entry(offset uint32) (uint32, bool)
	// EndsInCall reports whether the x64 code just before offset is a call.
	EndsInCall(offset uint32) bool
}

// EntryStart returns where the entry of .eh_frame or .debug_frame that covers address starts, or 0.
// That delimits a function without a name.
func (t *UnwindTables) EntryStart(address uint64) uint64 {
	start, _, _ := t.entryAt(address)
	return start
}

func (t *UnwindTables) entryAt(address uint64) (start, end uint64, ok bool) {
	for _, table := range [...]*cfi.Table{t.EHFrame, t.DebugFrame()} {
		if start, end, ok := table.LastEntry(address); ok && address < end {
			return start, end, true
		}
	}
	return 0, 0, false
}

// HasEntryBetween reports whether an entry of .eh_frame or .debug_frame starts after low and no later than high.
func (t *UnwindTables) HasEntryBetween(low, high uint64) bool {
	for _, table := range [...]*cfi.Table{t.EHFrame, t.DebugFrame()} {
		if start, _, ok := table.LastEntry(high); ok && start > low {
			return true
		}
	}
	return false
}
