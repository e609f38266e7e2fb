package unwind

import (
	"encoding/binary"
	"slices"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/format/cfi"
	"github.com/stackloom/stackloom/profile"
)

// The root of a stack is its frame without a caller. Some systems mark it by a return address of zero.
// But stacks are full of zeros, and a wrong rule reads them too, so one counts only where a thread can start.

// threadStarts are the functions that are entered with a return address of zero.
var threadStarts = []string{
	"_start", "__start_thread", "_start_main", "__libc_init", // Android
	"_start_c", "__libc_start_main", "libc_start_main_stage2", // musl, where each jumps to the next
	"thread_start", "clone", "__clone", "clone3", "__clone3", "__bionic_clone",
	"RtlUserThreadStart", "LdrInitializeThunk", "RtlUserFiberStart", // Windows
}

// entryCodeSize is how far the code at a program's entry point is taken to reach, if no symbol says.
const entryCodeSize = 64

// stopAtZero says what it means that the return address of a frame is zero.
func (u *Unwinder) stopAtZero(frame Frame) profile.Stop {
	stop, known := u.stopsAtZero[frame.Site]
	if known {
		return stop
	}
	stop = profile.FalseRoot
	site := u.table.site(frame.Site)
	tryReading(func() {
		if site.Module != nil && site.Module.startsThread(site.Offset) {
			stop = profile.Complete
		}
	})
	u.stopsAtZero[frame.Site] = stop
	return stop
}

// startsThread reports whether the function at a file offset is one that nothing calls.
func (m *Module) startsThread(offset cpu.FileOffset) bool {
	if im := m.windows(); im != nil {
		symbol, _ := im.Symbols().Find(im.Header().Base + uint64(offset))
		return slices.Contains(threadStarts, string(symbol.Name))
	}
	im, address, stop := m.locate(offset)
	if stop != proceed {
		return false
	}
	if im.isEntryFunction(address) {
		return true
	}
	symbol, _ := m.symbolAt(im, address)
	return slices.Contains(threadStarts, string(symbol.Name))
}

// entryPoint returns where a program starts. A library has no such place, though old linkers name one.
func (im *image) entryPoint() (uint64, bool) {
	entry := im.Header().Entry
	if im.arch == cpu.ARM {
		entry &^= thumbBit
	}
	return entry, entry != 0 && !im.IsLibrary()
}

// isEntryCode reports whether address is where the program starts. In the dynamic
// loader that is assembly without unwind information, which runs on past its symbol.
func (im *image) isEntryCode(address uint64) bool {
	if address < im.Header().Entry&^thumbBit {
		return false
	}
	entry, ok := im.entryPoint()
	if !ok {
		return false
	}
	symbol, named := im.Symbols().Find(address)
	if named && symbol.Address == entry {
		return true
	}
	if symbol.Size != 0 || address-entry >= entryCodeSize {
		return false
	}
	var row cfi.Row
	isDescribed := im.tables.EHFrame.Row(entry, &row) == nil
	return !isDescribed || address < row.End
}

// isEntryFunction reports whether address is in the program's entry code, or in
// the function that this jumps to. That needs no symbols, so it holds for stripped files.
func (im *image) isEntryFunction(address uint64) bool {
	if im.isEntryCode(address) {
		return true
	}
	entry, ok := im.entryPoint()
	var row cfi.Row
	if !ok || im.arch != cpu.ARM64 || im.tables.EHFrame.Row(address, &row) != nil {
		return false
	}
	code := im.BytesAt(entry)
	for at := 0; at+4 <= min(len(code), entryCodeSize); at += 4 {
		if distance, ok := arm64BranchDistance(binary.LittleEndian.Uint32(code[at:])); ok {
			return entry+uint64(at)+uint64(distance) == row.Start
		}
	}
	return false
}
