package pdb

import (
	"slices"

	"github.com/stackloom/stackloom/internal/format/debuginfo"
)

// Rows appends a row for each address from low up to high at which the innermost position may change.
func (f *File) Rows(dst []debuginfo.Row, low, high uint64) ([]debuginfo.Row, error) {
	source := translate(f.toSource, low)
	m, _, err := f.moduleAt(source)
	changes := m.changesAround(source)
	for i := range changes {
		changes[i] = translate(f.fromSource, changes[i])
	}
	slices.Sort(changes)
	var chain []debuginfo.Frame
	for _, address := range slices.Compact(changes) {
		if address < low || address >= high {
			continue
		}
		chain, _, _ = f.Lookup(chain[:0], address, false)
		if len(chain) == 0 {
			continue
		}
		innermost := &chain[0]
		dst = append(dst, debuginfo.Row{
			Address: address, File: innermost.File, Line: innermost.Line, Column: innermost.Column, Statement: true,
		})
	}
	return dst, err
}

// changesAround returns where a line or an inlined call starts or ends in the function at a source address.
func (m *module) changesAround(address uint64) (changes []uint64) {
	if e := m.fragments.First(address); e != nil {
		for _, r := range e.Value.rows() {
			changes = append(changes, e.Start+uint64(r.offset))
		}
	}
	if e := m.procedures.Last(address); e != nil {
		for _, s := range m.inlinesOf(e.Value).spans.Entries() {
			changes = append(changes, s.Start, s.End)
		}
	}
	return changes
}
