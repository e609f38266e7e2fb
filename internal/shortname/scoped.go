package shortname

import (
	"slices"
	"strconv"
	"strings"

	"github.com/stackloom/stackloom/internal/text"
)

// This file decides what is shown of the names of C++ and Rust.

const anonymousNamespace = "(anonymous namespace)"

// How many of the innermost names of a path are shown.
const (
	namesOfAType         = 1
	namesOfARustFunction = 2
	allNames             = 1 << 30
)

// maxNesting bounds the recursion into a name that no compiler made.
const maxNesting = 32

// parseScoped returns nil if the title is no function of C++ or Rust.
func parseScoped(title string, about facts) phrase {
	before, function, after := findFunction(title)
	if function == nil {
		return nil
	}
	var p phrase
	if thunk, _, isThunk := strings.Cut(before, "thunk to "); isThunk {
		p = append(p, fixed(thunk+"thunk to "))
	} else {
		p = append(p, optional(result, before))
	}
	w := pathWriter{names: allNames}
	if about.isRust || function.looksLikeRust() {
		w.names = namesOfARustFunction
	}
	function = function.withoutCallOperator()
	if function[len(function)-1].closure() != "" && about.position != "" {
		w.position = " at " + about.position
		after = strings.Replace(after, " ("+about.position+")", "", 1)
	}
	return slices.Concat(p, w.write(function), suffixes(after))
}

// findFunction returns the first path that has parameters, or else the one that is the whole name.
func findFunction(title string) (before string, function path, after string) {
	s := scanner{text: title}
	for s.at < len(title) {
		if !s.seesName() {
			s.filler()
			continue
		}
		start := s.at
		p := s.path()
		isWhole := start == 0 && isSuffix(s.rest()) && !text.HasAnyPrefix(s.rest(), " (*", " (&", " (anonymous")
		if !s.failed && (isWhole || p.isFunction() && isSuffix(s.rest())) && !strings.Contains(title[:start], "/") {
			return title[:start], p, s.rest()
		}
	}
	return "", nil, ""
}

func isSuffix(rest string) bool {
	return rest == "" || text.HasAnyPrefix(rest, " (", " [", "@", ".", "#", " requires ")
}

func (p path) isFunction() bool {
	last := &p[len(p)-1]
	return last.parameters != "" && last.name != "decltype" && last.closure() == ""
}

// looksLikeRust is for a name that came without its symbol.
func (p path) looksLikeRust() bool {
	return slices.ContainsFunc(p, func(s segment) bool { return s.closure() == "closure" || s.isRustType() })
}

// isRustType recognises "<Type>", "<Type as Trait>" and "<impl Trait for Type>".
func (s *segment) isRustType() bool {
	return strings.HasPrefix(s.name, "<") && !text.HasAnyPrefix(s.name, "<lambda", "<unnamed")
}

// withoutCallOperator lets a lambda stand for its operator().
func (p path) withoutCallOperator() path {
	last := len(p) - 1
	if last == 0 || p[last].name != "operator()" || p[last-1].closure() == "" {
		return p
	}
	call := p[last]
	call.name = p[last-1].name
	return append(p[:last-1], call)
}

// closure returns what its language calls a function without a name, or "" if the segment is none.
func (s *segment) closure() string {
	switch {
	case text.HasAnyPrefix(s.name, "'lambda", "{lambda", "<lambda", "$_"):
		return "lambda"
	case text.HasAnyPrefix(s.name, "{{closure}}", "{closure"):
		return "closure"
	}
	return ""
}

// closureNumber returns "#1" for the first closure of a function, or "" if the name does not say.
func (s *segment) closureNumber() string {
	if s.name == "'lambda'" {
		return "#1"
	}
	numbered := strings.TrimRight(s.name, "'}>")
	prefix := strings.TrimRight(numbered, "0123456789")
	number, err := strconv.Atoi(numbered[len(prefix):])
	switch {
	case err != nil:
		return ""
	case prefix == "'lambda": // 'lambda0' is the second
		number += 2
	case prefix == "$_":
		number++
	}
	return "#" + strconv.Itoa(number)
}

// isSilent reports whether a scope is one that programmers do not write.
func (s *segment) isSilent() bool {
	isBlock := len(s.name) > 1 && s.name[0] == '`' && '0' <= s.name[1] && s.name[1] <= '9' // MSVC numbers them
	return isBlock || isInlineNamespace(s.name) || s.name == anonymousNamespace ||
		text.HasAnyPrefix(s.name, "`anonymous namespace'", "`anonymous-namespace'", "{impl#")
}

func isInlineNamespace(word string) bool {
	return word == "__cxx11" || word == "__1" || word == "__ndk1" || word == "_V2" || word == "__Cr"
}

// separator is shared, as no fixed part ever changes.
var separator = fixed("::")

// A pathWriter turns a path into parts.
type pathWriter struct {
	names    int
	position string // of the closure with which the path ends
	nesting  int
}

func (w pathWriter) write(p path) phrase {
	first := w.firstShown(p)
	var scopes []string
	for _, s := range p[:first] {
		scopes = append(scopes, s.name+"::")
	}
	const usualParts = 8
	parts := make(phrase, 0, usualParts)
	if first > 0 {
		parts = append(parts, qualifiers(scopes))
	}
	for i := first; i < len(p); i++ {
		switch s := &p[i]; {
		case i == len(p)-1:
			parts = append(parts, w.name(s, w.position)...)
			parts = append(parts, s.attachments()...)
		case s.isSilent():
			parts = append(parts, optional(qualifier, s.name+"::"))
		default:
			parts = append(parts, w.name(s, "")...)
			parts = append(parts, s.attachments()...)
			parts = append(parts, separator)
		}
	}
	return parts
}

// writeType shows that a type such as "fn(u8)" has parameters.
func (w pathWriter) writeType(p path) phrase {
	parts := w.write(p)
	if last := parts[len(parts)-1]; last.role == parameters && p.isFunction() {
		last.role = arguments
	}
	return parts
}

// firstShown counts only proper names, and leaves out only scopes to which nothing is attached.
func (w pathWriter) firstShown(p path) int {
	first := len(p)
	for names := 0; first > 0 && names < w.names; {
		first--
		if s := &p[first]; s.isRustType() {
			break
		} else if s.isProperName() {
			names++
		}
	}
	for i, s := range p[:first] {
		if s != (segment{name: s.name}) || s.isRustType() || s.closure() != "" {
			return i
		}
	}
	return first
}

func (s *segment) isProperName() bool {
	return s.name != "" && !s.isSilent() && s.closure() == "" && s.name[0] != '{' && s.name[0] != '\''
}

func (w pathWriter) name(s *segment, position string) phrase {
	if kind := s.closure(); kind != "" {
		forms := []string{"{" + kind + position + "}", "{" + kind + s.closureNumber() + position + "}"}
		if strings.HasPrefix(s.name, "{closure:") { // a macro has named it
			forms = append(forms, s.name)
		}
		return phrase{{role: ordinal, forms: forms}}
	}
	if w.nesting < maxNesting && s.isRustType() {
		return w.rustType(s.name[1 : len(s.name)-1])
	}
	if w.nesting < maxNesting && strings.HasPrefix(s.name, "`") { // MSVC quotes the function around a local name
		if _, function, _ := findFunction(s.name[1 : len(s.name)-1]); function != nil {
			return pathWriter{names: w.names, nesting: w.nesting + 1}.write(function)
		}
	}
	return phrase{fixed(s.name)}
}

// plainRustType returns the Type of "<Type>" or "<impl Type>" if it is a path, which needs no brackets.
func plainRustType(inBrackets string) (typ string, isPlain bool) {
	typ = strings.TrimPrefix(inBrackets, "impl ")
	if typ == "" || !wordBytes[typ[0]] || text.HasAnyPrefix(typ, "lambda", "unnamed") {
		return "", false
	}
	_, _, hasSpace := scoped.cutOutside(typ, " ")
	return typ, !hasSpace
}

// splitRustType reads "Type as Trait" and "impl Trait for Type". The trait may be missing.
func splitRustType(inBrackets string) (self, trait string) {
	implemented, isImpl := strings.CutPrefix(inBrackets, "impl ")
	if !isImpl {
		self, trait, _ = scoped.cutOutside(inBrackets, " as ")
		return self, trait
	}
	if trait, self, hasTrait := scoped.cutOutside(implemented, " for "); hasTrait {
		return self, trait
	}
	return implemented, ""
}

func (w pathWriter) rustType(text string) phrase {
	if typ, isPlain := plainRustType(text); isPlain {
		return parseNestedType(typ, w.nesting+1)
	}
	self, trait := splitRustType(text)
	parts := slices.Concat(phrase{fixed("<")}, parseNestedType(self, w.nesting+1))
	if trait != "" {
		parts = slices.Concat(parts, phrase{fixed(" as ")}, parseNestedType(trait, w.nesting+1))
	}
	return append(parts, fixed(">"))
}

func (s *segment) attachments() (parts phrase) {
	if s.tags != "" {
		parts = append(parts, optional(decoration, s.tags))
	}
	if s.arguments != "" {
		parts = append(parts, listPart(arguments, s.arguments, scoped, parseType))
	}
	if s.number != "" {
		parts = append(parts, optional(ordinal, s.number))
	}
	if s.parameters != "" {
		parts = append(parts, listPart(parameters, s.parameters, scoped, parseType))
	}
	if s.qualifiers != "" {
		parts = append(parts, optional(constness, s.qualifiers))
	}
	return parts
}

func parseType(text string) phrase { return parseNestedType(text, 0) }

func parseNestedType(text string, nesting int) (parts phrase) {
	s := scanner{text: text}
	for s.at < len(text) && !s.failed {
		if s.seesName() {
			parts = append(parts, pathWriter{names: namesOfAType, nesting: nesting}.writeType(s.path())...)
		} else {
			parts = append(parts, parseFiller(s.filler(), nesting)...)
		}
	}
	if s.failed {
		return phrase{fixed(text)}
	}
	return parts
}

// parseFiller looks into brackets: the parameters of a function pointer, a cast, a tuple or a slice.
func parseFiller(text string, nesting int) phrase {
	const longestKept = len("(int, char*)")
	if len(text) <= longestKept {
		return phrase{fixed(text)}
	}
	if items := scoped.items(text); len(items) == 1 && nesting < maxNesting {
		inner := parseNestedType(items[0], nesting+1)
		return slices.Concat(phrase{fixed(text[:1])}, inner, phrase{fixed(text[len(text)-1:])})
	}
	return phrase{listPart(arguments, text, scoped, parseType)}
}

// suffixes keeps what follows a name, but for the marks of copies that compilers make.
func suffixes(rest string) (parts phrase) {
	const hashSuffix, shortHash = len(" (h0123456789abcdef)"), len(" (h0123")
	if strings.HasPrefix(rest, " requires ") {
		return phrase{optional(result, rest)}
	}
	for strings.HasPrefix(rest, " (") || strings.HasPrefix(rest, " [") {
		suffix := " " + dotted.group(rest, 1, nil)
		switch {
		case len(suffix) == hashSuffix && suffix[2] == 'h' && wordEnd(suffix, 2) == hashSuffix-1:
			parts = append(parts, &part{role: decoration, forms: []string{"", suffix[:shortHash] + ")", suffix}})
		case text.HasAnyPrefix(suffix, " (.", " [clone ", " [enable_if") && !isPiece(suffix):
			parts = append(parts, optional(decoration, suffix))
		default:
			parts = append(parts, fixed(suffix))
		}
		rest = rest[len(suffix):]
	}
	return append(parts, fixed(rest))
}

// isPiece reports whether a clone's suffix is that of a piece split off a function, which is not the function.
func isPiece(suffix string) bool {
	return strings.Contains(suffix, ".cold") || strings.Contains(suffix, ".part")
}
