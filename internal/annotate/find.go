package annotate

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/stackloom/stackloom/profile"
)

// Find returns the functions that the user may mean, the likeliest first. It fails if there is none.
//
// Those whose short, full or mangled name is the query come first, then those that have it as the end of their name,
// each by falling cost; but the user's own functions with source lines go before all others.
// Only if there is neither is the query a pattern. "MODULE!" before it selects a module.
func (c *Catalogue) Find(query string) ([]Function, error) {
	if len(c.functions) == 0 {
		return nil, errors.New("there are no samples to annotate")
	}
	rest, name := c.inModule(query)
	var found []Function
	take := func(matches func(Function) bool) {
		rest = slices.DeleteFunc(rest, func(f Function) bool {
			isMatch := matches(f)
			if isMatch {
				found = append(found, f)
			}
			return isMatch
		})
	}
	take(c.exactly(name))
	take(c.unqualified(name))
	if len(found) == 0 {
		take(c.asCompared(name))
	}
	found = c.ownFirst(found)
	if len(found) == 0 {
		take(c.byPattern(name))
	}
	if len(found) == 0 {
		return nil, c.explainNoMatch(query, name)
	}
	return found, nil
}

// ownFirst puts a Rust program's app::main before the main that the compiler adds.
func (c *Catalogue) ownFirst(functions []Function) []Function {
	if len(functions) < 2 {
		return functions
	}
	isOwn := map[profile.Place]bool{}
	for id := range c.profile.Frames {
		frame := &c.profile.Frames[id]
		for index, line := range frame.Lines {
			if line.File != "" && c.own().Line(profile.FrameID(id), index) {
				isOwn[profile.Place{Name: c.titles[line.Function], Module: c.profile.ModuleName(frame.Module)}] = true
			}
		}
	}
	var own, others []Function
	for _, f := range functions {
		if isOwn[profile.Place{Name: f.Title, Module: f.Module}] {
			own = append(own, f)
		} else {
			others = append(others, f)
		}
	}
	return append(own, others...)
}

// closureDetail matches what tells closures apart in a short name: "{closure at a.rs:8}", "{lambda#2}".
var closureDetail = regexp.MustCompile(`(\{(?:closure|lambda))(?:#\d+)?(?: at [^{}]+)?\}`)

// asCompared matches the names that diff prints, which lack the positions and numbers that change between builds.
func (c *Catalogue) asCompared(name string) func(Function) bool {
	return func(f Function) bool {
		short := closureDetail.ReplaceAllString(c.names.Of(f.Title), "$1}")
		return endsInName(profile.LastingName(short), name) || profile.LastingName(f.Title) == name
	}
}

// inModule returns a copy of the functions that a query leaves to choose from, and the name in it.
func (c *Catalogue) inModule(query string) ([]Function, string) {
	module, name, hasModule := strings.Cut(query, "!")
	functions := slices.DeleteFunc(slices.Clone(c.functions), func(f Function) bool { return f.Module != module })
	if !hasModule || len(functions) == 0 { // the mark may be that of operator!=
		return slices.Clone(c.functions), query
	}
	return functions, name
}

func (c *Catalogue) exactly(name string) func(Function) bool {
	titles := map[string]bool{name: true}
	for id := range c.profile.Functions {
		if f := &c.profile.Functions[id]; f.SystemName == name || f.Name == name {
			titles[c.titles[id]] = true
		}
	}
	word := tellingWord(name)
	isMeant := func(title string) bool {
		if titles[title] || !strings.Contains(title, word) {
			return titles[title]
		}
		short := c.names.Of(title)
		return short == name || withoutPieceSuffix(short) == name
	}
	return func(f Function) bool { return isMeant(f.Title) || slices.ContainsFunc(f.Pieces, isMeant) }
}

// unqualified matches "push_back" and "vector::push_back" with std::vector<int>::push_back(int const&).
func (c *Catalogue) unqualified(name string) func(Function) bool {
	name = strings.ReplaceAll(name, "<…>", "")
	word := tellingWord(name)
	return func(f Function) bool {
		if !strings.Contains(f.Title, word) {
			return false
		}
		short := c.names.Of(f.Title)
		return endsInName(short, name) || endsInName(bare(short), name) || endsInName(bare(f.Title), name)
	}
}

// tellingWord returns a word of a short name that its title has too, which spares most titles being shortened.
func tellingWord(short string) (longest string) {
	if strings.Contains(short, "{") { // a lambda is described in words of our own
		return ""
	}
	for _, word := range strings.FieldsFunc(short, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) }) {
		if len(word) > len(longest) {
			longest = word
		}
	}
	return longest
}

func endsInName(qualified, name string) bool {
	scope, ok := strings.CutSuffix(qualified, name)
	return ok && name != "" && (scope == "" || strings.ContainsAny(scope[len(scope)-1:], ":./ "))
}

// bare drops from a name all that is in brackets, and what follows its parameters.
func bare(name string) string {
	var kept strings.Builder
	depth := 0
	for _, r := range name {
		switch {
		case depth == 0 && r == '<' && strings.HasSuffix(strings.TrimSuffix(kept.String(), "<"), "operator"):
			kept.WriteRune(r)
		case r == '<' || r == '(':
			depth++
		case depth > 0 && (r == '>' || r == ')'):
			depth--
		case depth == 0:
			kept.WriteRune(r)
		}
	}
	return strings.TrimSuffix(strings.TrimSpace(kept.String()), " const")
}

// lastName drops the scope from a bare name. A lambda stays whole.
func lastName(name string) string {
	outsideLambda, _, _ := strings.Cut(name, "{")
	return name[strings.LastIndexAny(outsideLambda, ":.")+1:]
}

func (c *Catalogue) byPattern(name string) func(Function) bool {
	pattern, err := regexp.Compile(name)
	// As a pattern, [prog+0x1234] would match any name with one of those letters.
	if isPlaceholder := strings.HasPrefix(name, "[") && strings.HasSuffix(name, "]"); isPlaceholder || err != nil {
		pattern = nil
	}
	matches := func(text string) bool {
		return strings.Contains(text, name) || pattern != nil && pattern.MatchString(text)
	}
	// A full name also has the types of parameters, which would let "string" match most of a program.
	asksForTypes := strings.ContainsAny(name, "(<")
	return func(f Function) bool {
		return matches(c.names.Of(f.Title)) || matches(bare(f.Title)) || asksForTypes && matches(f.Title)
	}
}

func (c *Catalogue) explainNoMatch(query, name string) error {
	const suggestions = 5
	near := c.near(name)
	lead := "did you mean"
	if len(near) == 0 {
		near = c.functions
		lead = "the costliest are"
	}
	var names []string
	for _, f := range near[:min(len(near), suggestions)] {
		names = append(names, c.names.Fit(f.Title, nameWidth))
	}
	return fmt.Errorf("no function with samples matches %q; %s: %s", query, lead, strings.Join(names, ", "))
}

// near returns the functions whose name is a few slips of the keyboard from name, the nearest first.
func (c *Catalogue) near(name string) (near []Function) {
	name = strings.ToLower(name)
	mostSlips := 1 + len(name)/4
	slips := map[string]int{}
	for _, f := range c.functions {
		short := strings.ToLower(bare(c.names.Of(f.Title)))
		distance := min(editDistance(name, short), editDistance(name, lastName(short)))
		if strings.Contains(short, name) {
			distance = min(distance, 1)
		}
		if distance <= mostSlips {
			slips[f.Title] = distance
			near = append(near, f)
		}
	}
	slices.SortStableFunc(near, func(a, b Function) int { return cmp.Compare(slips[a.Title], slips[b.Title]) })
	return near
}

// editDistance counts the bytes that have to be added, dropped or changed to make one text of another.
func editDistance(a, b string) int {
	row := make([]int, len(b)+1) // the distances of a's first i bytes from each start of b
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			changed := diagonal
			if a[i] != b[j] {
				changed++
			}
			diagonal = row[j+1]
			row[j+1] = min(changed, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
