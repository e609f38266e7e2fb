package shortname

import (
	"strings"

	"github.com/stackloom/stackloom/internal/text"
)

// A stemHash stands for the last two words of a name that no shortening leaves out: "map" and "operator" for
// "std::map<K, V>::operator[](K const&)". Only titles of one stem can come to look alike, so only those are parsed
// when one of them is asked for.
type stemHash uint32

// stem reads a name from its end, and only as far as it must. It need not understand the name:
// a short name is used only if it has the stem of its title.
func stem(name string) stemHash {
	var r stemReader
	for r.rest = name; r.rest != "" && r.words < 2; {
		r.step()
	}
	return stemHash(r.hash)
}

type stemReader struct {
	rest  string
	hash  uint32
	words int
}

func (r *stemReader) step() {
	last := len(r.rest) - 1
	switch c := r.rest[last]; {
	case wordBytes[c]:
		r.word()
	case c == ')' && strings.HasSuffix(r.rest, "operator()"): // a lambda is shown without it
		r.rest = strings.TrimSuffix(r.rest, "operator()")
	case c == ')':
		r.skipParentheses()
	case c == ']':
		r.skipGroup('[', ']')
	case c == '}':
		r.skipGroup('{', '}')
	case c == '>' && !endsWithOperator(r.rest):
		r.angleBrackets()
	case c == '\'':
		r.quotes()
	case c == ' ' && r.words > 0: // the return type comes before
		r.rest = ""
	default:
		r.rest = r.rest[:last]
	}
}

func (r *stemReader) word() {
	start := len(r.rest)
	for start > 0 && wordBytes[r.rest[start-1]] {
		start--
	}
	word := r.rest[start:]
	r.rest = r.rest[:start]
	switch word {
	case "const", "volatile", "restrict", "__restrict", "noexcept":
		r.rest = strings.TrimSuffix(r.rest, " ")
	default:
		isNumber := '0' <= word[0] && word[0] <= '9'
		if !isNumber && !isInlineNamespace(word) && !strings.HasPrefix(word, "$_") {
			r.add(word)
		}
	}
}

func (r *stemReader) add(word string) {
	const prime = 16777619 // of the hash FNV
	for i := range len(word) {
		r.hash = (r.hash ^ uint32(word[i])) * prime
	}
	r.words++
}

func (r *stemReader) skipParentheses() {
	// Most names have but one pair, which a forward search finds many bytes at a time.
	if first := strings.IndexByte(r.rest, '('); first >= 0 && strings.IndexByte(r.rest, ')') == len(r.rest)-1 {
		r.rest = r.rest[:first]
		return
	}
	r.skipGroup('(', ')')
}

func (r *stemReader) skipGroup(opener, closer byte) {
	r.rest = r.rest[:groupStart(r.rest, opener, closer)]
}

// groupStart returns where the brackets open with which a text ends, or 0 if they do not.
func groupStart(text string, opener, closer byte) int {
	isAngle := opener == '<'
	depth := 0
	for at := len(text) - 1; at >= 0; at-- {
		c := text[at]
		if wordBytes[c] {
			continue
		}
		switch {
		case c == closer && (!isAngle || isBracket(text, at)):
			depth++
		case c == opener && (!isAngle || isBracket(text, at)):
			depth--
		case c == ')' && isAngle: // expressions, whose angle brackets need not pair up, are in parentheses
			at = groupStart(text[:at+1], '(', ')')
		}
		if depth == 0 {
			return at
		}
	}
	return 0
}

// isBracket tells an angle bracket from the sign of an operator or an expression.
func isBracket(text string, at int) bool {
	isArrow := strings.HasSuffix(text[:at+1], "->")
	return !isArrow && !isComparison(text, at) && !strings.HasSuffix(text[:at], "operator")
}

func endsWithOperator(text string) bool {
	before, sign, found := strings.Cut(text[max(len(text)-len("operator<=>"), 0):], "operator")
	return found && len(before) < len("<=>") && signLength(sign) == len(sign)
}

func (r *stemReader) angleBrackets() {
	whole := r.rest
	r.skipGroup('<', '>')
	group := whole[len(r.rest):]
	if strings.HasSuffix(r.rest, ".") { // Java's <init>
		r.add(group)
		return
	}
	if r.rest != "" && !strings.HasPrefix(group, "<impl ") {
		return
	}
	// Rust's "<Type as Trait>", of which the type is read. A module before it is left out.
	r.rest, _ = splitRustType(group[1:max(len(group)-1, 1)])
	if text.HasAnyPrefix(r.rest, "lambda", "unnamed") {
		r.rest = ""
	}
}

// quotes skips 'lambda' and MSVC's `2', but reads on into the function that MSVC quotes around a local name.
func (r *stemReader) quotes() {
	r.rest = r.rest[:len(r.rest)-1]
	start := strings.LastIndexAny(r.rest, "'`")
	if start >= 0 && text.HasAnyPrefix(r.rest[start+1:], "lambda", "unnamed", "anonymous") {
		r.rest = r.rest[:start]
	}
}
