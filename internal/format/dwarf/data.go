// Package dwarf maps addresses to functions, inline chains and lines, for DWARF 2 to 5.
//
// DWARF has a unit for each compiled source file. A unit is a tree of entries, which describe its
// functions, inlined calls and types, and a line table, which gives each address its place in the source.
//
// The package reads the sections in place and is lazy at every level: a unit is opened, its functions
// are listed, and a function's inlines are read only when an address needs them.
// Each step runs once and remembers its failure.
package dwarf

import (
	"iter"
	"sync"

	"github.com/stackloom/stackloom/internal/format/debuginfo"
	"github.com/stackloom/stackloom/internal/interval"
)

// Sections is the debug information of one file. Any of it may be empty.
type Sections struct {
	Info, Abbrev, Line, Str, LineStr, StrOffsets, Addr, Ranges, Rnglists, Aranges []byte

	// AwaitInfo, if set, blocks until Info is valid up to end, so that units can
	// be read while later ones are still being decompressed.
	AwaitInfo func(end uint64)
	// LowestCode is the address below which ranges describe code that the linker discarded.
	LowestCode uint64

	// Supplement is the file that the tool dwz moved shared entries and strings to.
	Supplement *Data
	// OpenSplit yields candidates for the .dwo or .dwp file that holds a split unit,
	// which is one whose entries were kept out of the linked file.
	OpenSplit func(directory, name string) iter.Seq[*SplitFile]

	ShortNames   bool // give functions their names in the source, without scope or parameters
	Declarations bool // say where functions are declared
	Origins      bool // identify the functions that are local to a file
	variables    bool // decode where variables lie and are declared
}

// Data answers queries about one file. Goroutines may share it.
type Data struct {
	Sections

	listed   func() interval.Index[uint64] // unit offsets by address, from .debug_aranges
	unlisted func() interval.Index[uint64] // the same from the units' own entries
	statics  func() map[uint64]entryRef    // variables by address

	units        sync.Map // offset to *unit
	splitReaders sync.Map // splitKey to *splitReader

	mu      sync.Mutex
	abbrevs map[abbrevKey]func() (*abbrevTable, error)

	abbrevReads, rangeReads, lineReads budget

	startsMu sync.Mutex
	starts   []uint64 // offsets of the units met so far by walking their headers
	walked   uint64   // where that walk stands
}

// New returns a reader of the sections. It reads nothing yet.
func New(sections Sections) *Data {
	d := &Data{Sections: sections, abbrevs: map[abbrevKey]func() (*abbrevTable, error){}}
	d.listed = sync.OnceValue(d.readAranges)
	d.unlisted = sync.OnceValue(d.readUnitRanges)
	d.statics = sync.OnceValue(d.listVariables)
	return d
}

// Lookup appends the frames at address to dst, innermost first, and returns the
// start of the enclosing function's range. It appends none if no unit knows the address.
// With an error, it may still give what it could.
func (d *Data) Lookup(dst []debuginfo.Frame, address uint64) (frames []debuginfo.Frame, start uint64, err error) {
	u, err := d.unitFor(address)
	if u == nil {
		return dst, 0, err
	}
	return u.lookup(dst, address)
}

// Prepare does the costly part of looking up an address in a unit ahead of time.
// It returns the range for which that is done. A failure is left for Lookup to report.
func (d *Data) Prepare(offset, address uint64) (start, end uint64) {
	u, err := d.unitAt(offset)
	if err != nil {
		return 0, 0
	}
	p, _ := u.place(address)
	if p.function == nil {
		return 0, 0
	}
	return p.function.Start, p.function.End
}

func (d *Data) await(end uint64) {
	if d.AwaitInfo != nil {
		d.AwaitInfo(end)
	}
}

// isLive reports whether a range is code that the linker kept.
func (d *Data) isLive(start, end uint64) bool { return start >= d.LowestCode && start < end }
