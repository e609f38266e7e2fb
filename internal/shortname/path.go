package shortname

import (
	"strings"

	"github.com/stackloom/stackloom/internal/text"
)

// This file reads the syntax that the demangled names of C++ and Rust share.

// A path is names with "::" between them.
type path []segment

// A segment is one name of a path, with what is attached to it. All fields keep their brackets.
type segment struct {
	name       string
	tags       string // "[abi:cxx11]"
	arguments  string
	parameters string
	qualifiers string // " const &"
	number     string // "#2", for the second of two that gcc gives one name
}

// A scanner reads paths from a text. After brackets that do not pair up, it is at the end and has failed.
type scanner struct {
	text   string
	at     int
	failed bool
}

func (s *scanner) rest() string { return s.text[s.at:] }

func (s *scanner) sees(prefix string) bool { return strings.HasPrefix(s.rest(), prefix) }

func (s *scanner) accept(prefix string) bool {
	found := s.sees(prefix)
	if found {
		s.at += len(prefix)
	}
	return found
}

func (s *scanner) group() string {
	group := scoped.group(s.text, s.at, nil)
	s.at += len(group)
	if group == "" {
		s.failed = true
		s.at = len(s.text)
	}
	return group
}

func (s *scanner) seesGroup() bool { return s.at < len(s.text) && scoped.closerAt(s.text, s.at) != 0 }

func (s *scanner) seesName() bool {
	if s.at == len(s.text) {
		return false
	}
	c := s.text[s.at]
	if c == '(' || c == '[' {
		return s.sees(anonymousNamespace)
	}
	return wordBytes[c] || c == '~' || s.sees("'lambda") || s.sees("'unnamed") || s.seesGroup()
}

// filler reads what stands between paths: one sign, or a group such as the "(*)" of a function pointer.
func (s *scanner) filler() string {
	if s.seesGroup() {
		return s.group()
	}
	s.at++
	return s.text[s.at-1 : s.at]
}

func (s *scanner) path() path {
	p := path{s.segment()}
	for s.accept("::") {
		s.accept("::")     // Rust leaves some scopes without a name
		if !s.seesName() { // a pointer to a member
			s.at -= len("::")
			break
		}
		next := s.segment()
		if last := &p[len(p)-1]; last.arguments == "" && next.isRustArguments() {
			last.arguments = next.name
		} else {
			p = append(p, next)
		}
	}
	return p
}

// isRustArguments recognises the "<u8>" of "sum::<u8>".
func (s *segment) isRustArguments() bool {
	if !strings.HasPrefix(s.name, "<") || *s != (segment{name: s.name}) {
		return false
	}
	return !text.HasAnyPrefix(s.name, "<impl ", "<lambda", "<unnamed")
}

func (s *scanner) segment() segment {
	result := segment{name: s.name()}
	start := s.at
	for s.sees("[abi:") {
		s.group()
	}
	result.tags = s.text[start:s.at]
	if strings.HasPrefix(result.name, "operator") && s.sees(" <") { // gcc's "operator<< <char>"
		s.at++
	}
	if s.sees("<") && s.seesGroup() {
		result.arguments = s.group()
	}
	result.number = s.number()
	if s.sees("(") {
		result.parameters = s.group()
		result.qualifiers = s.qualifiers()
	}
	return result
}

func (s *scanner) name() string {
	start := s.at
	switch {
	case s.seesGroup():
		return s.group()
	case s.accept("'"):
		s.at = wordEnd(s.text, s.at)
		s.accept("'")
	default:
		s.accept("~")
		s.at = tokenEnd(s.text, s.at)
		if s.text[start:s.at] == "operator" && s.sees(" ") {
			s.operatorWords()
		}
	}
	return s.text[start:s.at]
}

// operatorWords reads the rest of "operator new[]" or of a conversion, such as "operator char const*".
func (s *scanner) operatorWords() {
	for s.at < len(s.text) && !s.sees("(") && !s.sees(" (") && !s.sees("<") {
		s.filler()
	}
}

func (s *scanner) number() string {
	start := s.at
	if s.accept("#") {
		s.at = wordEnd(s.text, s.at)
	}
	return s.text[start:s.at]
}

func (s *scanner) qualifiers() string {
	start := s.at
	for _, word := range []string{" const", " volatile", " restrict", " __restrict", " &&", " &", " noexcept"} {
		if s.sees(word) && wordEnd(s.text, s.at+len(word)) == s.at+len(word) {
			s.at += len(word)
		}
	}
	return s.text[start:s.at]
}
