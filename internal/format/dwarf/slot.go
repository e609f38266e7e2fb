package dwarf

import (
	"debug/dwarf"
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
	slotOrigin // the abstract origin or specification: another entry that says more about the same thing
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

// standardSlots is a table rather than a switch, as every attribute of every abbreviation is looked up.
var standardSlots = [...]slot{
	dwarf.AttrSibling:        slotSibling,
	dwarf.AttrName:           slotName,
	dwarf.AttrLinkageName:    slotLinkageName,
	dwarf.AttrLowpc:          slotLowPC,
	dwarf.AttrHighpc:         slotHighPC,
	dwarf.AttrRanges:         slotRanges,
	dwarf.AttrAbstractOrigin: slotOrigin,
	dwarf.AttrSpecification:  slotOrigin,
	dwarf.AttrCallFile:       slotCallFile,
	dwarf.AttrCallLine:       slotCallLine,
	dwarf.AttrCallColumn:     slotCallColumn,
	dwarf.AttrStmtList:       slotStmtList,
	dwarf.AttrCompDir:        slotCompDir,
	dwarf.AttrStrOffsetsBase: slotStrOffsetsBase,
	dwarf.AttrAddrBase:       slotAddrBase,
	dwarf.AttrRnglistsBase:   slotRnglistsBase,
	dwarf.AttrDeclFile:       slotDeclFile,
	dwarf.AttrDeclLine:       slotDeclLine,
	dwarf.AttrDeclColumn:     slotDeclColumn,
	dwarf.AttrLocation:       slotLocation,
	dwarf.AttrDwoName:        slotSplitName,
	dwarf.AttrExternal:       slotExternal,
	dwarf.AttrLanguage:       slotLanguage,
	dwarf.AttrType:           slotType,
	dwarf.AttrArtificial:     slotArtificial,
}

func slotOf(attribute dwarf.Attr) slot {
	if attribute < dwarf.Attr(len(standardSlots)) {
		return standardSlots[attribute]
	}
	switch attribute {
	case attrMIPSLinkageName:
		return slotLinkageName
	case attrGNUDwoName:
		return slotSplitName
	case attrGNUDwoID:
		return slotSplitID
	case attrGNURangesBase:
		return slotSplitRangesBase
	case attrGNUAddrBase:
		return slotAddrBase
	}
	return slotIgnored
}

// A slotSet has a bit for each slot.
type slotSet uint32

func (set slotSet) has(s slot) bool { return set&(1<<s) != 0 }

// unusedSlots returns the attributes that nothing asks of entries with a tag. They are jumped over.
func unusedSlots(tag dwarf.Tag, variables bool) slotSet {
	const declaration = 1<<slotDeclFile | 1<<slotDeclLine
	unused := slotSet(1<<slotIgnored | declaration | 1<<slotDeclColumn | 1<<slotLocation |
		1<<slotExternal | 1<<slotType | 1<<slotArtificial)
	if variables {
		unused &^= declaration | 1<<slotLocation
	}
	switch {
	case tag == dwarf.TagSubprogram:
		unused &^= declaration | 1<<slotExternal
	case tag == dwarf.TagFormalParameter:
		unused &^= 1<<slotType | 1<<slotArtificial
	case isClass(tag):
		unused &^= declaration | 1<<slotDeclColumn
	case isDerivedType(tag):
		unused &^= 1 << slotType
	}
	return unused
}
