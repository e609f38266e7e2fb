package dwarf

import (
	"errors"
	"slices"
	"sort"

	"github.com/stackloom/stackloom/internal/format/debuginfo"
	"github.com/stackloom/stackloom/internal/interval"
	"github.com/stackloom/stackloom/internal/radix"
)

var errSplit = errors.New("the debug information is split")

// A Region is the address ranges for which one unit answers.
type Region struct {
	data   *Data
	unit   uint64
	Ranges []Range // ascending
}

// A Range is the addresses from Start up to End.
type Range struct{ Start, End uint64 }

// A Step is what Lookup answers from one address up to that of the next step, or to the end of its range.
type Step struct {
	Address uint64
	Range   int    // an index into the region's ranges
	Known   bool   // whether there are any frames
	Scope   *Scope // the innermost; nil outside all functions

	// The position of the innermost frame.
	File                        string
	Line, Column, Discriminator uint32
}

// A Scope is a function, or one inlined call in it.
type Scope struct {
	// Frame has the function that runs here and, if it is inlined, the position of its call.
	debuginfo.Frame
	Parent *Scope
	Start  uint64 // of the function's range, if there is no parent
	// Label is the walker's to use. It starts as 0.
	Label uint32
}

func sortedSet(addresses []uint64) []uint64 {
	radix.Sort(addresses, func(a *uint64) uint64 { return *a })
	return slices.Compact(addresses)
}

func appendBounds[V any](bounds []uint64, index interval.Index[V]) []uint64 {
	for _, entry := range index.Entries() {
		bounds = append(bounds, entry.Start, entry.End)
	}
	return bounds
}

// Regions divides all addresses that have an answer among the units.
func (d *Data) Regions() (regions []Region) {
	bounds := appendBounds(nil, d.listed())
	bounds = appendBounds(bounds, d.unlisted())
	bounds = sortedSet(bounds)
	regionOf := map[uint64]int{} // by the unit's offset
	for i, start := range bounds {
		unit, ok := d.unitOffsetAt(start)
		if !ok {
			continue
		}
		if _, seen := regionOf[unit]; !seen {
			regionOf[unit] = len(regions)
			regions = append(regions, Region{data: d, unit: unit})
		}
		r := &regions[regionOf[unit]]
		r.Ranges = append(r.Ranges, Range{Start: start, End: bounds[i+1]})
	}
	return regions
}

// Walk appends a step for the start of each range, and for each address in it at which Lookup's answer may change.
func (r *Region) Walk(steps []Step) ([]Step, error) {
	u := newUnit(r.data, r.unit) // a private copy, so that what is read of it is freed afterwards
	if err := u.open(); err != nil {
		return steps, err
	}
	if u.root.has(slotSplitName) {
		return steps, errSplit
	}
	changes, err := u.changes()
	if err != nil {
		return steps, err
	}
	var scopes scopeCache
	for i, bounds := range r.Ranges {
		next := sort.Search(len(changes), func(i int) bool { return changes[i] > bounds.Start })
		for address := bounds.Start; address < bounds.End; next++ {
			p, err := u.place(address)
			if err != nil {
				return steps, err
			}
			steps = append(steps, Step{Address: address, Range: i})
			p.fill(&steps[len(steps)-1], &scopes)
			address = changes[next]
		}
	}
	return steps, nil
}

func (p *place) fill(step *Step, scopes *scopeCache) {
	step.Known = p.hasRow || p.function != nil
	if p.function != nil {
		scopes.grow(len(p.function.Value.calls) + 1)
		step.Scope = scopes.scope(p, p.call)
	}
	if p.hasRow {
		step.File = p.lines.path(p.row.file)
		step.Line = p.row.line
		step.Column = p.row.column
		step.Discriminator = p.row.discriminator
	}
}

// changes returns every address at which a row, a function or an inlined call starts or ends,
// and then the highest address. It must be the first to read the unit's inlines.
func (u *unit) changes() ([]uint64, error) {
	lines, err := u.lines()
	if err != nil {
		return nil, err
	}
	all, err := u.nestedFunctions()
	sequences := lines.sequences()
	changes := appendBounds(nil, all)
	changes = appendBounds(changes, sequences)
	for _, entry := range all.Entries() {
		f := entry.Value
		f.once.Do(func() { // not for each of its ranges
			u.readInlines(f)
			changes = appendBounds(changes, f.ranges)
		})
	}
	for _, sequence := range sequences.Entries() {
		lines.eachRow(sequence.Value, 0, noLimit, func(s *lineState) {
			if s.address != changes[len(changes)-1] {
				changes = append(changes, s.address)
			}
		})
	}
	return append(sortedSet(changes), noLimit), err
}

// A scopeCache holds the scope of the function being walked, and then those of its calls.
type scopeCache []cachedScope

// A cachedScope serves for as long as the walk stays in one range of a function.
type cachedScope struct {
	scope *Scope
	in    *interval.Entry[*function]
}

func (c *scopeCache) grow(size int) {
	if missing := size - len(*c); missing > 0 {
		*c = append(*c, make([]cachedScope, missing)...)
	}
}

// scope returns the scope of a call of the place's function, or for noCall that of the function itself.
func (c *scopeCache) scope(p *place, index int32) *Scope {
	cached := &(*c)[index+1]
	if cached.in == p.function {
		return cached.scope
	}
	f := p.function.Value
	s := &Scope{}
	if index == noCall {
		s.Start = p.function.Start
		p.body.describeEntry(f.offset, &s.Frame)
	} else {
		call := &f.calls[index]
		s.Parent = c.scope(p, call.parent)
		p.setCallSite(&s.Frame, call)
		p.body.describeEntry(call.offset, &s.Frame)
	}
	*cached = cachedScope{scope: s, in: p.function}
	return s
}
