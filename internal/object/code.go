package object

import (
	"cmp"
	"slices"

	"github.com/stackloom/stackloom/cpu"
)

// Code is a run of a file's instructions, such as a function.
type Code struct {
	Arch    cpu.Arch
	Address uint64
	Bytes   []byte // borrowed from the file
	// Regions are sorted by address. The bytes before the first are Instructions.
	Regions []Region
}

// A Region is a part of some code whose bytes are of one kind. It reaches to the next region.
type Region struct {
	Address uint64
	Content Content
}

// Content is what kind of bytes a Region holds. Only Arm's files tell.
type Content uint8

// The kinds of content.
const (
	Instructions      Content = iota // of the architecture's main instruction set
	ThumbInstructions                // of 32-bit Arm's second set, which are two or four bytes long
	Data                             // constants and jump tables between instructions
	Unmarked                         // instructions of either set: a stripped file does not say which
)

// CodeBetween returns the code of file from start up to end, or as much of it as the file holds.
// debug is the file's separate debug file, or nil.
func CodeBetween(file, debug File, start, end uint64) Code {
	code := Code{Arch: file.Header().Arch, Address: start}
	if !file.HasCode() || end <= start {
		return code
	}
	rest := file.BytesAt(start)
	code.Bytes = rest[:min(uint64(len(rest)), end-start)]
	if code.Arch == cpu.ARM || code.Arch == cpu.ARM64 {
		code.Regions = regionsBetween(fullestSymbols(file, debug).Regions(), start, end)
	}
	return code
}

func fullestSymbols(file, debug File) Symbols {
	if debug != nil && !file.Symbols().IsComplete() && debug.Symbols().IsComplete() {
		return debug.Symbols()
	}
	return file.Symbols()
}

// regionsBetween returns the region that holds start, and those that follow it before end.
func regionsBetween(all []Region, start, end uint64) []Region {
	compare := func(r Region, address uint64) int { return cmp.Compare(r.Address, address) }
	afterStart, _ := slices.BinarySearchFunc(all, start+1, compare)
	atEnd, _ := slices.BinarySearchFunc(all, end, compare)
	return all[max(afterStart-1, 0):atEnd]
}

// FunctionBounds returns where the function that holds address starts and ends. For one that the compiler has split,
// that is the part with address in it. debug is the file's separate debug file, or nil.
func FunctionBounds(file, debug File, address uint64) (start, end uint64, ok bool) {
	symbol, hasSymbol := fullestSymbols(file, debug).Find(address)
	// The symbols of Windows have no sizes, so the exception table knows better.
	if hasSymbol && address-symbol.Address < symbol.Size && !file.Header().Windows {
		return symbol.Address, symbol.Address + symbol.Size, true
	}
	if start, end, ok := boundsInTables(file, address); ok {
		return start, end, true
	}
	if debug != nil {
		if start, end, ok := boundsInTables(debug, address); ok {
			return start, end, true
		}
	}
	if hasSymbol && symbol.Size > 0 {
		return symbol.Address, symbol.Address + symbol.Size, true
	}
	if hasSymbol {
		return symbol.Address, endOfUnsized(file, fullestSymbols(file, debug), symbol), true
	}
	return 0, 0, false
}

// boundsInTables asks the tables that a stripped file keeps in order to unwind.
func boundsInTables(file File, address uint64) (start, end uint64, ok bool) {
	if windows, isWindows := file.(*peFile); isWindows {
		return windows.functionBounds(address)
	}
	if table := file.GoTable(); table != nil {
		if function, ok := table.Find(address); ok {
			return function.Start, function.End, true
		}
	}
	return file.UnwindTables().entryAt(address)
}

// endOfUnsized returns where the next symbol starts or the section ends.
func endOfUnsized(file File, symbols Symbols, symbol Symbol) uint64 {
	end := symbol.Address
	for _, section := range file.Sections() {
		if section.Code && symbol.Address-section.Address < section.Size {
			end = section.Address + section.Size
		}
	}
	for other := range symbols.Functions() {
		if other.Address > symbol.Address {
			end = min(end, other.Address)
		}
	}
	return end
}
