package msvc

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// remember makes a name available to back references, and returns it.
func (p *parser) remember(name string) string {
	if len(p.names) < maxBackReferences && !slices.Contains(p.names, name) {
		p.names = append(p.names, name)
	}
	return name
}

func (p *parser) simpleName() string {
	name, rest, ok := strings.Cut(p.rest, "@")
	p.rest = rest
	if !ok || name == "" {
		return p.fail()
	}
	return name
}

// ownName reads the last part of a symbol's name.
func (p *parser) ownName() string {
	switch {
	case p.atDigit():
		return p.recall(p.names)
	case p.eat("?$"):
		return p.template()
	case p.eat("?__K"):
		return `operator ""` + p.simpleName()
	case p.eat("?"):
		if name, ok := p.pick(operators); ok {
			return name
		}
		return p.fail()
	}
	return p.remember(p.simpleName())
}

// localScope matches the number of a block within a function, whose whole name follows.
var localScope = regexp.MustCompile(`^\?([0-9@]|[B-P][A-P]*@)\?`)

// part reads a scope, or the last part of a type's name.
func (p *parser) part() string {
	switch {
	case p.eat("?$"):
		return p.remember(p.template())
	case p.peek() != '?':
		return p.ownName()
	case localScope.MatchString(p.rest):
		p.next()
		block := p.number()
		p.expect("?")
		return fmt.Sprintf("`%s'::`%d'", p.symbol(true).text, block)
	case p.eat("?A"):
		p.remember(p.simpleName())
		return "`anonymous namespace'"
	}
	return p.remember(p.simpleName())
}

// qualify reads the scopes of a name, which come from the innermost out.
func (p *parser) qualify(name string) string {
	parts := []string{name}
	for p.more() {
		parts = append(parts, p.part())
	}
	if strings.Contains(name, constructor) {
		if len(parts) == 1 {
			return p.fail()
		}
		parts[0] = strings.Replace(name, constructor, p.repeat(parts[1]), 1)
	}
	slices.Reverse(parts)
	return strings.Join(parts, "::")
}

func (p *parser) typeName() string { return p.qualify(p.part()) }

func (p *parser) template() string {
	defer p.enter()()
	outer := p.backReferences
	defer func() { p.backReferences = outer }()
	p.backReferences = backReferences{}
	name := p.ownName()
	var arguments []string
	for p.more() {
		if !p.eat("$S") && !p.eat("$$V") && !p.eat("$$$V") && !p.eat("$$Z") { // which are empty packs
			arguments = append(arguments, p.argument())
		}
	}
	return name + "<" + strings.Join(arguments, ", ") + ">"
}

func (p *parser) argument() string {
	marker := "$"
	if p.eat("$M") { // the type of an auto parameter
		p.typ()
		marker = ""
	}
	switch {
	case p.eat(marker + "0"):
		return strconv.FormatInt(p.number(), 10)
	case p.eat(marker + "1"):
		return "&" + p.entity()
	case p.eat(marker + "E"):
		return p.entity()
	case p.eat("$$Y"):
		return p.typeName()
	case p.eat("$$C"):
		return p.qualifiedType().String()
	}
	for _, kind := range memberPointers {
		if p.eat(marker + kind.code) {
			return p.memberPointer(kind)
		}
	}
	p.eat("$$B")
	return p.typ().String()
}

// A memberPointerKind says what a template's argument consists of if it points to a member.
type memberPointerKind struct {
	code     string
	isMethod bool
	offsets  int
}

var memberPointers = []memberPointerKind{
	{code: "H", isMethod: true, offsets: 1},
	{code: "I", isMethod: true, offsets: 2},
	{code: "J", isMethod: true, offsets: 3},
	{code: "F", offsets: 2},
	{code: "G", offsets: 3},
}

func (p *parser) memberPointer(kind memberPointerKind) string {
	var fields []string
	if kind.isMethod && p.peek() == '?' {
		fields = append(fields, p.entity())
	}
	for range kind.offsets {
		fields = append(fields, strconv.FormatInt(p.number(), 10))
	}
	return "{" + strings.Join(fields, ", ") + "}"
}

// entity reads a function or variable that is a template's argument.
func (p *parser) entity() string {
	s := p.symbol(false)
	p.remember(s.ownName)
	return s.text
}
