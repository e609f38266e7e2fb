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

// qualifiers also reports whether a class follows, whose member is meant.
func (p *parser) qualifiers() (text string, ofMember bool) {
	c := p.next()
	ofMember = c >= 'Q'
	if ofMember {
		c -= 'Q' - 'A'
	}
	if c-'A' > 3 {
		return p.fail(), false
	}
	return [...]string{"", " const", " volatile", " const volatile"}[c-'A'], ofMember
}

func (p *parser) pointerQualifiers() (restrict, unaligned string) {
	p.eat("E") // a pointer of 64 bits
	if p.eat("I") {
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
	}
	if tag, ok := p.pick(tags); ok {
		return declarator{before: tag + p.typeName()}
	}
	if sign, ok := p.pick(pointers); ok {
		return p.pointer(sign)
	}
	switch {
	case p.eat("$$A8@@"):
		return p.function(true)
	case p.eat("$$A6"):
		return p.function(false)
	case p.eat("Y"):
		return p.array()
	case p.eat("?"):
		name := p.part()
		p.expect("@")
		return declarator{before: name}
	}
	return declarator{before: p.fail()}
}

func (p *parser) array() declarator {
	dimensions := p.number()
	if dimensions > maxDepth {
		p.fail()
	}
	bounds := ""
	for ; dimensions > 0 && !p.failed; dimensions-- {
		if length := p.number(); length == 0 {
			bounds += "[]"
		} else {
			bounds += fmt.Sprintf("[%d]", length)
		}
	}
	var element declarator
	if p.eat("$$C") {
		element = p.qualifiedType()
	} else {
		element = p.typ()
	}
	return declarator{before: element.before, after: bounds + element.after}
}

// pointer reads a pointer or a reference, which is written with sign.
func (p *parser) pointer(sign string) declarator {
	target, class, restrict := p.pointerTarget()
	if len(sign) == 1 {
		restrict = strings.TrimSpace(restrict)
	}
	sign = class + sign + restrict
	d := declarator{before: spaced(target.before), after: target.after, isPointer: true}
	switch {
	case target.convention != "":
		d.before += "(" + target.convention + " " + sign
		d.after = ")" + d.after
	case strings.HasPrefix(target.after, "["):
		d.before += "(" + sign
		d.after = ")" + d.after
	default:
		d.before += sign
	}
	return d
}

// pointerTarget also returns the class of a pointer to a member, and the pointer's own __restrict.
func (p *parser) pointerTarget() (target declarator, class, restrict string) {
	if p.eat("6") {
		return p.function(false), "", ""
	}
	restrict, unaligned := p.pointerQualifiers()
	if p.eat("8") {
		class = p.typeName() + "::"
		return p.function(true), class, restrict
	}
	qualifiers, ofMember := p.qualifiers()
	if ofMember {
		class = p.typeName() + "::"
	}
	return p.typ().qualified(qualifiers + unaligned), class, restrict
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
	case p.eat("@"): // a constructor or destructor has no result
	case p.eat("?"):
		result = p.qualifiedType()
	default:
		result = p.typ()
	}
	signature = "(" + p.parameterList() + ")" + suffix
	if p.eat("_E") {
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
		}
		list = append(list, p.parameter())
	}
	return strings.Join(list, ", ")
}

func (p *parser) parameter() string {
	if p.atDigit() {
		return p.recall(p.parameters)
	}
	before := len(p.rest)
	text := p.typ().String()
	letters := before - len(p.rest)
	if letters > 1 && len(p.parameters) < maxBackReferences { // a digit would be no shorter than one letter
		p.parameters = append(p.parameters, text)
	}
	return text
}
