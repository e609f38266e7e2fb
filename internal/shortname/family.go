package shortname

import (
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"
)

// facts are what a profile knows of a function beside its title.
type facts struct {
	isRust   bool
	position string // "shop.cc:19", if known
}

// parse returns a title as one fixed part if it is of no language that is known here.
func parse(title string, about facts) phrase {
	if p := parseJava(title); p != nil {
		return p
	}
	if p := parseGo(title); p != nil {
		return p
	}
	if p := parseScoped(title, about); p != nil {
		return p
	}
	return phrase{fixed(title)}
}

// A family is the titles that have one stem, with their short names.
type family map[string]naming

type naming struct {
	short string
	about facts
}

// A member is a title of a family that is being named.
type member struct {
	title  string
	about  facts
	phrase phrase
	short  string
	limit  int // on the characters of short
}

// What is put back into a name is limited. Names that still look alike are numbered.
const (
	maxRounds = 8
	maxAdded  = 64 // characters
)

// nameFamily returns the short names of a family, by title. They differ from one another, and have the family's stem.
func nameFamily(titles map[string]facts) family {
	var members []*member
	for _, title := range slices.Sorted(maps.Keys(titles)) {
		m := &member{title: title, about: titles[title], phrase: parse(title, titles[title])}
		m.short = m.phrase.String()
		m.limit = utf8.RuneCountInString(m.short) + maxAdded
		members = append(members, m)
	}
	for range maxRounds {
		changed := false
		for _, alike := range lookalikes(members) {
			changed = putBack(alike) || changed
		}
		if !changed {
			break
		}
	}
	return numberLookalikes(members)
}

// lookalikes returns the sets of several members that have one short name.
func lookalikes(members []*member) (sets [][]*member) {
	byName := make(map[string][]*member, len(members))
	for _, m := range members {
		byName[m.short] = append(byName[m.short], m)
	}
	for _, alike := range byName {
		if len(alike) > 1 {
			sets = append(sets, alike)
		}
	}
	return sets
}

// putBack shows one more thing in which members differ, and reports whether that changed a name.
func putBack(alike []*member) (changed bool) {
	phrases := make([]phrase, len(alike))
	for i, m := range alike {
		phrases[i] = m.phrase
	}
	d := bestDifference(phrases, 0)
	if d == nil {
		return false
	}
	d.show()
	for _, m := range alike {
		if longer := m.phrase.String(); longer != m.short && utf8.RuneCountInString(longer) <= m.limit {
			m.short = longer
			changed = true
		}
	}
	return changed
}

func numberLookalikes(members []*member) family {
	uses := make(map[string]int, len(members))
	isTitle := make(map[string]bool, len(members))
	for _, m := range members {
		uses[m.short]++
		isTitle[m.title] = true
	}
	names := make(family, len(members))
	numbers := map[string]int{}
	for _, m := range members {
		name := m.short
		for name != m.title && (uses[name] > 1 || isTitle[name] || name != m.short && uses[name] > 0) {
			numbers[m.short]++
			name = fmt.Sprintf("%s (#%d)", m.short, numbers[m.short])
		}
		if name == "" || stem(name) != stem(m.title) { // it could be the name of another family's member
			name = m.title
		}
		names[m.title] = naming{short: name, about: m.about}
	}
	return names
}
