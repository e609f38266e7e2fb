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
	Ranges [][2]uint64 // ascending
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
	bounds, regionOf := sortedSet(appendBounds(appendBounds(nil, d.listed()), d.unlisted())), map[uint64]int{}
	for i, start := range bounds {
		unit, ok := d.unitOffsetAt(start)
		if !ok {
			continue
		}
		if _, seen := regionOf[unit]; !seen {
			regionOf[unit], regions = len(regions), append(regions, Region{data: d, unit: unit})
		}
		r := &regions[regionOf[unit]]
		r.Ranges = append(r.Ranges, [2]uint64{start, bounds[i+1]})
	}
	return regions
}

// Walk calls visit at the start of each range, and wherever Lookup's answer may change in it.
// The position is that of the innermost frame; known is false where there are no frames.
func (r *Region) Walk(visit func(inRange int, address uint64, position debuginfo.Frame, scope *Scope, known bool)) error {
	u := newUnit(r.data, r.unit) // a private copy, so that what is read of it is freed afterwards
	if err := u.open(); err != nil {
		return err
	}
	if u.root.has(slotSplitName) {
		return errSplit
	}
	changes, err := u.changes()
	if err != nil {
		return err
	}
	var made []madeScope
	for i, bounds := range r.Ranges {
		next := sort.Search(len(changes), func(i int) bool { return changes[i] > bounds[0] })
		for address := bounds[0]; address < bounds[1]; address, next = changes[next], next+1 {
			p, err := u.place(address)
			if err != nil {
				return err
			}
			var scope *Scope
			if p.function != nil {
				if missing := len(p.function.Value.calls) + 1 - len(made); missing > 0 {
					made = append(made, make([]madeScope, missing)...)
				}
				scope = p.scope(p.call, made)
			}
			visit(i, address, p.position(), scope, p.hasRow || scope != nil)
		}
	}
	return nil
}

// changes returns every address at which a row, a function or an inlined call starts or ends, and then the highest address.
// It must be the first to read the unit's inlines.
func (u *unit) changes() ([]uint64, error) {
	lines, err := u.lines()
	if err != nil {
		return nil, err
	}
	all, err := u.nestedFunctions()
	sequences := lines.sequences()
	changes := appendBounds(appendBounds(nil, all), sequences)
	for _, entry := range all.Entries() {
		f := entry.Value
		f.once.Do(func() { // not for each of its ranges
			u.readInlines(f)
			changes = appendBounds(changes, f.ranges)
		})
	}
	for _, sequence := range sequences.Entries() {
		lines.eachRow(&sequence, 0, noLimit, func(s *lineState) {
			if s.address != changes[len(changes)-1] {
				changes = append(changes, s.address)
			}
		})
	}
	return append(sortedSet(changes), noLimit), err
}

// A madeScope serves for as long as the walk stays in one range of a function.
type madeScope struct {
	scope *Scope
	in    *interval.Entry[*function]
}

// scope returns the scope of a call of the place's function. made holds those made so far, by call plus one.
func (p *place) scope(call int32, made []madeScope) *Scope {
	if made[call+1].in != p.function {
		f := p.function.Value
		s, offset := &Scope{Start: p.function.Start}, f.offset
		if call != noCall {
			s, offset = &Scope{Frame: p.callSite(&f.calls[call]), Parent: p.scope(f.calls[call].parent, made)}, f.calls[call].offset
		}
		p.body.describeEntry(offset, &s.Frame)
		made[call+1] = madeScope{s, p.function}
	}
	return made[call+1].scope
}
