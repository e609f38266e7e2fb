// Package debuginfo holds what the readers of all kinds of debug information answer with.
package debuginfo

import "fmt"

// MaxNesting limits the scopes inside a function, far above what recursive templates inline.
const MaxNesting = 4096

// ErrNesting reports a function whose scopes were read only up to MaxNesting.
var ErrNesting = fmt.Errorf("a function's scopes nest deeper than %d", MaxNesting)

// A Frame is a function and a position in it.
type Frame struct {
	Name          []byte // as the linker knows it, borrowed from the file; nil if unknown
	File          string
	Line, Column  uint32
	Discriminator uint32 // tells apart the blocks of code that share a line and column
	// Where the function is declared, if that was asked for.
	DeclLine uint32
	DeclFile string
	Shared   bool // other functions have the same code
	Origin   Origin
}

// AppendFrame appends an empty frame and returns it too. Frames are large, so readers fill them in place.
func AppendFrame(frames []Frame) ([]Frame, *Frame) {
	frames = append(frames, Frame{})
	return frames, &frames[len(frames)-1]
}

// An Origin identifies a function that is local to a file. It is empty for all others.
type Origin struct {
	Name []byte // with its scope and parameters, for a C++ function without a linkage name
	File string
	Line uint32
}

// IsEmpty reports whether the function needs no more than its name to be told from others.
func (o *Origin) IsEmpty() bool { return len(o.Name) == 0 && o.File == "" && o.Line == 0 }

// A Row is one row of a line table: the position of the code from an address up to the next row.
type Row struct {
	Address                     uint64
	File                        string
	Line, Column, Discriminator uint32

	ISA           uint8 // the instruction set, on a CPU that has several
	Statement     bool  // a statement starts here
	BasicBlock    bool  // a run of code without branches starts here
	EndSequence   bool  // the address is the first after a run of rows, and has no position
	PrologueEnd   bool  // the function has set up its frame
	EpilogueBegin bool  // the function starts to take its frame down
}
