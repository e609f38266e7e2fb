package dwarf

import (
	"cmp"
	"debug/dwarf"
	"slices"
	"sync"

	"github.com/stackloom/stackloom/internal/format/debuginfo"
	"github.com/stackloom/stackloom/internal/interval"
)

// An inlineCall is one place where a function's body was inlined.
type inlineCall struct {
	named
	parent             int32 // the call that contains it, or noCall
	file, line, column uint32
}

const (
	noCall           = -1
	inNestedFunction = -2 // in place of a call: a function within the function, whose inlined calls are its own
)

// Ranges are gathered in pooled scratch space and then copied at their exact size.
var scratchRanges = sync.Pool{New: func() any { return new([]interval.Entry[int32]) }}

// readInlines fills in the calls of a function and their ranges, as far as they can be read.
func (u *unit) readInlines(f *function) {
	var e entry
	c, err := u.entryAt(f.offset, &e)
	if err != nil || !e.hasChildren {
		f.err = err
		return
	}
	scratch, _ := scratchRanges.Get().(*[]interval.Entry[int32])
	defer scratchRanges.Put(scratch)
	ranges := (*scratch)[:0]
	// For each open list of children, the call that they belong to.
	owners := append(make([]int32, 0, 64), noCall)
	for len(owners) > 0 && c.More() {
		offset := uint64(c.Pos())
		owner := owners[len(owners)-1]
		a := u.next(&c)
		switch {
		case a == nil:
			owners = owners[:len(owners)-1]
			continue
		case a.tag == dwarf.TagInlinedSubroutine && owner != inNestedFunction:
			u.readEntry(&c, a, &e)
			owner = f.addCall(offset, &e, owner)
			err := u.eachRange(&e, func(start, end uint64) {
				ranges = append(ranges, interval.Entry[int32]{Start: start, End: end, Value: owner})
			})
			if err != nil {
				f.err = err
			}
		case u.skipEntry(&c, a, &e, a.tag == dwarf.TagSubprogram || a.tag == dwarf.TagCallSite):
			continue // its children were skipped too
		case a.tag == dwarf.TagSubprogram:
			owner = inNestedFunction
		}
		if a.hasChildren {
			owners = append(owners, owner)
		}
		if len(owners) > debuginfo.MaxNesting {
			f.err = debuginfo.ErrNesting
			break
		}
	}
	*scratch = ranges
	f.ranges = interval.NewIndex(slices.Clone(ranges))
	f.err = cmp.Or(c.Err(".debug_info"), f.err)
}

// addCall returns the index of the new call.
func (f *function) addCall(offset uint64, e *entry, parent int32) int32 {
	f.calls = append(f.calls, inlineCall{})
	index := len(f.calls) - 1
	call := &f.calls[index]
	call.offset = offset
	call.parent = parent
	call.file = uint32(e.number(slotCallFile))
	call.line = uint32(e.number(slotCallLine))
	call.column = uint32(e.number(slotCallColumn))
	return int32(index)
}
