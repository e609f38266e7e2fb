package shortname

import "strings"

const ellipsis = "…"

// A phrase is a parsed function name or type, together with how much of it is shown.
type phrase []*part

// A role is what a part says. Where several would tell two functions apart, the lowest is put back.
type role uint8

const (
	always     role = iota // shown in any case
	ordinal                // which of a function's lambdas it is
	arguments              // of a template or a generic function
	parameters             // their types
	qualifier              // a namespace, module or package
	constness              // const and the like, after the parameters
	decoration             // an ABI tag, the suffix of a clone
	result                 // the return type
)

// A part is either text or a list.
type part struct {
	role  role
	forms []string // ways to write the text, from the shortest to the fullest
	form  int      // the one shown
	list  *list
}

// A list is types in brackets. It is parsed only as far as it is looked into.
type list struct {
	text    string // with the brackets
	grammar grammar
	parse   func(item string) phrase
	items   []*item
	opened  bool // parameters show no brackets until they are
}

type item struct {
	text    string
	phrase  phrase
	shown   bool // for its own sake
	leadsOn bool // something inside it is shown
}

func fixed(text string) *part { return &part{forms: []string{text}} }

func optional(r role, text string) *part { return &part{role: r, forms: []string{"", text}} }

// qualifiers returns the part for the scopes that are left out before a name. Each ends with its separator.
// They come back from the innermost outwards.
func qualifiers(scopes []string) *part {
	const most = 16 // bounds the work on a name that no compiler made
	p := &part{role: qualifier, forms: make([]string, 1+min(len(scopes), most))}
	all := strings.Join(scopes, "")
	for count := 1; count < len(p.forms); count++ {
		length := len(p.forms[count-1]) + len(scopes[len(scopes)-count])
		p.forms[count] = all[len(all)-length:]
	}
	return p
}

func listPart(r role, text string, g grammar, parse func(string) phrase) *part {
	return &part{role: r, list: &list{text: text, grammar: g, parse: parse}}
}

// formAt returns one of the forms, or the fullest if there are not so many. A missing part has only the empty one.
func (p *part) formAt(form int) string {
	if p == nil {
		return ""
	}
	return p.forms[min(form, len(p.forms)-1)]
}

func (l *list) allItems() []*item {
	if l.items == nil {
		for _, text := range l.grammar.items(l.text) {
			l.items = append(l.items, &item{text: text})
		}
	}
	return l.items
}

func (l *list) phraseOf(i *item) phrase {
	if i.phrase == nil {
		i.phrase = l.parse(i.text)
	}
	return i.phrase
}

func (p phrase) String() string {
	var out strings.Builder
	for i, part := range p {
		isQualified := i+1 < len(p) && p[i+1].role == constness && p[i+1].form > 0
		if part.list == nil {
			out.WriteString(part.forms[part.form])
		} else if part.list.opened || part.role == arguments || isQualified {
			out.WriteString(part.list.String())
		}
	}
	return out.String()
}

// String writes an ellipsis for each run of items that are not shown.
func (l *list) String() string {
	opener, closer := l.text[:1], l.text[len(l.text)-1:]
	if len(l.text) == len("<>") {
		return l.text
	}
	if !l.opened {
		return opener + ellipsis + closer
	}
	var words []string
	for _, i := range l.allItems() {
		if i.shown || i.leadsOn {
			words = append(words, i.String())
		} else if len(words) == 0 || words[len(words)-1] != ellipsis {
			words = append(words, ellipsis)
		}
	}
	return opener + strings.Join(words, ", ") + closer
}

// String skips the types that only wrap what is shown, if there are several: "…Leaf…" for "A<B<Leaf>>".
func (i *item) String() string {
	inner, wrappers := i, 0
	for !inner.shown {
		next := inner.phrase.visibleItems()
		if len(next) != 1 {
			break
		}
		inner = next[0]
		wrappers++
	}
	if wrappers < 2 {
		return i.phrase.String()
	}
	return ellipsis + inner.phrase.String() + ellipsis
}

func (p phrase) visibleItems() (visible []*item) {
	for _, part := range p {
		if part.list == nil {
			continue
		}
		for _, i := range part.list.items {
			if i.shown || i.leadsOn {
				visible = append(visible, i)
			}
		}
	}
	return visible
}
