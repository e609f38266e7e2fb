package symbol

import "github.com/stackloom/stackloom/internal/format/debuginfo"

// This file delimits the functions that have no name, by their entries in the unwind tables.

// unnamedStart returns where the unwind entry that covers address starts, or 0.
func (f *files) unnamedStart(address uint64) uint64 {
	if f.image == nil {
		return 0
	}
	for _, table := range f.image.unwindTables() {
		if start, end, ok := table.LastEntry(address); ok && address < end {
			return start
		}
	}
	return 0
}

// entryBetween reports whether an unwind entry starts after low and no later than high.
func (f *files) entryBetween(low, high uint64) bool {
	if f.image == nil {
		return false
	}
	for _, table := range f.image.unwindTables() {
		if start, _, ok := table.LastEntry(high); ok && start > low {
			return true
		}
	}
	return false
}

// A namelessSource is that of a binary without any names, which can still say where its functions start.
// Its module counts as failed.
type namelessSource struct{ source }

func isNameless(s source) bool {
	_, nameless := s.(namelessSource)
	return nameless
}

// hasName reports whether the function that holds an inline chain has a name.
func hasName(frames []debuginfo.Frame) bool {
	return len(frames) > 0 && len(frames[len(frames)-1].Name) > 0
}
