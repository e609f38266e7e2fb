// Package dwarf maps addresses to functions, inline chains and lines, for DWARF 2 to 5.
//
// It reads the sections in place and is lazy at every level: a unit is opened,
// its functions are listed, and a function's inlines are read only when an
// address needs them. Each step runs once and remembers its failure.
package dwarf

import (
	"iter"
	"sort"
	"sync"

	"github.com/stackloom/stackloom/internal/format/cursor"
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

	// Supplement is the file that dwz moved shared entries and strings to.
	Supplement *Data
	// OpenSplit yields candidates for the .dwo or .dwp file that holds a split unit.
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
	d.listed, d.unlisted = sync.OnceValue(d.readAranges), sync.OnceValue(d.readUnitRanges)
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

// unitFor returns nil if no sound unit knows the address.
func (d *Data) unitFor(address uint64) (*unit, error) {
	offset, ok := d.unitOffsetAt(address)
	if !ok {
		return nil, nil
	}
	u, err := d.unitAt(offset)
	if err != nil {
		return nil, err
	}
	return u, nil
}

func (d *Data) unitOffsetAt(address uint64) (uint64, bool) {
	if offset, ok := d.UnitOf(address); ok {
		return offset, true
	}
	units := d.unlisted()
	if entry := units.First(address); entry != nil {
		return entry.Value, true
	}
	return 0, false
}

// UnitOf returns the offset of the unit that .debug_aranges gives for address.
// It does not wait for .debug_info.
func (d *Data) UnitOf(address uint64) (uint64, bool) {
	units := d.listed()
	if entry := units.First(address); entry != nil {
		return entry.Value, true
	}
	return 0, false
}

// Prepare does the costly part of looking up an address in a unit ahead of time.
// It returns the range for which that is done. A failure is left for Lookup to report.
func (d *Data) Prepare(offset, address uint64) (start, end uint64) {
	if u, err := d.unitAt(offset); err == nil {
		if p, _ := u.place(address); p.function != nil {
			return p.function.Start, p.function.End
		}
	}
	return 0, 0
}

func (d *Data) await(end uint64) {
	if d.AwaitInfo != nil {
		d.AwaitInfo(end)
	}
}

// unitAt returns the unit whose header is at offset.
func (d *Data) unitAt(offset uint64) (*unit, error) {
	stored, ok := d.units.Load(offset)
	if !ok {
		stored, _ = d.units.LoadOrStore(offset, newUnit(d, offset))
	}
	u, _ := stored.(*unit)
	return u, u.open()
}

// unitAround returns the unit that holds an offset of .debug_info.
func (d *Data) unitAround(offset uint64) (*unit, error) {
	starts := d.unitStarts(offset)
	after := sort.Search(len(starts), func(i int) bool { return starts[i] > offset })
	if after == 0 {
		return nil, errBadReference
	}
	return d.unitAt(starts[after-1])
}

// unitStarts returns the offsets of all units up to the one that holds offset, and perhaps more.
func (d *Data) unitStarts(offset uint64) []uint64 {
	d.startsMu.Lock()
	defer d.startsMu.Unlock()
	for d.walked <= offset && d.walked < uint64(len(d.Info)) {
		d.await(d.walked + longestInitialLength)
		c := cursor.At(d.Info, d.walked)
		length, _ := c.InitialLength()
		if c.Skip(length); length > 0 && !c.Failed() {
			d.starts = append(d.starts, d.walked)
		}
		d.walked = uint64(c.Pos())
	}
	return d.starts
}

func (d *Data) isLive(start, end uint64) bool { return start >= d.LowestCode && start < end }

func (d *Data) readAranges() interval.Index[uint64] {
	var entries []interval.Entry[uint64]
	for c := cursor.New(d.Aranges); c.More(); {
		setStart := c.Pos()
		length, offsetSize := c.InitialLength()
		set := c.Sub(length)
		set.Skip(2) // version
		unit, addressSize, segmentSize := set.Uint(offsetSize), int(set.U8()), set.U8()
		if addressSize != 4 && addressSize != 8 || segmentSize != 0 {
			continue
		}
		set.Skip(-uint64(set.Pos()-setStart) % uint64(2*addressSize))
		for set.More() {
			start := set.Uint(addressSize)
			if end := start + set.Uint(addressSize); d.isLive(start, end) {
				entries = append(entries, interval.Entry[uint64]{Start: start, End: end, Value: unit})
			}
		}
	}
	return interval.NewIndex(entries)
}

// readUnitRanges covers the units that .debug_aranges leaves out: clang and Go write none.
func (d *Data) readUnitRanges() interval.Index[uint64] {
	isListed, listed := map[uint64]bool{}, d.listed()
	for _, entry := range listed.Entries() {
		isListed[entry.Value] = true
	}
	var entries []interval.Entry[uint64]
	u := &unit{data: d} // one for all, so that only units that are asked about take memory
	for _, offset := range d.unitStarts(uint64(len(d.Info))) {
		if u.offset = offset; !isListed[offset] && u.readHeader() == nil {
			_ = u.eachRange(&u.root, func(start, end uint64) { // what is left out has no frames, rather than wrong ones
				entries = append(entries, interval.Entry[uint64]{Start: start, End: end, Value: offset})
			})
		}
	}
	return interval.NewIndex(entries)
}
