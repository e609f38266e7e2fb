package timeline

import (
	"cmp"
	"fmt"

	"github.com/stackloom/stackloom/symbol"
)

// A Frame is an address of one process, and what is known of it.
type Frame struct {
	Address                uint64
	Status                 symbol.Status
	Module, Function, File string // the function is the one that holds the code, not one inlined into it
	Line                   uint32

	origin symbol.Origin // tells functions of one name apart
	query  *symbol.Query
}

// settle reports whether the frame is no longer pending.
func (f *Frame) settle() bool {
	result := f.query.Result()
	if f.Status = result.Status; f.Status == symbol.Pending {
		return false
	}
	if module := f.query.Module(); module != nil {
		f.Module = module.Info().Name
	}
	if f.query = nil; f.Status == symbol.OK {
		own := result.Frames[len(result.Frames)-1]
		f.Function, f.File, f.Line = own.Function.Demangled(), own.File, own.Line
		f.origin = own.Function.Origin
	}
	return true
}

func (f Frame) identity() Frame {
	if f.Status == symbol.OK {
		return Frame{Module: f.Module, Function: f.Function, origin: f.origin}
	}
	return Frame{Module: f.Module, Address: f.Address}
}

// String returns the frame's label.
func (f Frame) String() string {
	switch f.Status {
	case symbol.Pending:
		return fmt.Sprintf("%#016x (waiting for symbols)", f.Address)
	case symbol.OK:
		return fmt.Sprintf("%s (%s)", f.Function, f.Module)
	}
	return fmt.Sprintf("%s %#016x (%v)", cmp.Or(f.Module, "[unknown]"), f.Address, f.Status)
}
