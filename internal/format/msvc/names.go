package msvc

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Stand-ins for the names that depend on what follows them.
const constructor, destructor, conversion = "\x00", "~\x00", "operator\x01"

var operators = map[string]string{
	"0": constructor, "1": destructor, "2": "operator new", "3": "operator delete", "4": "operator=", "5": "operator>>", "6": "operator<<",
	"7": "operator!", "8": "operator==", "9": "operator!=", "A": "operator[]", "B": conversion, "C": "operator->", "D": "operator*",
	"E": "operator++", "F": "operator--", "G": "operator-", "H": "operator+", "I": "operator&", "J": "operator->*", "K": "operator/",
	"L": "operator%", "M": "operator<", "N": "operator<=", "O": "operator>", "P": "operator>=", "Q": "operator,", "R": "operator()",
	"S": "operator~", "T": "operator^", "U": "operator|", "V": "operator&&", "W": "operator||", "X": "operator*=", "Y": "operator+=",
	"Z": "operator-=", "_0": "operator/=", "_1": "operator%=", "_2": "operator>>=", "_3": "operator<<=", "_4": "operator&=",
	"_5": "operator|=", "_6": "operator^=", "_7": "`vftable'", "_8": "`vbtable'", "_9": "`vcall'", "_D": "`vbase dtor'",
	"_E": "`vector deleting dtor'", "_F": "`default ctor closure'", "_G": "`scalar deleting dtor'", "_H": "`vector ctor iterator'",
	"_I": "`vector dtor iterator'", "_J": "`vector vbase ctor iterator'", "_K": "`virtual displacement map'",
	"_L": "`eh vector ctor iterator'", "_M": "`eh vector dtor iterator'", "_N": "`eh vector vbase ctor iterator'",
	"_O": "`copy ctor closure'", "_S": "`local vftable'", "_T": "`local vftable ctor closure'", "_U": "operator new[]",
	"_V": "operator delete[]", "_R2": "`RTTI Base Class Array'", "_R3": "`RTTI Class Hierarchy Descriptor'",
	"_R4": "`RTTI Complete Object Locator'", "__C": "`EH vector copy ctor iterator'", "__D": "`EH vector vbase copy ctor iterator'",
	"__G": "`vector copy ctor iterator'", "__H": "`vector vbase copy constructor iterator'", "__L": "operator co_await", "__M": "operator<=>",
}

func (p *parser) remember(name string) string {
	if len(p.names) < 10 && !slices.Contains(p.names, name) {
		p.names = append(p.names, name)
	}
	return name
}

func (p *parser) simpleName() string {
	name, rest, ok := strings.Cut(p.rest, "@")
	if p.rest = rest; !ok || name == "" {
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
	outer := p.memory
	defer func() { p.memory = outer }()
	p.memory = memory{}
	name, arguments := p.ownName(), []string(nil)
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
	for i, kind := range []string{"H", "I", "J", "F", "G"} { // pointers to members, with their adjustments
		if p.eat(marker + kind) {
			var fields []string
			if i < 3 && p.peek() == '?' {
				fields = append(fields, p.entity())
			}
			for range [...]int{1, 2, 3, 2, 3}[i] {
				fields = append(fields, strconv.FormatInt(p.number(), 10))
			}
			return "{" + strings.Join(fields, ", ") + "}"
		}
	}
	p.eat("$$B")
	return p.typ().String()
}

func (p *parser) entity() string {
	s := p.symbol(false)
	p.remember(s.ownName)
	return s.text
}
