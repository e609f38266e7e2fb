// Package debuginfo holds what the readers of all kinds of debug information answer with.
package debuginfo

import "fmt"

// MaxNesting limits the scopes inside a function, far above what recursive templates inline.
const MaxNesting = 4096

// ErrNesting reports a function whose scopes were read only up to MaxNesting.
var ErrNesting = fmt.Errorf("a function's scopes nest deeper than %d", MaxNesting)

// A Frame is a function and a position in it.
type Frame struct {
	Name                        []byte // as the linker knows it, borrowed from the file; nil if unknown
	File                        string
	Line, Column, Discriminator uint32
	// Where the function is declared, if that was asked for.
	DeclLine uint32
	DeclFile string
	Shared   bool // other functions have the same code
	Origin   Origin
}

// An Origin identifies a function that is local to a file. It is empty for all others.
type Origin struct {
	Name []byte // with its scope and parameters, for a C++ function without a linkage name
	File string
	Line uint32
}

// A Row is one row of a line table.
type Row struct {
	Address                                                        uint64
	File                                                           string
	Line, Column, Discriminator                                    uint32
	ISA                                                            uint8
	Statement, BasicBlock, EndSequence, PrologueEnd, EpilogueBegin bool
}
