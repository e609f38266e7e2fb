package msvc

import (
	"fmt"
	"strings"
)

// A declarator is a type as it is written before and after a name.
type declarator struct {
	before, after string
	convention    string // of a function
	isPointer     bool
}

func (d declarator) String() string { return d.before + d.after }

// spaced ends text with a space if a word or a star may not follow it directly.
func spaced(text string) string {
	if text == "" || strings.ContainsAny(text[len(text)-1:], " *&(_'") {
		return text
	}
	return text + " "
}

var basicTypes = map[string]string{
	"X": "void", "C": "signed char", "D": "char", "E": "unsigned char", "F": "short", "G": "unsigned short", "H": "int", "I": "unsigned int",
	"J": "long", "K": "unsigned long", "M": "float", "N": "double", "O": "long double", "_J": "__int64", "_K": "unsigned __int64",
	"_N": "bool", "_Q": "char8_t", "_S": "char16_t", "_U": "char32_t", "_W": "wchar_t", "_P": "auto", "_T": "decltype(auto)", "$$T": "std::nullptr_t",
}

var (
	tags        = map[string]string{"T": "union ", "U": "struct ", "V": "class ", "W4": "enum "}
	pointers    = map[string]string{"P": "*", "Q": "*const", "R": "*volatile", "S": "*const volatile", "A": "&", "$$Q": "&&"}
	conventions = map[string]string{
		"A": "__cdecl", "B": "__cdecl", "C": "__pascal", "D": "__pascal", "E": "__thiscall", "F": "__thiscall", "G": "__stdcall", "H": "__stdcall",
		"I": "__fastcall", "J": "__fastcall", "M": "__clrcall", "N": "__clrcall", "Q": "__vectorcall",
	}
)

// qualifiers also reports whether a class follows, whose member is meant.
func (p *parser) qualifiers() (text string, ofMember bool) {
	c := p.next()
	if ofMember = c >= 'Q'; ofMember {
		c -= 'Q' - 'A'
	}
	if c-'A' > 3 {
		return p.fail(), false
	}
	return [...]string{"", " const", " volatile", " const volatile"}[c-'A'], ofMember
}

func (p *parser) pointerQualifiers() (restrict, unaligned string) {
	if p.eat("E"); p.eat("I") { // E marks 64 bits
		restrict = " __restrict"
	}
	if p.eat("F") {
		unaligned = " __unaligned"
	}
	return restrict, unaligned
}

func (d declarator) qualified(qualifiers string) declarator {
	if !d.isPointer { // a pointer's own letter has said it already
		d.before += qualifiers
	}
	return d
}

func (p *parser) qualifiedType() declarator {
	qualifiers, _ := p.qualifiers()
	return p.typ().qualified(qualifiers)
}

func (p *parser) typ() declarator {
	defer p.enter()()
	if name, ok := p.pick(basicTypes); ok {
		return declarator{before: name}
	} else if tag, ok := p.pick(tags); ok {
		return declarator{before: tag + p.typeName()}
	} else if sign, ok := p.pick(pointers); ok {
		return p.pointer(sign)
	}
	switch isMethod := p.eat("$$A8@@"); {
	case isMethod, p.eat("$$A6"):
		return p.function(isMethod)
	case p.eat("Y"):
		bounds, rank := "", p.number()
		if rank > maxDepth {
			p.fail()
		}
		for ; rank > 0 && !p.failed; rank-- {
			bounds += strings.Replace(fmt.Sprintf("[%d]", p.number()), "[0]", "[]", 1)
		}
		element := p.typ
		if p.eat("$$C") {
			element = p.qualifiedType
		}
		d := element()
		return declarator{before: d.before, after: bounds + d.after}
	case p.eat("?"):
		defer p.expect("@")
		return declarator{before: p.part()}
	}
	return declarator{before: p.fail()}
}

func (p *parser) pointer(sign string) declarator {
	var target declarator
	var class, restrict, unaligned string
	if !p.eat("6") {
		restrict, unaligned = p.pointerQualifiers()
		if p.eat("8") {
			class = p.typeName() + "::"
			target = p.function(true)
		} else {
			qualifiers, ofMember := p.qualifiers()
			if ofMember {
				class = p.typeName() + "::"
			}
			target = p.typ().qualified(qualifiers + unaligned)
		}
	} else {
		target = p.function(false)
	}
	if len(sign) == 1 {
		restrict = strings.TrimSpace(restrict)
	}
	switch sign = class + sign + restrict; {
	case target.convention != "":
		return declarator{before: spaced(target.before) + "(" + target.convention + " " + sign, after: ")" + target.after, isPointer: true}
	case strings.HasPrefix(target.after, "["):
		return declarator{before: spaced(target.before) + "(" + sign, after: ")" + target.after, isPointer: true}
	}
	return declarator{before: spaced(target.before) + sign, after: target.after, isPointer: true}
}

func (p *parser) function(isMethod bool) declarator {
	result, signature, convention := p.signature(isMethod)
	return declarator{before: result.before + " ", after: signature + result.after, convention: convention}
}

func (p *parser) signature(isMethod bool) (result declarator, signature, convention string) {
	var suffix, reference string
	if isMethod {
		restrict, unaligned := p.pointerQualifiers()
		if p.eat("G") {
			reference = " &"
		} else if p.eat("H") {
			reference = " &&"
		}
		suffix, _ = p.qualifiers()
		suffix += restrict + unaligned
	}
	convention, ok := p.pick(conventions)
	switch {
	case !ok:
		p.fail()
	case p.eat("@"):
	case p.eat("?"):
		result = p.qualifiedType()
	default:
		result = p.typ()
	}
	if signature = "(" + p.parameterList() + ")" + suffix; p.eat("_E") {
		signature += " noexcept"
	} else {
		p.expect("Z")
	}
	return result, signature + reference, convention
}

func (p *parser) parameterList() string {
	if p.eat("X") {
		return "void"
	}
	var list []string
	for p.more() {
		if p.eat("Z") {
			list = append(list, "...")
			break
		} else if p.atDigit() {
			list = append(list, p.recall(p.parameters))
			continue
		}
		before := len(p.rest)
		if list = append(list, p.typ().String()); before-len(p.rest) > 1 && len(p.parameters) < 10 {
			p.parameters = append(p.parameters, list[len(list)-1])
		}
	}
	return strings.Join(list, ", ")
}
