package shortname

import (
	"cmp"
	"slices"
)

// A difference is one thing that could be put back into names that look alike.
type difference struct {
	role     role // of the outermost part that it is in
	distinct int  // into how many sets it splits the names
	depth    int  // in how many lists it is
	length   int  // of all that it adds
	show     func()
}

func (d *difference) isBetterThan(other *difference) bool {
	if d == nil || other == nil {
		return d != nil
	}
	// Arguments and parameters are equally good, if they split as well and lie as deep.
	rank := func(r role) role {
		if r == parameters {
			return arguments
		}
		return r
	}
	return cmp.Or(
		cmp.Compare(rank(d.role), rank(other.role)),
		cmp.Compare(other.distinct, d.distinct),
		cmp.Compare(d.depth, other.depth),
		cmp.Compare(d.role, other.role),
		cmp.Compare(d.length, other.length),
	) < 0
}

// differenceOf returns nil if the texts are all the same.
func differenceOf(texts []string, depth int) *difference {
	d := &difference{depth: depth}
	for _, text := range texts {
		d.length += len(text)
	}
	slices.Sort(texts)
	if d.distinct = len(slices.Compact(texts)); d.distinct < 2 {
		return nil
	}
	return d
}

// A slot is where a part stands. Phrases that look alike have the parts that correspond in equal slots.
type slot struct {
	offset int // how much text that is always shown comes before
	role   role
	isList bool
	repeat int
}

// align returns a column for each slot, with the part that each phrase has there, or nil.
func align(phrases []phrase) (columns [][]*part) {
	var slots []slot
	for row, p := range phrases {
		offset := 0
		for _, piece := range p {
			if piece.role == always {
				offset += len(piece.forms[0])
				continue
			}
			at := slot{offset: offset, role: piece.role, isList: piece.list != nil}
			column := slices.Index(slots, at)
			for column >= 0 && columns[column][row] != nil {
				at.repeat++
				column = slices.Index(slots, at)
			}
			if column < 0 {
				column = len(slots)
				slots = append(slots, at)
				columns = append(columns, make([]*part, len(phrases)))
			}
			columns[column][row] = piece
		}
	}
	return columns
}

// bestDifference returns what best tells apart phrases that look alike, or nil.
func bestDifference(phrases []phrase, depth int) (best *difference) {
	for _, column := range align(phrases) {
		sample := cmp.Or(column...)
		var d *difference
		if sample.list == nil {
			d = textDifference(column, depth)
		} else if depth < maxNesting {
			d = listDifference(column, depth)
		}
		if d == nil {
			continue
		}
		d.role = sample.role
		if d.isBetterThan(best) {
			best = d
		}
	}
	return best
}

// textDifference finds the shortest forms that differ.
func textDifference(column []*part, depth int) *difference {
	present := slices.DeleteFunc(slices.Clone(column), func(p *part) bool { return p == nil })
	formCount := 0
	for _, p := range present {
		formCount = max(formCount, len(p.forms))
	}
	for form := 1; form < formCount; form++ {
		texts := make([]string, len(column))
		for i, p := range column {
			texts[i] = p.formAt(form)
		}
		if d := differenceOf(texts, depth); d != nil {
			d.show = func() {
				for _, p := range present {
					p.form = max(p.form, min(form, len(p.forms)-1))
				}
			}
			return d
		}
	}
	return nil
}

func listDifference(column []*part, depth int) (best *difference) {
	var lists []*list
	for _, p := range column {
		if p != nil {
			lists = append(lists, p.list)
		}
	}
	if !slices.ContainsFunc(lists, func(l *list) bool { return l.text != lists[0].text }) {
		if len(lists) == len(column) {
			return nil
		}
		// Some have no list at all, as a function of C has no parameters.
		return &difference{distinct: 2, depth: depth, show: func() { showItem(lists, 0) }}
	}
	longest := 0
	for _, l := range lists {
		longest = max(longest, len(l.allItems()))
	}
	for index := range longest {
		if d := itemDifference(lists, index, depth+1); d.isBetterThan(best) {
			best = d
		}
	}
	return best
}

// itemDifference compares the items that lists have at an index, and looks into them if they look alike.
func itemDifference(lists []*list, index, depth int) *difference {
	first := lists[0].glimpse(index, (*item).fullText)
	if !slices.ContainsFunc(lists, func(l *list) bool { return l.glimpse(index, (*item).fullText) != first }) {
		return nil
	}
	texts := make([]string, len(lists))
	phrases := make([]phrase, len(lists))
	isNew := false
	for row, l := range lists {
		if i := l.itemAt(index); i != nil {
			phrases[row] = l.phraseOf(i)
			isNew = isNew || !i.shown
		}
		texts[row] = l.glimpse(index, (*item).shortText).String()
	}
	if d := differenceOf(texts, depth); d != nil && isNew {
		d.show = func() { showItem(lists, index) }
		return d
	}
	inner := bestDifference(phrases, depth)
	if inner == nil {
		return nil
	}
	d := *inner
	d.show = func() {
		inner.show()
		leadOn(lists, index)
	}
	return &d
}

// itemAt returns the item at an index. A list that is too short gives its last, so that one sees where it ends.
func (l *list) itemAt(index int) *item {
	items := l.allItems()
	if len(items) == 0 {
		return nil
	}
	return items[min(index, len(items)-1)]
}

// A glimpse is what one sees of a list that shows only one item.
type glimpse struct{ before, text, after string }

func (g glimpse) String() string { return g.before + g.text + g.after }

func (l *list) glimpse(index int, text func(*item) string) (g glimpse) {
	i := l.itemAt(index)
	if i == nil {
		return g
	}
	g.text = text(i)
	if i != l.items[0] {
		g.before = ellipsis
	}
	if index < len(l.items)-1 {
		g.after = ellipsis
	}
	return g
}

func (i *item) fullText() string { return i.text }

func (i *item) shortText() string { return i.phrase.String() }

func showItem(lists []*list, index int) {
	for _, l := range lists {
		l.opened = true
		if i := l.itemAt(index); i != nil {
			l.phraseOf(i)
			i.shown = true
		}
	}
}

func leadOn(lists []*list, index int) {
	for _, l := range lists {
		l.opened = true
		if i := l.itemAt(index); i != nil {
			i.leadsOn = true
		}
	}
}
