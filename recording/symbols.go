package recording

// Embedded is what a recording holds of the files that ran. Any goroutine may use
// it until the reader is closed; the results stay valid after that.
type Embedded interface {
	// Symbols returns the symbols listed for a path, or nil.
	Symbols(path string) *SymbolList
	// File returns the contents of a file, or nil.
	File(path string) []byte
}

// A ListKind says what the addresses of a SymbolList count from.
type ListKind uint8

// The kinds of list.
const (
	ByAddress       ListKind = iota // the process's or kernel's own addresses
	ForELF                          // the file's virtual addresses
	ForKernelModule                 // addresses in the module's file
	ForBytecode                     // file offsets
)

// A SymbolList names the code of one file, as far as samples reached it.
type SymbolList struct {
	Kind    ListKind
	Symbols []Symbol
	// Lowest is the lowest address of code. LowestAt is its offset in the file, or for a kernel module in memory.
	Lowest, LowestAt uint64
	HasLowestAt      bool
}

// A Symbol is a named range of code.
type Symbol struct {
	Address, Size uint64
	Name          string
}
