package dwarf

import (
	"cmp"
	"debug/dwarf"
	"encoding/binary"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/internal/format/debuginfo"
	"github.com/stackloom/stackloom/internal/interval"
)

// A function is a subprogram that has code.
type function struct {
	named

	once   sync.Once
	calls  []inlineCall
	ranges interval.Index[int32] // indices into calls; the range that starts last is the innermost
	err    error
}

// An inlineCall is one place where a function's body was inlined.
type inlineCall struct {
	named
	parent             int32 // the call that contains it, or noCall
	file, line, column uint32
}

const noCall = -1

// named is an entry that stands for a function.
type named struct {
	offset uint64
	known  atomic.Pointer[identity] // kept, as finding it takes several hops between units
}

type identity struct {
	name   []byte
	origin debuginfo.Origin
}

func (n *named) describe(u *unit, frame *debuginfo.Frame) {
	if known := n.known.Load(); known != nil && !u.data.Declarations {
		frame.Name, frame.Origin = known.name, known.origin
		return
	}
	u.describeEntry(n.offset, frame)
	n.known.Store(&identity{frame.Name, frame.Origin})
}

// skipEntry moves past the attributes of an entry. With overChildren it also
// jumps over the children if the entry says where they end, and reports whether it did.
func (u *unit) skipEntry(c *cursor.Cursor, a *abbrev, scratch *entry, overChildren bool) bool {
	overChildren = overChildren && a.has(slotSibling)
	switch {
	case a.size == variableSize, overChildren && a.siblingAt < 0:
		u.readEntry(c, a, scratch)
		return overChildren && u.skipToSibling(c, scratch.values[slotSibling])
	case overChildren:
		if attributes := c.Bytes(uint64(a.size)); attributes != nil {
			return u.skipToSibling(c, value{formRef4, uint64(binary.LittleEndian.Uint32(attributes[a.siblingAt:]))})
		}
	default:
		c.Skip(uint64(a.size))
	}
	return false
}

func (u *unit) skipToSibling(c *cursor.Cursor, sibling value) bool {
	target := u.offset + sibling.n
	if sibling.form == formRefAddr || target <= uint64(c.Pos()) || target > uint64(len(u.info)) {
		return false
	}
	c.Skip(target - uint64(c.Pos()))
	return true
}

// listFunctions indexes the unit's functions. Types and bodies make up most of a
// unit, so a shallow pass jumps over them; it misses only the methods of local
// classes and nested functions, which a second, full pass finds when needed.
func (u *unit) listFunctions(shallow bool) (interval.Index[*function], error) {
	var entries []interval.Entry[*function]
	var e entry
	var slab []function
	var listErr error
	c := cursor.At(u.info, u.children)
	for c.More() {
		offset := uint64(c.Pos())
		a := u.next(&c)
		switch {
		case a == nil:
		case a.tag == dwarf.TagSubprogram && a.hasCode():
			if len(slab) == 0 {
				slab = make([]function, 16)
			}
			f := &slab[0]
			f.offset, slab = offset, slab[1:]
			u.readEntry(&c, a, &e)
			if err := u.eachRange(&e, func(start, end uint64) {
				entries = append(entries, interval.Entry[*function]{Start: start, End: end, Value: f})
			}); err != nil {
				listErr = err
			}
			if shallow && a.has(slotSibling) {
				u.skipToSibling(&c, e.values[slotSibling])
			}
		default:
			u.skipEntry(&c, a, &e, shallow && a.tag != dwarf.TagNamespace && a.tag != dwarf.TagModule)
		}
	}
	return interval.NewIndex(entries), cmp.Or(c.Err(".debug_info"), listErr)
}

func (u *unit) functionAt(address uint64) (*interval.Entry[*function], error) {
	functions, err := u.functions()
	if found := functions.Last(address); found != nil || err != nil {
		return found, err
	}
	functions, err = u.nestedFunctions()
	return functions.Last(address), err
}

var scratchRanges = sync.Pool{New: func() any { return new([]interval.Entry[int32]) }}

func (u *unit) readInlines(f *function) {
	const foreign = -2 // inside a nested function, whose inlines are its own
	var e entry
	c, err := u.entryAt(f.offset, &e)
	if f.err = err; err != nil || !e.hasChildren {
		return
	}
	scratch, _ := scratchRanges.Get().(*[]interval.Entry[int32])
	defer scratchRanges.Put(scratch)
	ranges := (*scratch)[:0]
	// For each open list of children, the call that they belong to.
	owners := append(make([]int32, 0, 64), noCall)
	for len(owners) > 0 && c.More() {
		offset, owner := uint64(c.Pos()), owners[len(owners)-1]
		a := u.next(&c)
		switch {
		case a == nil:
			owners = owners[:len(owners)-1]
			continue
		case a.tag == dwarf.TagInlinedSubroutine && owner != foreign:
			u.readEntry(&c, a, &e)
			f.calls = append(f.calls, inlineCall{named{offset: offset}, owner,
				uint32(e.number(slotCallFile)), uint32(e.number(slotCallLine)), uint32(e.number(slotCallColumn))})
			owner = int32(len(f.calls) - 1)
			if err := u.eachRange(&e, func(start, end uint64) {
				ranges = append(ranges, interval.Entry[int32]{Start: start, End: end, Value: owner})
			}); err != nil {
				f.err = err
			}
		case u.skipEntry(&c, a, &e, a.tag == dwarf.TagSubprogram || a.tag == dwarf.TagCallSite):
			continue
		case a.tag == dwarf.TagSubprogram:
			owner = foreign
		}
		if a.hasChildren {
			if owners = append(owners, owner); len(owners) > debuginfo.MaxNesting {
				f.err = debuginfo.ErrNesting
				break
			}
		}
	}
	*scratch = ranges
	f.ranges, f.err = interval.NewIndex(slices.Clone(ranges)), cmp.Or(c.Err(".debug_info"), f.err)
}
