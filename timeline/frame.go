package timeline

import (
	"cmp"
	"fmt"

	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/symbol"
)

// A Frame is an address of one process, and what is known of it.
type Frame struct {
	Address                uint64
	Status                 profile.NameStatus
	Module, Function, File string // the function is the one that holds the code, not one inlined into it
	Line                   uint32

	origin profile.Origin // tells functions of one name apart
	query  *symbol.Query
}

// settle reports whether the frame is no longer pending.
func (f *Frame) settle() bool {
	result := f.query.Result()
	if f.Status = result.Status; f.Status == profile.NamePending {
		return false
	}
	if module := f.query.Module(); module != nil {
		f.Module = module.Info().Name
	}
	if f.query = nil; f.Status == profile.NameFound {
		own := result.Frames[len(result.Frames)-1]
		f.Function, f.File, f.Line = own.Function.Demangled(), own.File, own.Line
		f.origin = own.Function.Origin
	}
	return true
}

func (f Frame) identity() Frame {
	if f.Status == profile.NameFound {
		return Frame{Module: f.Module, Function: f.Function, origin: f.origin}
	}
	return Frame{Module: f.Module, Address: f.Address}
}

// String returns the frame's label.
func (f Frame) String() string {
	switch f.Status {
	case profile.NamePending:
		return fmt.Sprintf("%#016x (waiting for symbols)", f.Address)
	case profile.NameFound:
		return fmt.Sprintf("%s (%s)", f.Function, f.Module)
	}
	return fmt.Sprintf("%s %#016x (%v)", cmp.Or(f.Module, "[unknown]"), f.Address, f.Status)
}
