// Package msvc demangles the names of Microsoft's C++ compiler. As in llvm-symbolizer, a
// function is shown without its access, calling convention and return type.
package msvc

import "strings"

// Limits, as back references and constructors let a short name expand exponentially.
const (
	maxMangled = 16 << 10 // compilers put a hash in place of a name beyond 4 KB
	maxDepth   = 128
	maxLength  = 1 << 20 // of all text that is repeated
)

type parser struct {
	rest   string
	failed bool
	depth  int
	length int // of all text that was repeated
	backReferences
}

// backReferences is what a digit can stand for: one of the first ten names, or of the first ten types of parameters.
// Each template has its own.
type backReferences struct{ names, parameters []string }

const maxBackReferences = 10

// Demangle reports false for a name that is not Microsoft's, or that it cannot read in full.
func Demangle(name string) (string, bool) {
	if !strings.HasPrefix(name, "?") || len(name) > maxMangled {
		return "", false
	}
	p := &parser{rest: name}
	plain := p.symbol(false).text
	return plain, !p.failed && p.rest == ""
}

// fail ends the input, so that all loops stop. It returns "" for its caller to return.
func (p *parser) fail() string {
	p.failed = true
	p.rest = ""
	return ""
}

// enter counts one level of nesting.
func (p *parser) enter() (leave func()) {
	p.depth++
	if p.depth > maxDepth {
		p.fail()
	}
	return func() { p.depth-- }
}

// eat consumes a prefix if it comes next.
func (p *parser) eat(prefix string) (ok bool) {
	p.rest, ok = strings.CutPrefix(p.rest, prefix)
	return ok
}

func (p *parser) expect(prefix string) {
	if !p.eat(prefix) {
		p.fail()
	}
}

// more reports whether a list goes on, and otherwise consumes its end.
func (p *parser) more() bool { return !p.eat("@") && !p.failed }

func (p *parser) peek() byte {
	if p.rest == "" {
		return 0
	}
	return p.rest[0]
}

func (p *parser) next() byte {
	c := p.peek()
	if c == 0 {
		p.fail()
		return 0
	}
	p.rest = p.rest[1:]
	return c
}

func (p *parser) atDigit() bool { return '0' <= p.peek() && p.peek() <= '9' }

// recall consumes a digit, and returns what it refers back to.
func (p *parser) recall(from []string) string {
	i := int(p.next() - '0')
	if i >= len(from) {
		return p.fail()
	}
	return p.repeat(from[i])
}

// repeat returns text that is to be written once more.
func (p *parser) repeat(text string) string {
	if p.failed || p.length+len(text) > maxLength {
		return p.fail()
	}
	p.length += len(text)
	return text
}

// number reads a digit for 1 to 10, or hex digits from A to P.
func (p *parser) number() (n int64) {
	sign := int64(1)
	if p.eat("?") {
		sign = -1
	}
	if p.atDigit() {
		return sign * int64(p.next()-'0'+1)
	}
	for p.more() {
		digit := p.next() - 'A'
		n = n<<4 | int64(digit)
		if digit > 15 {
			p.fail()
		}
	}
	return sign * n
}

// pick returns the entry of a table that the next letters select.
func (p *parser) pick(table map[string]string) (string, bool) {
	for length := min(3, len(p.rest)); length > 0; length-- {
		if entry, ok := table[p.rest[:length]]; ok {
			p.rest = p.rest[length:]
			return entry, true
		}
	}
	return "", false
}
