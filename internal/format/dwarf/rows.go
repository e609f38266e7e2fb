package dwarf

import (
	"sort"

	"github.com/stackloom/stackloom/internal/format/debuginfo"
)

// Rows appends the rows of the line table from low up to high, in the table's order.
func (d *Data) Rows(dst []debuginfo.Row, low, high uint64) ([]debuginfo.Row, error) {
	u, err := d.unitFor(low)
	if u == nil {
		return dst, err
	}
	lines, err := u.lines()
	if err != nil {
		return dst, err
	}
	sequences := lines.sequences()
	for low < high {
		found := sequences.First(low)
		if found == nil { // gcc's cold parts and Go's wrappers may start before their first row
			all := sequences.Entries()
			next := sort.Search(len(all), func(i int) bool { return all[i].Start > low })
			if next == len(all) {
				break
			}
			low = all[next].Start
			continue
		}
		lines.eachRow(found.Value, low, high, func(s *lineState) { dst = append(dst, lines.rowOf(s)) })
		low = found.End
	}
	return dst, nil
}

func (t *lineTable) rowOf(s *lineState) debuginfo.Row {
	return debuginfo.Row{
		Address:       s.address,
		File:          t.path(s.file),
		Line:          s.line,
		Column:        s.column,
		Discriminator: s.discriminator,
		ISA:           uint8(s.flags >> isaShift),
		Statement:     s.has(flagStatement),
		BasicBlock:    s.has(flagBasicBlock),
		EndSequence:   s.has(flagEndSequence),
		PrologueEnd:   s.has(flagPrologueEnd),
		EpilogueBegin: s.has(flagEpilogueBegin),
	}
}
