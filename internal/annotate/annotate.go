// Package annotate says what each source line and each instruction of a function costs.
//
// A Catalogue finds the function that the user means, Annotator.Annotate makes the result, and Text prints it.
package annotate

import (
	"github.com/stackloom/stackloom/internal/disasm"
	"github.com/stackloom/stackloom/internal/reopen"
	"github.com/stackloom/stackloom/internal/source"
	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/profile"
)

// A Cost is the weight of the samples that end in some code, and of all that pass through it.
// A sample counts once, however often recursion takes it through.
type Cost struct {
	Self, Total uint64
	Samples     int // how many make up Self
}

// An Annotation is one function with the cost of its lines and instructions. It borrows nothing from files.
type Annotation struct {
	Function Function
	Cost     Cost   // Self lacks the functions that are inlined into it, as in a report
	Whole    uint64 // the weight of all samples
	Event    string
	Unit     string

	Sources []Source // costliest first
	Parts   []Part   // costliest first
	// Notes say what cannot be shown or may be wrong, and what to do about it.
	Notes []string

	catalogue *Catalogue
}

// A Source is the lines that a function has in one file, in order.
// If the file cannot be shown, they are only those that have a cost.
type Source struct {
	File  *source.File
	Total uint64
	Lines []Line
}

// A Line is a line of source code. Number 0 stands for the code to which the compiler gave none.
type Line struct {
	Number uint32
	Text   string
	Cost   Cost   // Self lacks the functions that are inlined there
	Callee string // the title of the costliest function that it calls, inlined or not
}

// A Part is the function's code within one symbol: the function itself, a piece or a clone
// that the compiler made of it, or another function into which it is inlined.
type Part struct {
	Symbol  string // the title of the function that holds the code
	Inlined bool   // Symbol is another function, whose other instructions are left out
	Start   uint64 // of the symbol; 0 if that is not known
	Total   uint64
	// Decoded is false if the code is not at hand. Instructions then has just the sampled addresses, without text.
	Decoded      bool
	Instructions []Instruction
}

// An Instruction is one of a Part. Its address is the one that objdump shows.
type Instruction struct {
	disasm.Instruction
	Cost     Cost
	IsTarget bool   // a jump within the function leads here
	Callee   string // for a call through a pointer, the title of the costliest function that samples show it to call
	// Positions has the place in the annotated function, and then that in each function that is inlined there.
	Positions []Position
}

// A Position is a place in the source of a function.
type Position struct {
	Function string // its title
	File     string
	Line     uint32
}

// An Annotator annotates the functions of a catalogue. Goroutines may share it.
type Annotator struct {
	Catalogue *Catalogue
	Binaries  *reopen.Binaries
	Sources   *source.Finder
	// Weights, if not nil, has by StackID the weight to count in place of the samples', as for a part of a recording.
	Weights []uint64
}

// Annotate fails only if a binary cannot be read while it is in use. What is merely missing is in the Notes.
func (a Annotator) Annotate(function Function) (*Annotation, error) {
	c := a.Catalogue
	event := c.profile.Events[c.measure.Event]
	result := &Annotation{Function: function, Whole: c.whole, Event: event.Name, Unit: event.Unit, catalogue: c}
	if c.measure.Count {
		result.Unit = "count"
	}
	j := &job{Annotator: a, profile: c.profile, result: result, files: map[string]*fileCosts{}}
	j.findSites(function)
	err := workers.Guard(func() error {
		j.readParts()
		return nil
	})
	if err != nil {
		return nil, err
	}
	j.count()
	j.finishParts()
	j.finishSources()
	j.noteLackOfLines()
	return result, nil
}

// A job is the state of one call of Annotate.
type job struct {
	Annotator
	profile *profile.Profile
	result  *Annotation

	stacks []Cost // by StackID
	sites  []*site
	whole  tally
	files  map[string]*fileCosts
	parts  []*part
}
