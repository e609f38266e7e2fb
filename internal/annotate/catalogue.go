package annotate

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/stackloom/stackloom/internal/shortname"
	"github.com/stackloom/stackloom/profile"
)

// A Function is a row of a report, together with the rows of the pieces that the compiler split off it.
type Function struct {
	Title  string
	Module string
	Pieces []string // titles, such as "f.cold"
	Total  uint64   // of its costliest row
}

// A Catalogue is the functions that the samples of one event pass through. Goroutines may share it.
type Catalogue struct {
	profile *profile.Profile
	measure profile.Measure
	names   *shortname.Namer
	own     func() *profile.OwnCode

	whole         uint64
	titles        []string // by FunctionID
	isTitle       map[string]bool
	titleOfSymbol map[string]string
	functions     []Function // costliest first
}

// NewCatalogue takes about as long as a call tree does. The patterns are those of Profile.OwnCode.
func NewCatalogue(
	p *profile.Profile, measure profile.Measure, names *shortname.Namer, ownCode ...*regexp.Regexp,
) *Catalogue {
	c := NewEmptyCatalogue(p, names, ownCode...)
	c.measure = measure
	weights := p.Weigh(p.CallTree(profile.ByFunction), measure)
	c.whole = weights.Totals[0]
	c.functions = joinPieces(weights.Costs(func(int) bool { return false }))
	slices.SortStableFunc(c.functions, func(a, b Function) int { return cmp.Compare(b.Total, a.Total) })
	return c
}

// NewEmptyCatalogue finds no functions and reads no samples. It is for an Annotator that is given Weights,
// by a caller that knows which function it means.
func NewEmptyCatalogue(p *profile.Profile, names *shortname.Namer, ownCode ...*regexp.Regexp) *Catalogue {
	c := &Catalogue{profile: p, names: names, titles: p.Titles(), titleOfSymbol: map[string]string{}}
	c.own = sync.OnceValue(func() *profile.OwnCode { return p.OwnCode(ownCode...) })
	c.isTitle = make(map[string]bool, len(c.titles))
	for id := range p.Functions {
		c.isTitle[c.titles[id]] = true
		if f := &p.Functions[id]; f.Origin.File == "" { // the name of any other may be that of several
			c.titleOfSymbol[f.SystemName] = c.titles[id]
		}
	}
	return c
}

// pieceSuffix matches what compilers add to name a piece or a clone, before and after demangling.
var pieceSuffix = func() *regexp.Regexp {
	const suffixes = `(\.(cold|part|isra|constprop|specialized|localalias|lto_priv|llvm)(\.\d+)*)+`
	return regexp.MustCompile(` \(` + suffixes + `\)| \[clone ` + suffixes + `\]|` + suffixes + `\b`)
}()

func withoutPieceSuffix(title string) string {
	if !mayBePiece(title) {
		return title
	}
	return pieceSuffix.ReplaceAllString(title, "")
}

// mayBePiece spares most names the regular expression.
func mayBePiece(title string) bool {
	starts := []string{".cold", ".part", ".isra", ".constprop", ".specialized", ".localalias", ".lto_priv", ".llvm."}
	return slices.ContainsFunc(starts, func(start string) bool { return strings.Contains(title, start) })
}

// joinPieces leaves a piece by itself if the rest of its function has no samples.
func joinPieces(rows []*profile.Cost) (functions []Function) {
	indexes := map[profile.Place]int{}
	var pieces []*profile.Cost
	for _, row := range rows {
		switch {
		case row.Name == profile.IncompleteName:
		case withoutPieceSuffix(row.Name) != row.Name:
			pieces = append(pieces, row)
		default:
			indexes[row.Place] = len(functions)
			functions = append(functions, Function{Title: row.Name, Module: row.Module, Total: row.Total})
		}
	}
	for _, row := range pieces {
		whole := profile.Place{Name: withoutPieceSuffix(row.Name), Module: row.Module}
		i, isKnown := indexes[whole]
		if !isKnown {
			indexes[whole] = len(functions)
			functions = append(functions, Function{Title: row.Name, Module: row.Module, Total: row.Total})
			continue
		}
		functions[i].Pieces = append(functions[i].Pieces, row.Name)
		functions[i].Total = max(functions[i].Total, row.Total)
	}
	return functions
}

func (f *Function) hasTitle(title string) bool {
	return title == f.Title || slices.Contains(f.Pieces, title)
}

// At returns the function that a place of a call tree belongs to.
func (c *Catalogue) At(place profile.Place) (Function, bool) {
	for _, f := range c.functions {
		if f.Module == place.Module && f.hasTitle(place.Name) {
			return f, true
		}
	}
	return Function{}, false
}

// ShortName fits any title of an annotation into so many columns. Some are of functions that the profile lacks.
func (c *Catalogue) ShortName(title string, columns int) string {
	if c.isTitle[title] {
		return c.names.Fit(title, columns)
	}
	alone := &profile.Profile{Functions: []profile.Function{{Name: title, Module: profile.NoModule}}}
	return shortname.New(alone).Fit(title, columns)
}

// holderOf returns the title of the function that holds a frame's code.
func (c *Catalogue) holderOf(frame *profile.Frame) string {
	if len(frame.Lines) == 0 {
		return c.profile.UnnamedTitle(frame)
	}
	return c.titles[frame.Lines[len(frame.Lines)-1].Function]
}
