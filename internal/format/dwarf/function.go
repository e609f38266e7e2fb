package dwarf

import (
	"cmp"
	"debug/dwarf"
	"sync"

	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/internal/interval"
)

// A function is a subprogram that has code. Its inlined calls are read on first use.
type function struct {
	named

	once   sync.Once
	calls  []inlineCall
	ranges interval.Index[int32] // indices into calls; the range that starts last is the innermost
	err    error
}

// listFunctions indexes the unit's functions. Types and bodies make up most of a
// unit, so a shallow pass jumps over them; it misses only the methods of local
// classes and nested functions, which a second, full pass finds when needed.
func (u *unit) listFunctions(shallow bool) (interval.Index[*function], error) {
	var entries []interval.Entry[*function]
	var e entry
	var spare []function // allocated many at a time
	var listErr error
	c := cursor.At(u.info, u.children)
	for c.More() {
		offset := uint64(c.Pos())
		a := u.next(&c)
		switch {
		case a == nil:
		case a.tag == dwarf.TagSubprogram && a.hasCode():
			if len(spare) == 0 {
				spare = make([]function, 16)
			}
			f := &spare[0]
			spare = spare[1:]
			f.offset = offset
			u.readEntry(&c, a, &e)
			err := u.eachRange(&e, func(start, end uint64) {
				entries = append(entries, interval.Entry[*function]{Start: start, End: end, Value: f})
			})
			if err != nil {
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
