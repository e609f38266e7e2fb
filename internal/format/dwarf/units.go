package dwarf

import (
	"sort"

	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/internal/interval"
)

// This file finds the unit that holds an address or an offset.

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
		c.Skip(length)
		if length > 0 && !c.Failed() {
			d.starts = append(d.starts, d.walked)
		}
		d.walked = uint64(c.Pos())
	}
	return d.starts
}

// readAranges reads .debug_aranges, which has a set of address ranges for each unit.
func (d *Data) readAranges() interval.Index[uint64] {
	var entries []interval.Entry[uint64]
	c := cursor.New(d.Aranges)
	for c.More() {
		setStart := c.Pos()
		length, offsetSize := c.InitialLength()
		set := c.Sub(length)
		set.Skip(2) // version
		unit := set.Uint(offsetSize)
		addressSize := int(set.U8())
		segmentSize := set.U8()
		if !isAddressSize(addressSize) || segmentSize != 0 {
			continue
		}
		padding := -uint64(set.Pos()-setStart) % uint64(2*addressSize)
		set.Skip(padding)
		for set.More() {
			start := set.Uint(addressSize)
			end := start + set.Uint(addressSize)
			if d.isLive(start, end) {
				entries = append(entries, interval.Entry[uint64]{Start: start, End: end, Value: unit})
			}
		}
	}
	return interval.NewIndex(entries)
}

// readUnitRanges covers the units that .debug_aranges leaves out: clang and Go write none.
func (d *Data) readUnitRanges() interval.Index[uint64] {
	listed := d.listed()
	isListed := map[uint64]bool{}
	for _, entry := range listed.Entries() {
		isListed[entry.Value] = true
	}
	var entries []interval.Entry[uint64]
	u := &unit{data: d} // one for all, so that only units that are asked about take memory
	for _, offset := range d.unitStarts(uint64(len(d.Info))) {
		u.offset = offset
		if isListed[offset] || u.readHeader() != nil {
			continue
		}
		// What a failure leaves out has no frames, rather than wrong ones.
		_ = u.eachRange(&u.root, func(start, end uint64) {
			entries = append(entries, interval.Entry[uint64]{Start: start, End: end, Value: offset})
		})
	}
	return interval.NewIndex(entries)
}
