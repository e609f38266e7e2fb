package dwarf

import (
	"bytes"
	"debug/dwarf"
	"fmt"
	"slices"
	"strconv"
)

// This file spells out C++ names for which gcc writes no linkage name, much as the demangler would.

const (
	anonymousNamespace = "(anonymous namespace)"
	maxNameSize        = 16 << 10 // types refer to each other, so a damaged file could double a name at each step
	tagParameterPack   = 0x4108   // DW_TAG_GNU_formal_parameter_pack
)

// A scopedName is a name with all that encloses it, such as "parse()::'lambda'(int)::operator()(int) const".
type scopedName struct {
	text             []byte
	hasLocalArgument bool // as the function of that name has it
}

func (r entryRef) scopedName(depth int) scopedName {
	if r.unit == nil || r.offset == 0 || depth > maxDepth {
		return scopedName{}
	}
	known, ok := r.unit.scopedNames.Load(r.offset)
	if !ok {
		name := r.declared().spell(depth + 1)
		name.text = slices.Clip(name.text[:min(len(name.text), maxNameSize)])
		known, _ = r.unit.scopedNames.LoadOrStore(r.offset, name)
	}
	name, _ := known.(scopedName)
	return name
}

func (d declaration) spell(depth int) scopedName {
	if d.unit == nil {
		return scopedName{}
	}
	parent := d.parent()
	name := parent.scopedName(depth)
	if len(name.text) > 0 {
		name.text = append(name.text, "::"...)
	}
	if d.tag == dwarf.TagNamespace && len(d.name) == 0 {
		name.text = append(name.text, anonymousNamespace...)
		return name
	}
	if isClass(d.tag) && isUnnamed(d.name) {
		name.text = d.appendUnnamedClass(name.text, parent.family().ordinal(d.offset), depth)
		return name
	}
	name.text = append(name.text, d.name...)
	if mentionsLambda(d.name) || bytes.Contains(d.name, []byte(anonymousNamespace)) {
		name.hasLocalArgument = true
	}
	if mentionsLambda(d.name) || isClass(d.tag) && parent.isFunction() {
		if ordinal := parent.family().ordinal(d.offset); ordinal > 0 {
			name.text = fmt.Appendf(name.text, "#%d", ordinal+1)
		}
	}
	hasCLinkage := d.external && len(d.linkageName) == 0 && parent.offset == 0 // as main has
	if d.tag == dwarf.TagSubprogram && !hasCLinkage {
		name.text = d.appendParameters(name.text, depth)
		if d.isConstMethod() {
			name.text = append(name.text, " const"...)
		}
	}
	return name
}

func (r entryRef) isFunction() bool {
	var e entry
	return r.offset != 0 && r.read(&e) && e.tag == dwarf.TagSubprogram
}

// appendUnnamedClass counts as mangled names do: 'lambda', 'lambda0', 'lambda1'.
func (r entryRef) appendUnnamedClass(text []byte, ordinal, depth int) []byte {
	number := ""
	if ordinal > 0 {
		number = strconv.Itoa(ordinal - 1)
	}
	call := r.callOperator().declared()
	if call.unit == nil {
		return append(text, "'unnamed"+number+"'"...)
	}
	text = append(text, "'lambda"+number+"'"...)
	if bytes.HasSuffix(call.name, []byte(">")) { // a template, whose parameters differ with each use
		return append(text, "(auto)"...)
	}
	return call.appendParameters(text, depth)
}

// parameters returns the types of a function's parameters, and that of "this" apart.
func (r entryRef) parameters() (types []entryRef, this entryRef) {
	var e entry
	for _, offset := range r.children() {
		child := entryRef{r.unit, offset}
		switch {
		case !child.read(&e):
		case e.tag == tagParameterPack:
			for _, offset := range child.children() {
				if packed := (entryRef{r.unit, offset}); packed.read(&e) {
					types = append(types, packed.follow(&e, slotType))
				}
			}
		case e.tag != dwarf.TagFormalParameter:
		case !e.has(slotArtificial):
			types = append(types, child.follow(&e, slotType))
		case this.unit == nil:
			this = child.follow(&e, slotType)
		}
	}
	return types, this
}

func (r entryRef) appendParameters(text []byte, depth int) []byte {
	types, _ := r.parameters()
	text = append(text, '(')
	for i, parameter := range types {
		if len(text) > maxNameSize {
			break
		}
		if i > 0 {
			text = append(text, ", "...)
		}
		text = parameter.unqualified().appendType(text, depth)
	}
	return append(text, ')')
}

func (r entryRef) isConstMethod() bool {
	var e entry
	_, this := r.parameters()
	pointer := this.unqualified()
	return pointer.read(&e) && pointer.follow(&e, slotType).read(&e) && e.tag == dwarf.TagConstType
}

// unqualified drops a type's own const, which makes no difference to callers.
func (r entryRef) unqualified() entryRef {
	var e entry
	if r.read(&e) && e.tag == dwarf.TagConstType {
		return r.follow(&e, slotType)
	}
	return r
}

// typeSuffix returns how a type that is made of another is written after it.
func typeSuffix(tag dwarf.Tag) (suffix string, ok bool) {
	switch tag {
	case dwarf.TagPointerType:
		return "*", true
	case dwarf.TagReferenceType:
		return "&", true
	case dwarf.TagRvalueReferenceType:
		return "&&", true
	case dwarf.TagConstType:
		return " const", true
	case dwarf.TagVolatileType:
		return " volatile", true
	case dwarf.TagRestrictType:
		return "", true
	case dwarf.TagArrayType:
		return "[]", true
	case dwarf.TagSubroutineType:
		return "(...)", true
	case dwarf.TagPtrToMemberType:
		return " ::*", true
	}
	return "", false
}

func isDerivedType(tag dwarf.Tag) bool {
	_, ok := typeSuffix(tag)
	return ok
}

// integerNames has the demangler's words for gcc's.
var integerNames = map[string]string{
	"short int": "short", "short unsigned int": "unsigned short",
	"long int": "long", "long unsigned int": "unsigned long",
	"long long int": "long long", "long long unsigned int": "unsigned long long",
}

func (r entryRef) appendType(text []byte, depth int) []byte {
	var e entry
	if depth > maxDepth || !r.read(&e) {
		return append(text, "void"...)
	}
	if suffix, ok := typeSuffix(e.tag); ok {
		return append(r.follow(&e, slotType).appendType(text, depth+1), suffix...)
	}
	if name, ok := integerNames[string(r.unit.textOf(&e, slotName))]; ok {
		return append(text, name...)
	}
	return append(text, r.scopedName(depth).text...)
}
