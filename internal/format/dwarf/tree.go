package dwarf

import (
	"bytes"
	"cmp"
	"debug/dwarf"
	"slices"
	"sync"

	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/internal/mem"
)

// This file finds an entry's place in the tree of its unit. An entry does not
// name its parent, so the way to it is found from the root down.

// maxDepth limits how scopes and types nest.
const maxDepth = 64

// A family is the children of one entry. Those of its lexical blocks count as its own.
type family struct {
	unit    *unit
	members []uint64 // offsets, ascending

	once     sync.Once
	ordinals map[uint64]int // by offset, for members that only their order tells apart
}

// family returns the children of an entry, or of the unit's root for the offset 0.
func (r entryRef) family() *family {
	known, ok := r.unit.families.Load(r.offset)
	if !ok {
		known, _ = r.unit.families.LoadOrStore(r.offset, &family{unit: r.unit, members: r.children()})
	}
	f, _ := known.(*family)
	return f
}

func (r entryRef) children() (offsets []uint64) {
	var e entry
	u := r.unit
	c := cursor.At(u.info, u.children)
	if r.offset != 0 {
		var err error
		if c, err = u.entryAt(r.offset, &e); err != nil || !e.hasChildren {
			return nil
		}
	}
	openLists := 1 // the entry's own, and those of its blocks
	ignoredLists := 0
	for openLists > 0 && c.More() {
		offset := uint64(c.Pos())
		a := u.next(&c)
		switch {
		case a == nil && ignoredLists > 0:
			ignoredLists--
		case a == nil:
			openLists--
		case a.tag == dwarf.TagLexDwarfBlock && a.hasChildren && ignoredLists == 0:
			u.skipEntry(&c, a, &e, false)
			openLists++
		default:
			if ignoredLists == 0 {
				offsets = append(offsets, offset)
			}
			if !u.skipEntry(&c, a, &e, true) && a.hasChildren {
				ignoredLists++
			}
		}
	}
	return offsets
}

// parent returns the entry that r lies in. Its offset is 0 at the top of the unit.
func (r entryRef) parent() entryRef {
	parent := entryRef{unit: r.unit}
	for range maxDepth {
		members := parent.family().members
		at, found := slices.BinarySearch(members, r.offset)
		if found {
			return parent
		}
		if at == 0 {
			break
		}
		parent.offset = members[at-1]
	}
	return entryRef{unit: r.unit}
}

// ordinal returns how many members that look the same come before one, as the first lambda of a function does
// before the second. Unlike a line number, it stays the same when other code is added.
func (f *family) ordinal(offset uint64) int {
	f.once.Do(f.number)
	return f.ordinals[offset]
}

// A look is what two members must have in common to be numbered.
type look struct {
	name       string
	file, line uint64
	isClosure  bool
}

func (f *family) number() {
	type member struct{ offset, line, column uint64 }
	alike := map[look][]member{}
	var e entry
	for _, offset := range f.members {
		r := entryRef{f.unit, offset}
		if !r.read(&e) || e.has(slotOrigin) || e.tag != dwarf.TagSubprogram && !isClass(e.tag) {
			continue
		}
		name := f.unit.textOf(&e, slotName)
		key := look{name: mem.String(name), file: e.number(slotDeclFile)}
		if e.tag == dwarf.TagSubprogram {
			if !mentionsLambda(name) {
				continue
			}
			key.line = e.number(slotDeclLine) // overloads have their parameters to show
		} else if isUnnamed(name) {
			key.name = ""
			key.isClosure = r.callOperator().unit != nil
		}
		alike[key] = append(alike[key], member{offset, e.number(slotDeclLine), e.number(slotDeclColumn)})
	}
	f.ordinals = map[uint64]int{}
	for _, members := range alike {
		slices.SortStableFunc(members, func(a, b member) int {
			return cmp.Or(cmp.Compare(a.line, b.line), cmp.Compare(a.column, b.column))
		})
		for i, m := range members[1:] {
			f.ordinals[m.offset] = i + 1
		}
	}
}

// callOperator returns the first operator() of a class. Its unit is nil if there is none.
func (r entryRef) callOperator() entryRef {
	var e entry
	for _, offset := range r.family().members {
		member := entryRef{r.unit, offset}
		if member.read(&e) && bytes.HasPrefix(r.unit.textOf(&e, slotName), []byte("operator()")) {
			return member
		}
	}
	return entryRef{}
}

func isClass(tag dwarf.Tag) bool {
	return tag == dwarf.TagStructType || tag == dwarf.TagClassType || tag == dwarf.TagUnionType
}

// isUnnamed allows for the versions of gcc that call a closure type "<lambda(int)>".
func isUnnamed(name []byte) bool { return len(name) == 0 || name[0] == '<' }

// mentionsLambda reports whether a template's name has a lambda among its arguments. gcc writes
// "sort<main()::<lambda(int)> >" there, whichever of main's lambdas it is.
func mentionsLambda(name []byte) bool { return bytes.Contains(name, []byte("<lambda(")) }
