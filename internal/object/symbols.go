package object

import (
	debugelf "debug/elf"
	"iter"

	"github.com/stackloom/stackloom/internal/format/elf"
)

// Symbols is a symbol table. Methods that take a Symbol want one of the same table.
type Symbols interface {
	// IsEmpty reports whether there are no symbols at all.
	IsEmpty() bool
	// IsComplete reports whether the table goes beyond what the file exports.
	IsComplete() bool

	// Find returns the code symbol that covers address. Among aliases, which are several
	// names for one address, it chooses as other symbolizers do.
	Find(address uint64) (Symbol, bool)
	// Variable returns the data symbol that covers address.
	Variable(address uint64) (Symbol, bool)
	// AddressOf returns the address of the symbol with a name.
	AddressOf(name string) (uint64, bool)
	// Functions yields the symbols that name code.
	Functions() iter.Seq[Symbol]

	// BestAlias returns the symbol by which programs call the same code: free, not cfree or __libc_free.
	// Its name has no version.
	BestAlias(symbol Symbol) Symbol
	// IsShared reports whether different functions have the symbol's code, as after identical code folding.
	IsShared(symbol Symbol) bool
	// Label returns the last label up to address inside the symbol, or else the symbol.
	Label(symbol Symbol, address uint64) Symbol
	// SourceFile returns the file that a local symbol is listed under, or nil.
	SourceFile(symbol Symbol) []byte
	// Regions returns the regions of all the file's code, sorted by address. They must not be changed.
	Regions() []Region
}

// A Symbol is an entry of a symbol table. Its name is borrowed from the file.
type Symbol struct {
	Name          []byte
	Address, Size uint64
	Section       int // index into the file's sections
	Binding       debugelf.SymBind
	Visibility    debugelf.SymVis
	IsFunction    bool // the table says so, which it often does not for assembly
	Thumb         bool // on Arm, it is a function in that instruction set

	index int // in its table
}

// A Stub is a few instructions that jump to a function in another file.
type Stub = elf.Stub

// An Import is the target of a stub: a name, or the address of the function that picks one.
type Import = elf.Import
