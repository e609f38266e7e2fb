package dwarf

import (
	"debug/dwarf"
	"errors"
	"sync"

	"github.com/stackloom/stackloom/internal/format/cursor"
)

// A slot is where an entry keeps one of the few attributes that we use.
type slot uint8

const (
	slotIgnored slot = iota
	slotSibling
	slotName
	slotLinkageName
	slotLowPC
	slotHighPC
	slotRanges
	slotOrigin // abstract origin or specification
	slotCallFile
	slotCallLine
	slotCallColumn
	slotStmtList
	slotCompDir
	slotStrOffsetsBase
	slotAddrBase
	slotRnglistsBase
	slotDeclFile
	slotDeclLine
	slotLocation
	slotSplitName
	slotSplitID
	slotSplitRangesBase
	slotDeclColumn
	slotExternal
	slotLanguage
	slotType
	slotArtificial
	slotCount
)

// Extensions that DWARF 4 and 5 made standard.
const (
	attrMIPSLinkageName = 0x2007
	attrGNUDwoName      = 0x2130
	attrGNUDwoID        = 0x2131
	attrGNURangesBase   = 0x2132
	attrGNUAddrBase     = 0x2133
)

// maxAttributes limits an entry's attributes, which cost time even if they take no space. Real ones have under 30.
const maxAttributes = 256

var (
	errNoAbbrevs     = errors.New(".debug_abbrev: a unit's table lies beyond the end")
	errAbbrevOverlap = errors.New(".debug_abbrev: the tables overlap")
)

// slotOf gives the attributes of variables a slot only if asked to, as all other readers want to jump over them.
func slotOf(attribute dwarf.Attr, tag dwarf.Tag, variables bool) slot {
	switch attribute {
	case dwarf.AttrSibling:
		return slotSibling
	case dwarf.AttrName:
		return slotName
	case dwarf.AttrLinkageName, attrMIPSLinkageName:
		return slotLinkageName
	case dwarf.AttrLowpc:
		return slotLowPC
	case dwarf.AttrHighpc:
		return slotHighPC
	case dwarf.AttrRanges:
		return slotRanges
	case dwarf.AttrAbstractOrigin, dwarf.AttrSpecification:
		return slotOrigin
	case dwarf.AttrCallFile:
		return slotCallFile
	case dwarf.AttrCallLine:
		return slotCallLine
	case dwarf.AttrCallColumn:
		return slotCallColumn
	case dwarf.AttrStmtList:
		return slotStmtList
	case dwarf.AttrCompDir:
		return slotCompDir
	case dwarf.AttrStrOffsetsBase:
		return slotStrOffsetsBase
	case dwarf.AttrDeclFile, dwarf.AttrDeclLine:
		if tag == dwarf.TagSubprogram || isClass(tag) || variables {
			return slotDeclFile + slot(attribute-dwarf.AttrDeclFile)
		}
	case dwarf.AttrDeclColumn:
		if isClass(tag) {
			return slotDeclColumn
		}
	case dwarf.AttrExternal:
		if tag == dwarf.TagSubprogram {
			return slotExternal
		}
	case dwarf.AttrLanguage:
		return slotLanguage
	case dwarf.AttrType:
		if _, derived := typeSuffix(tag); derived || tag == dwarf.TagFormalParameter {
			return slotType
		}
	case dwarf.AttrArtificial:
		if tag == dwarf.TagFormalParameter {
			return slotArtificial
		}
	case dwarf.AttrLocation:
		if variables {
			return slotLocation
		}
	case dwarf.AttrDwoName, attrGNUDwoName:
		return slotSplitName
	case attrGNUDwoID:
		return slotSplitID
	case attrGNURangesBase:
		return slotSplitRangesBase
	case dwarf.AttrAddrBase, attrGNUAddrBase:
		return slotAddrBase
	case dwarf.AttrRnglistsBase:
		return slotRnglistsBase
	}
	return slotIgnored
}

// A field is an attribute that has to be decoded, after a run of fixed-size ones that do not.
type field struct {
	skip     uint32
	form     form
	slot     slot
	size     int8
	implicit uint32
}

// An abbrev is the shape of an entry.
type abbrev struct {
	tag         dwarf.Tag
	hasChildren bool
	slots       uint32 // a bit for each slot that the entry fills
	size        int32  // of all attributes, or variableSize
	siblingAt   int32  // where a four-byte sibling lies in an entry of fixed size, or -1
	tail        uint32 // bytes to skip after the last field
	first, end  uint32 // in abbrevTable.fields
}

func (a *abbrev) has(s slot) bool { return a.slots&(1<<s) != 0 }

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
	scratch.dense, scratch.fields = scratch.dense[:0], scratch.fields[:0]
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
	t.dense, t.fields = append(t.dense, scratch.dense...), append(t.fields, scratch.fields...)
	return t, c.Err(".debug_abbrev")
}

func (t *abbrevTable) parseOne(c *cursor.Cursor, e encoding, variables bool) abbrev {
	a := abbrev{tag: dwarf.Tag(c.ULEB()), hasChildren: c.U8() != 0, siblingAt: -1, first: uint32(len(t.fields))}
	variable := false
	for count := 0; ; count++ {
		if count > maxAttributes {
			c.Fail()
		}
		attribute, f := dwarf.Attr(c.ULEB()), form(c.ULEB())
		if attribute == 0 && f == 0 {
			break
		}
		next := field{skip: a.tail, form: f, slot: slotOf(attribute, a.tag, variables), size: int8(e.size(f))}
		if f == formImplicitConst {
			next.implicit = uint32(c.SLEB())
		}
		if next.slot == slotSibling && f == formRef4 {
			a.siblingAt = a.size
		}
		variable = variable || next.size == variableSize
		a.size += int32(next.size)
		if next.slot == slotIgnored && next.size != variableSize {
			a.tail += uint32(next.size)
			continue
		}
		a.slots |= 1 << next.slot
		a.tail = 0
		t.fields = append(t.fields, next)
	}
	if variable {
		a.size, a.siblingAt = variableSize, -1
	}
	a.end = uint32(len(t.fields))
	return a
}
