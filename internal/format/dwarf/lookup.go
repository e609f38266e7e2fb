package dwarf

import (
	"github.com/stackloom/stackloom/internal/format/debuginfo"
	"github.com/stackloom/stackloom/internal/interval"
)

// A place is what a unit says of one address.
type place struct {
	lines    *lineTable
	row      lineState
	hasRow   bool
	body     *unit                      // the unit that has the function
	function *interval.Entry[*function] // nil outside all
	call     int32                      // the innermost inlined call, or noCall
}

// place may return an error along with as much as could be read.
func (u *unit) place(address uint64) (p place, err error) {
	if p.lines, err = u.lines(); err != nil {
		return place{}, err
	}
	p.row, p.hasRow = p.lines.find(address)
	p.call = noCall
	body, splitErr := u.body()
	p.body = body
	p.function, err = body.functionAt(address)
	if p.function != nil {
		f := p.function.Value
		f.once.Do(func() { body.readInlines(f) })
		if innermost := f.ranges.Last(address); innermost != nil {
			p.call = innermost.Value
		}
		if err == nil {
			err = f.err
		}
	}
	if splitErr != nil {
		return p, splitErr
	}
	return p, err
}

// setPosition gives a frame the position of the innermost code.
func (p *place) setPosition(frame *debuginfo.Frame) {
	if p.hasRow {
		frame.File = p.lines.path(p.row.file)
		frame.Line = p.row.line
		frame.Column = p.row.column
		frame.Discriminator = p.row.discriminator
	}
}

// setCallSite gives a frame the position of an inlined call.
func (p *place) setCallSite(frame *debuginfo.Frame, call *inlineCall) {
	frame.File = p.lines.path(call.file)
	frame.Line = call.line
	frame.Column = call.column
}

func (u *unit) lookup(dst []debuginfo.Frame, address uint64) ([]debuginfo.Frame, uint64, error) {
	p, err := u.place(address)
	if p.function == nil && !p.hasRow {
		return dst, 0, err
	}
	dst, frame := debuginfo.AppendFrame(dst)
	p.setPosition(frame)
	if p.function == nil {
		return dst, 0, err
	}
	f := p.function.Value
	for i := p.call; i != noCall; i = f.calls[i].parent {
		call := &f.calls[i]
		call.describe(p.body, frame)
		dst, frame = debuginfo.AppendFrame(dst)
		p.setCallSite(frame, call)
	}
	f.describe(p.body, frame)
	return dst, p.function.Start, err
}

// InlineBounds appends where inlined calls start and end in the function at address.
// A failure is left for Lookup to report.
func (d *Data) InlineBounds(dst []uint64, address uint64) []uint64 {
	u, _ := d.unitFor(address)
	if u == nil {
		return dst
	}
	p, _ := u.place(address)
	if p.function == nil {
		return dst
	}
	return appendBounds(dst, p.function.Value.ranges)
}
