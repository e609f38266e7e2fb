package msvc

import (
	"fmt"
	"strings"
)

type symbol struct{ text, ownName string }

// symbol reads a whole name. One that is the scope of another is shown in full.
func (p *parser) symbol(inFull bool) symbol {
	defer p.enter()()
	p.expect("?")
	if p.eat("?__E") {
		return p.stub("`dynamic initializer for ", inFull)
	} else if p.eat("?__F") {
		return p.stub("`dynamic atexit destructor for ", inFull)
	}
	own := p.ownName()
	if strings.HasPrefix(own, "catch$") || strings.HasPrefix(own, "dtor$") {
		p.names = nil // a funclet's name wraps that of its function as it is, with its back references
	}
	return symbol{p.declaration(p.qualify(own), inFull), own}
}

// stub reads the function that constructs or destroys a global variable.
func (p *parser) stub(what string, inFull bool) symbol {
	if p.peek() != '?' || strings.HasPrefix(p.rest, "?$") {
		return symbol{text: p.declaration(what+"'"+p.qualify(p.ownName())+"''", inFull)}
	}
	variable := p.symbol(inFull).text
	p.expect("@@")
	return symbol{text: p.declaration(what+"`"+variable+"''", inFull)}
}

var accesses = [...]string{"private: ", "protected: ", "public: ", ""}

func (p *parser) declaration(name string, inFull bool) string {
	p.eat("$$J0") // extern "C"
	switch c := p.next(); {
	case '0' <= c && c <= '4':
		d := p.typ()
		if d.isPointer {
			p.pointerQualifiers()
		}
		qualifiers, ofMember := p.qualifiers()
		if d = d.qualified(qualifiers); ofMember {
			p.typeName()
		}
		return spaced(d.before) + name + d.after
	case c == '6', c == '7':
		return p.table(name)
	case c == '9' && inFull:
		return `extern "C" ` + name
	case c == '8', c == '9':
		return name
	case c == '$' && p.eat("B"):
		offset := p.number()
		p.expect("A")
		p.pick(conventions)
		return fmt.Sprintf("[thunk]: %s{%d, {flat}}", name, offset)
	case c == '$':
		adjustments, count := "`vtordisp{", 2
		if p.eat("R") {
			adjustments, count = "`vtordispex{", 4
		}
		for p.next(); count > 0; count-- {
			adjustments += fmt.Sprintf("%d, ", int32(p.number()))
		}
		return "[thunk]: " + p.callable(name+strings.TrimSuffix(adjustments, ", ")+"}'", true, false)
	case 'A' <= c && c <= 'Z':
		const static, thunk = 1, 3
		prefix, access, kind := "", (c-'A')/8, (c-'A')%8/2
		if kind == thunk {
			prefix, name = "[thunk]: ", fmt.Sprintf("%s`adjustor{%d}'", name, p.number())
		}
		if inFull {
			prefix += accesses[access] + [...]string{"", "static ", "virtual ", "virtual "}[kind]
		}
		return prefix + p.callable(name, c < 'Y' && kind != static, inFull)
	}
	return p.fail()
}

func (p *parser) table(name string) string {
	qualifiers, _ := p.qualifiers()
	var bases []string
	for p.more() {
		bases = append(bases, "`"+p.typeName()+"'")
	}
	if bases != nil {
		name += "{for " + strings.Join(bases, "s ") + "}"
	}
	return strings.TrimSpace(qualifiers + " " + name)
}

func (p *parser) callable(name string, isMethod, inFull bool) string {
	result, signature, convention := p.signature(isMethod)
	if before, arguments, ok := strings.Cut(name, conversion); ok {
		name = before + "operator" + arguments + " " + result.String()
	}
	if !inFull {
		return name + signature
	}
	return strings.TrimSpace(result.before+" "+convention) + " " + name + signature + result.after
}
