package remedy

import (
	"regexp"
	"slices"
	"strings"

	"github.com/stackloom/stackloom/profile"
)

var (
	rustSymbol    = regexp.MustCompile(`^_R[A-Z]|^_ZN.*17h[0-9a-f]{16}E`)
	windowsBinary = regexp.MustCompile(`(?i)\.(exe|dll|sys)$`)
)

// Lines says which build setting gives a binary source lines. It returns "" if the build is not what is amiss.
func Lines(p *profile.Profile, id profile.ModuleID) string {
	module := &p.Modules[id]
	if module.Kind != profile.Native || module.Status == profile.ModuleMismatch || module.Degraded {
		return ""
	}
	if module.Status == profile.ModuleFailed && len(module.Files) == 0 {
		return ""
	}
	has := func(matches func(symbol string) bool) bool {
		return slices.ContainsFunc(p.Functions, func(f profile.Function) bool {
			return f.Module == id && matches(f.SystemName)
		})
	}
	switch {
	case has(rustSymbol.MatchString):
		return "set debug = true under [profile.release] in Cargo.toml, or pass -g to rustc"
	case has(func(symbol string) bool { return strings.HasPrefix(symbol, "runtime.") }):
		return `build without -ldflags="-s -w", and any C code with CGO_CFLAGS="-O2 -g"`
	case windowsBinary.MatchString(module.Name):
		return "compile with /Zi and link with /DEBUG, or use -g with MinGW"
	}
	return "compile with -g (in CMake, RelWithDebInfo), and do not strip it"
}
