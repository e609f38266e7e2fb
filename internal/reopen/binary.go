package reopen

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/stackloom/stackloom/internal/format/debuginfo"
	"github.com/stackloom/stackloom/internal/naming"
	"github.com/stackloom/stackloom/internal/object"
)

// A Binary is the files of the build that ran. It is asked by the addresses that the profile's frames have.
// Its files are mapped, so it is used under workers.Guard.
type Binary struct {
	// Base is what to add to a frame's address to get the one in the file's code. Only Windows binaries have one.
	Base uint64
	// Written is when the image's file last changed. It is zero if there is none.
	Written time.Time
	// Unverified is set if nothing but its layout shows that this is the build that ran.
	Unverified bool

	image, debug object.File // either may be nil
	contents     naming.Contents
	procedures   func() []naming.Symbol // nil without a PDB
}

// Lookup returns the inline chain at an address, innermost first, and where the function starts.
func (b *Binary) Lookup(address uint64) (chain []debuginfo.Frame, start uint64) {
	answer, _ := b.contents.Lookup(nil, address) // with an error it still gives what it could
	return answer.Frames, answer.Start
}

// Variable returns the data symbol that covers an address.
func (b *Binary) Variable(address uint64) (naming.Symbol, bool) { return b.contents.Variable(address) }

// Checksum returns what the compiler of the code at an address has noted of a source file.
func (b *Binary) Checksum(address uint64, path string) debuginfo.Checksum {
	return b.contents.Checksum(address, path)
}

// HasCode is false if only debug information was found.
func (b *Binary) HasCode() bool { return b.image != nil }

// CodeAround returns the function that holds an address or, of one that is split, that part.
// The code's own addresses include Base.
func (b *Binary) CodeAround(address uint64) (object.Code, bool) {
	if b.image == nil {
		return object.Code{}, false
	}
	start, end, ok := b.procedureAround(address)
	if !ok {
		start, end, ok = object.FunctionBounds(b.image, b.debug, b.Base+address)
	}
	if !ok {
		return object.Code{}, false
	}
	code := object.CodeBetween(b.image, b.debug, start, end)
	return code, b.Base+address-code.Address < uint64(len(code.Bytes))
}

// procedureAround asks the PDB, as the image lists neither leaf functions nor any of x86.
func (b *Binary) procedureAround(address uint64) (start, end uint64, ok bool) {
	if b.procedures == nil {
		return 0, 0, false
	}
	all := b.procedures()
	after := sort.Search(len(all), func(i int) bool { return all[i].Address > address })
	if after == 0 || address-all[after-1].Address >= all[after-1].Size {
		return 0, 0, false
	}
	start = b.Base + all[after-1].Address
	return start, start + all[after-1].Size, true
}

func (b *Binary) listProcedures() []naming.Symbol {
	all, _ := b.contents.Functions() // those that could be read will do
	all = slices.DeleteFunc(all, func(s naming.Symbol) bool { return s.Size == 0 })
	slices.SortFunc(all, func(x, y naming.Symbol) int { return cmp.Compare(x.Address, y.Address) })
	return all
}
