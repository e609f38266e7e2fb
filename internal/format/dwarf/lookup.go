package dwarf

import (
	"cmp"
	"sort"

	"github.com/stackloom/stackloom/internal/format/debuginfo"
	"github.com/stackloom/stackloom/internal/interval"
)

// A place is what a unit says of one address.
type place struct {
	lines    *lineTable
	row      lineState
	hasRow   bool
	body     *unit
	function *interval.Entry[*function] // nil outside all
	call     int32                      // the innermost
}

// place may return an error along with as much as could be read.
func (u *unit) place(address uint64) (p place, err error) {
	if p.lines, err = u.lines(); err != nil {
		return place{}, err
	}
	p.row, p.hasRow = p.lines.find(address)
	p.call = noCall
	body, splitErr := u.body()
	if p.function, err = body.functionAt(address); p.function != nil {
		f := p.function.Value
		f.once.Do(func() { body.readInlines(f) })
		if innermost := f.ranges.Last(address); innermost != nil {
			p.call = innermost.Value
		}
		err = cmp.Or(err, f.err)
	}
	p.body = body
	return p, cmp.Or(splitErr, err)
}

func (p *place) position() debuginfo.Frame {
	if !p.hasRow {
		return debuginfo.Frame{}
	}
	return debuginfo.Frame{File: p.lines.path(p.row.file), Line: p.row.line, Column: p.row.column, Discriminator: p.row.discriminator}
}

func (p *place) callSite(call *inlineCall) debuginfo.Frame {
	return debuginfo.Frame{File: p.lines.path(call.file), Line: call.line, Column: call.column}
}

func (u *unit) lookup(dst []debuginfo.Frame, address uint64) ([]debuginfo.Frame, uint64, error) {
	p, err := u.place(address)
	if p.function == nil {
		if p.hasRow {
			dst = append(dst, p.position())
		}
		return dst, 0, err
	}
	f := p.function.Value
	dst = append(dst, p.position())
	for i := p.call; i != noCall; i = f.calls[i].parent {
		f.calls[i].describe(p.body, &dst[len(dst)-1])
		dst = append(dst, p.callSite(&f.calls[i]))
	}
	f.describe(p.body, &dst[len(dst)-1])
	return dst, p.function.Start, err
}

// InlineBounds appends where inlined calls start and end in the function at address. A failure is left for Lookup to report.
func (d *Data) InlineBounds(dst []uint64, address uint64) []uint64 {
	if u, _ := d.unitFor(address); u != nil {
		if p, _ := u.place(address); p.function != nil {
			return appendBounds(dst, p.function.Value.ranges)
		}
	}
	return dst
}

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
	for sequences := lines.sequences(); low < high; {
		sequence := sequences.First(low)
		if sequence == nil { // gcc's cold parts and Go's wrappers may start before their first row
			all := sequences.Entries()
			next := sort.Search(len(all), func(i int) bool { return all[i].Start > low })
			if next == len(all) {
				break
			}
			low = all[next].Start
			continue
		}
		lines.eachRow(sequence, low, high, func(s *lineState) {
			has := func(flag uint32) bool { return s.flags&flag != 0 }
			dst = append(dst, debuginfo.Row{
				Address: s.address, File: lines.path(s.file), Line: s.line, Column: s.column, Discriminator: s.discriminator, ISA: uint8(s.flags >> isaShift),
				Statement: has(flagStatement), BasicBlock: has(flagBasicBlock), EndSequence: has(flagEndSequence),
				PrologueEnd: has(flagPrologueEnd), EpilogueBegin: has(flagEpilogueBegin),
			})
		})
		low = sequence.End
	}
	return dst, nil
}
