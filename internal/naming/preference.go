package naming

import "github.com/stackloom/stackloom/internal/mangled"

// A Preference decides between the name that debug information has for a function and that of its symbol.
// It holds for every format.
type Preference uint8

// The preferences. With each, a function that the debug information does not name takes its symbol's name.
const (
	// LinkerNames always takes the symbol, which tells the parts and copies of a function apart.
	LinkerNames Preference = iota
	// DebugNames takes it only for its scope and parameters: gcc gives C++ functions of one file no linkage name.
	DebugNames
	// ShortNames keeps the name that the source has.
	ShortNames
)

// preferenceFor returns the preference for a module. A profile of Windows has the same
// names from MinGW's DWARF as from a PDB, whose symbols are decorated beyond reading.
func (r *Reader) preferenceFor(isWindows bool) Preference {
	switch {
	case !r.forProfile:
		return r.direct.Prefer
	case isWindows:
		return DebugNames
	}
	return LinkerNames
}

// keeps reports whether a name stays whatever the symbol is, which spares looking that up.
func (p Preference) keeps(debugName []byte) bool {
	if len(debugName) == 0 {
		return false
	}
	return p == ShortNames || p == DebugNames && mangled.IsItanium(debugName)
}

// symbolWins reports whether a function takes the name of its symbol.
func (p Preference) symbolWins(debugName, symbolName []byte) bool {
	if len(debugName) == 0 || p == LinkerNames {
		return true
	}
	return !p.keeps(debugName) && mangled.IsItanium(symbolName)
}
