package dwarf

import (
	"debug/dwarf"
	"errors"
	"sync"

	"github.com/stackloom/stackloom/internal/format/cursor"
)

// maxAttributes limits an entry's attributes, which cost time even if they take no space. Real ones have under 30.
const maxAttributes = 256

var (
	errNoAbbrevs     = errors.New(".debug_abbrev: a unit's table lies beyond the end")
	errAbbrevOverlap = errors.New(".debug_abbrev: the tables overlap")
)

// A field is an attribute that has to be decoded, after a run of fixed-size ones that do not.
type field struct {
	skip     uint32 // the size of that run
	form     form
	slot     slot
	size     int8   // or variableSize
	implicit uint32 // the value of a formImplicitConst, which the entry does not repeat
}

// An abbrev, or abbreviation, is the shape of an entry: its tag and the forms of its attributes.
// An entry starts with the code of its abbrev, and then has only the values.
type abbrev struct {
	tag         dwarf.Tag
	hasChildren bool
	slots       slotSet // those that the entry fills
	size        int32   // of all attributes, or variableSize
	siblingAt   int32   // where a four-byte sibling lies in an entry of fixed size, or -1
	tail        uint32  // bytes to skip after the last field
	first, end  uint32  // in abbrevTable.fields
}

func (a *abbrev) has(s slot) bool { return a.slots.has(s) }

func (a *abbrev) hasCode() bool { return a.slots&(1<<slotHighPC|1<<slotRanges) != 0 }

type abbrevTable struct {
	dense  []abbrev // code i+1; compilers count up from 1
	sparse map[uint64]*abbrev
	fields []field
}

type abbrevKey struct {
	offset uint64
	encoding
}

func (t *abbrevTable) find(code uint64) *abbrev {
	if code-1 < uint64(len(t.dense)) {
		return &t.dense[code-1]
	}
	return t.sparse[code]
}

// abbrevTable returns the table at an offset, which many units may share.
func (d *Data) abbrevTable(key abbrevKey) (*abbrevTable, error) {
	if key.offset >= uint64(len(d.Abbrev)) {
		return nil, errNoAbbrevs
	}
	d.mu.Lock()
	load := d.abbrevs[key]
	if load == nil {
		load = sync.OnceValues(func() (*abbrevTable, error) { return d.parseAbbrevs(key) })
		d.abbrevs[key] = load
	}
	d.mu.Unlock()
	return load()
}

// Tables are built in pooled scratch space and then copied at their exact size.
var abbrevScratch = sync.Pool{New: func() any { return new(abbrevTable) }}

func (d *Data) parseAbbrevs(key abbrevKey) (*abbrevTable, error) {
	if d.abbrevReads.exceeds(len(d.Abbrev)) {
		return nil, errAbbrevOverlap
	}
	scratch, _ := abbrevScratch.Get().(*abbrevTable)
	defer abbrevScratch.Put(scratch)
	scratch.dense = scratch.dense[:0]
	scratch.fields = scratch.fields[:0]
	t := &abbrevTable{}
	c := cursor.At(d.Abbrev, key.offset)
	for c.More() {
		code := c.ULEB()
		if code == 0 {
			break
		}
		a := scratch.parseOne(&c, key.encoding, d.variables)
		if code == uint64(len(scratch.dense))+1 {
			scratch.dense = append(scratch.dense, a)
			continue
		}
		if t.sparse == nil {
			t.sparse = map[uint64]*abbrev{}
		}
		t.sparse[code] = new(a)
	}
	d.abbrevReads.spend(c.Pos() - int(key.offset))
	t.dense = append(t.dense, scratch.dense...)
	t.fields = append(t.fields, scratch.fields...)
	return t, c.Err(".debug_abbrev")
}

// parseOne reads the abbrev that follows a code, and appends its fields to the table.
func (t *abbrevTable) parseOne(c *cursor.Cursor, e encoding, variables bool) abbrev {
	a := abbrev{siblingAt: -1, first: uint32(len(t.fields))}
	a.tag = dwarf.Tag(c.ULEB())
	a.hasChildren = c.U8() != 0
	unused := unusedSlots(a.tag, variables)
	sizeVaries := false
	for count := 0; ; count++ {
		if count > maxAttributes {
			c.Fail()
		}
		attribute := dwarf.Attr(c.ULEB())
		f := form(c.ULEB())
		if attribute == 0 && f == 0 {
			break
		}
		var implicit uint32
		if f == formImplicitConst {
			implicit = uint32(c.SLEB())
		}
		s := slotOf(attribute)
		if unused.has(s) {
			s = slotIgnored
		}
		if s == slotSibling && f == formRef4 {
			a.siblingAt = a.size
		}
		size := e.size(f)
		a.size += int32(size)
		if size == variableSize {
			sizeVaries = true
		} else if s == slotIgnored {
			a.tail += uint32(size)
			continue
		}
		t.fields = append(t.fields, field{skip: a.tail, form: f, slot: s, size: int8(size), implicit: implicit})
		a.slots |= 1 << s
		a.tail = 0
	}
	if sizeVaries {
		a.size = variableSize
		a.siblingAt = -1
	}
	a.end = uint32(len(t.fields))
	return a
}
