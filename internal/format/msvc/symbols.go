package msvc

import (
	"fmt"
	"strconv"
	"strings"
)

type symbol struct {
	text    string
	ownName string // without its scopes
}

// symbol reads a whole name. One that is the scope of another is shown in full.
func (p *parser) symbol(inFull bool) symbol {
	defer p.enter()()
	p.expect("?")
	if p.eat("?__E") {
		return p.stub("`dynamic initializer for ", inFull)
	}
	if p.eat("?__F") {
		return p.stub("`dynamic atexit destructor for ", inFull)
	}
	own := p.ownName()
	if strings.HasPrefix(own, "catch$") || strings.HasPrefix(own, "dtor$") {
		// This is a funclet: a part of a function that handles exceptions.
		// Its name wraps that of its function as it is, with its back references.
		p.names = nil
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

// declaration reads what follows a name: what kind of thing it is, and its type.
func (p *parser) declaration(name string, inFull bool) string {
	p.eat("$$J0") // extern "C"
	switch c := p.next(); {
	case '0' <= c && c <= '4':
		return p.variable(name)
	case c == '6', c == '7':
		return p.table(name)
	case c == '9' && inFull:
		return `extern "C" ` + name
	case c == '8', c == '9':
		return name
	case c == '$' && p.eat("B"):
		return p.virtualCallThunk(name)
	case c == '$':
		return p.displacementThunk(name)
	case 'A' <= c && c <= 'Z':
		return p.functionOfClass(c, name, inFull)
	}
	return p.fail()
}

func (p *parser) variable(name string) string {
	d := p.typ()
	if d.isPointer {
		p.pointerQualifiers()
	}
	qualifiers, ofMember := p.qualifiers()
	if ofMember {
		p.typeName()
	}
	d = d.qualified(qualifiers)
	return spaced(d.before) + name + d.after
}

// virtualCallThunk reads a thunk, which is code that only leads on to a method. This kind calls a virtual one.
func (p *parser) virtualCallThunk(name string) string {
	offset := p.number()
	p.expect("A")
	p.pick(conventions)
	return fmt.Sprintf("[thunk]: %s{%d, {flat}}", name, offset)
}

// displacementThunk reads a thunk that first moves "this" from a virtual base class.
func (p *parser) displacementThunk(name string) string {
	kind, count := "vtordisp", 2
	if p.eat("R") {
		kind, count = "vtordispex", 4
	}
	p.next() // its access
	offsets := make([]string, count)
	for i := range offsets {
		offsets[i] = strconv.Itoa(int(int32(p.number())))
	}
	name += "`" + kind + "{" + strings.Join(offsets, ", ") + "}'"
	return "[thunk]: " + p.callable(name, true, false)
}

// The letters for functions come in groups of eight for each access, with two in a group for each kind.
var (
	accesses      = [...]string{"private: ", "protected: ", "public: ", ""}
	functionKinds = [...]string{"", "static ", "virtual ", "virtual "}
)

// functionOfClass reads a function whose class, a letter, gives its access and its kind.
func (p *parser) functionOfClass(class byte, name string, inFull bool) string {
	const static, thunk = 1, 3
	access := (class - 'A') / 8
	kind := (class - 'A') % 8 / 2
	prefix := ""
	if kind == thunk {
		prefix = "[thunk]: "
		name = fmt.Sprintf("%s`adjustor{%d}'", name, p.number())
	}
	if inFull {
		prefix += accesses[access] + functionKinds[kind]
	}
	isMethod := class < 'Y' && kind != static
	return prefix + p.callable(name, isMethod, inFull)
}

// table reads a table of virtual methods or base classes.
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
