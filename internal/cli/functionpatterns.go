package cli

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/stackloom/stackloom/internal/shortname"
	"github.com/stackloom/stackloom/profile"
)

// A nameList is the names by which the user may mean the functions of one profile.
type nameList struct {
	profile *profile.Profile
	namer   *shortname.Namer
	full    func() []string
	plain   func() map[string]string // by title
}

func newNameList(p *profile.Profile) *nameList {
	return &nameList{
		profile: p,
		namer:   shortname.New(p),
		full:    sync.OnceValue(func() []string { return slices.Collect(functionTitles.textsOf(p)) }),
		plain:   sync.OnceValue(func() map[string]string { return shortname.PlainNames(p) }),
	}
}

func (l *nameList) plainName(title string) string { return l.plain()[title] }

// expressionFor returns the regular expression that a typed text stands for. A name stands for itself.
func (l *nameList) expressionFor(typed string) string {
	literal := regexp.QuoteMeta(typed)
	if title, found := l.namer.TitleOf(typed); found {
		// What tells it from its lookalikes may be in neither the title nor the plain name.
		return literal + "|^" + regexp.QuoteMeta(title) + "$"
	}
	if literal == typed || slices.Contains(l.full(), typed) || l.anyPlain(func(n string) bool { return n == typed }) {
		return literal
	}
	return typed
}

func (l *nameList) anyPlain(test func(name string) bool) bool {
	for _, name := range l.plain() {
		if test(name) {
			return true
		}
	}
	return false
}

func (l *nameList) hasMatch(pattern *regexp.Regexp) bool {
	return anyMatches(functionTitles.textsOf(l.profile), pattern.String()) || l.anyPlain(pattern.MatchString)
}

// hasPairedBrackets tells what could be a name from a pattern with a slip in it.
func hasPairedBrackets(text string) bool {
	return strings.Count(text, "(") == strings.Count(text, ")") && strings.Count(text, "[") == strings.Count(text, "]")
}
