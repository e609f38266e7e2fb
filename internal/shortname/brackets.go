package shortname

import "strings"

// A grammar says which characters a language pairs.
type grammar uint8

const (
	scoped grammar = iota // C++ and Rust, which pair angle brackets too
	dotted                // Go and Java
)

// wordBytes are those of identifiers, in any script.
var wordBytes = func() (is [256]bool) {
	for c := range is {
		isLetter := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || c >= 0x80
		is[c] = isLetter || '0' <= c && c <= '9' || c == '_' || c == '$'
	}
	return is
}()

// wordEnd returns where the identifier that begins at start ends.
func wordEnd(s string, start int) int {
	for start < len(s) && wordBytes[s[start]] {
		start++
	}
	return start
}

// operatorSigns has each sign before those that it starts with.
var operatorSigns = strings.Fields(`() [] <=> <<= >>= ->* -> << >> <= >= == != && || ++ -- += -= *= /= %= &= |= ^= ` +
	`"" < > + - * / % & | ^ ~ ! = ,`)

// signLength returns the length of the sign with which the text after the word "operator" starts, or 0.
func signLength(s string) int {
	if len(s) > 2 && s[:2] == "<<" && wordBytes[s[2]] { // operator< with template arguments
		return 1
	}
	for _, sign := range operatorSigns {
		if strings.HasPrefix(s, sign) {
			return len(sign)
		}
	}
	return 0
}

// closerAt returns what closes the bracket at a position, or 0 if none opens there.
func (g grammar) closerAt(s string, at int) byte {
	switch s[at] {
	case '(':
		return ')'
	case '[':
		return ']'
	case '{':
		return '}'
	case '`': // MSVC's quotes, which nest
		return '\''
	case '<':
		if g == scoped && !isComparison(s, at) {
			return '>'
		}
	}
	return 0
}

// isComparison reports whether an angle bracket is part of an expression, as in "enable_if<N <= 4>".
func isComparison(s string, at int) bool {
	after := s[at+1:]
	if strings.HasPrefix(after, "=") {
		return true
	}
	return s[at] == '<' && (strings.HasPrefix(after, " ") || strings.HasPrefix(after, "< "))
}

// group reads the brackets that open at start. It returns them, or "" if they do not pair up.
// Any other byte is a group by itself.
// It calls comma, unless that is nil, with the position of each comma that is directly inside them.
func (g grammar) group(s string, start int, comma func(at int)) string {
	if g.closerAt(s, start) == 0 {
		return s[start : start+1]
	}
	closers := make([]byte, 0, 32)
	for at := start; at < len(s); at++ {
		c := s[at]
		if wordBytes[c] {
			at = tokenEnd(s, at) - 1
			continue
		}
		switch closer := g.closerAt(s, at); {
		case closer != 0:
			closers = append(closers, closer)
		case len(closers) > 0 && closes(s, at, closers[len(closers)-1]):
			closers = closers[:len(closers)-1]
		case c == ')' || c == ']' || c == '}':
			return ""
		case c == ',' && len(closers) == 1 && comma != nil:
			comma(at)
		}
		if len(closers) == 0 {
			return s[start : at+1]
		}
	}
	return ""
}

// tokenEnd is like wordEnd, but takes the sign of an operator along.
func tokenEnd(s string, start int) int {
	end := wordEnd(s, start)
	if s[start:end] == "operator" {
		end += signLength(s[end:])
	}
	return end
}

func closes(s string, at int, closer byte) bool {
	if s[at] != closer {
		return false
	}
	return closer != '>' || s[at-1] != '-' && !isComparison(s, at)
}

// items returns what the commas of a group separate.
func (g grammar) items(group string) (items []string) {
	start := 1
	g.group(group, 0, func(at int) {
		items = append(items, strings.TrimSpace(group[start:at]))
		start = at + 1
	})
	if last := strings.TrimSpace(group[start : len(group)-1]); last != "" {
		items = append(items, last)
	}
	return items
}

// cutOutside is like strings.Cut, but does not look into brackets.
func (g grammar) cutOutside(s, separator string) (before, after string, found bool) {
	for at := 0; at < len(s); at++ {
		if strings.HasPrefix(s[at:], separator) {
			return s[:at], s[at+len(separator):], true
		}
		if g.closerAt(s, at) != 0 {
			group := g.group(s, at, nil)
			if group == "" {
				break
			}
			at += len(group) - 1
		}
	}
	return s, "", false
}
