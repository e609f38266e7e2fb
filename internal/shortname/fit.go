package shortname

import (
	"slices"
	"strings"

	"github.com/clipperhouse/displaywidth"

	"github.com/stackloom/stackloom/internal/text"
)

// Fit returns the short name for a title, made printable, in at most so many columns. It gives up what was put back,
// then the marks of template arguments, then scopes from the outermost, and only then the end of the innermost name.
// Names that had to be cut may look alike.
func (n *Namer) Fit(title string, columns int) string {
	if columns <= 0 {
		return ""
	}
	fits := func(name string) bool { return displaywidth.String(name) <= columns }
	found := n.lookUp(title)
	if short := text.Printable(found.short); fits(short) {
		return short
	}
	p := parse(title, found.about)
	if plain := text.Printable(p.String()); fits(plain) {
		return plain
	}
	p = slices.DeleteFunc(p, func(part *part) bool { return part.list != nil })
	name := text.Printable(p.String())
	for !fits(name) {
		joint, inner := cutOutermostScope(name)
		if inner == "" {
			return displaywidth.TruncateString(name, columns, ellipsis)
		}
		if marked := ellipsis + joint + inner; fits(marked) {
			return marked
		}
		name = inner
	}
	return name
}

// cutOutermostScope returns what follows the first scope of a name, or "" if that is not worth showing alone.
func cutOutermostScope(name string) (joint, inner string) {
	if _, inner, found := scoped.cutOutside(name, "::"); found {
		return "::", inner
	}
	if _, inner, found := dotted.cutOutside(name, "."); found && !isCompilersWord(inner) {
		return "", inner
	}
	return "", ""
}

// isCompilersWord reports whether a text starts with what compilers append to a name, as in "f.cold" or "f.func1".
func isCompilersWord(rest string) bool {
	switch strings.TrimRight(rest[:wordEnd(rest, 0)], "0123456789") {
	case "", "cold", "part", "isra", "constprop", "llvm", "lto_priv", "func", "gowrap", "deferwrap", "abi":
		return !strings.HasPrefix(rest, "(") // Go's receiver
	}
	return false
}
