package profile

import (
	"regexp"
	"strings"
	"sync"
)

// A lasting name is a function's name without the parts that change from build to build or from run to run:
// ordinals, hashes, addresses, positions and tiers. Functions that only those tell apart have the same one.

// A nameRule removes one kind of such part.
type nameRule struct {
	hint    string // spares most names the pattern
	pattern *regexp.Regexp
	with    string
}

func newNameRule(hint, pattern, with string) nameRule {
	return nameRule{hint: hint, pattern: regexp.MustCompile(pattern), with: with}
}

var nameRules = sync.OnceValue(func() []nameRule {
	const numbered = `\.(?:constprop|isra|part|cold|specialized|lto_priv|llvm|__uniq|localalias)\.\d+`
	return []nameRule{
		// Copies and pieces of a function: "f.isra.0.cold", "f(int) (.cold)".
		newNameRule(".", `(?:\.cold)?(?:`+numbered+`)+(?:\.cold|\.localalias)?$|\.localalias$`, ""),
		newNameRule(" (.", ` \(\.[\w.]+\)$`, ""),
		newNameRule(" [clone .", ` \[clone \.[\w.]+\]`, ""),
		// C++
		newNameRule("'lambda", `'lambda\d+'`, "'lambda'"),
		newNameRule("'unnamed", `'unnamed\d+'`, "'unnamed'"),
		newNameRule("{lambda(", `\)#\d+\}`, ")}"),
		newNameRule("<lambda(", `>#\d+`, ">"),
		newNameRule("$_", `\$_\d+\b`, "$$_N"),
		newNameRule("<lambda_", `<lambda_[0-9a-f]+>`, "<lambda>"),
		// Rust
		newNameRule("#", `\{(closure|closure_env|impl|async_\w+|coroutine\w*)#\d+\}`, "{$1}"),
		newNameRule("::h", `::h[0-9a-f]{16}$`, ""),
		// Go. "main.func1" is no closure, as a closure has the name of a function before its number.
		newNameRule(".func", `(\.[^/]*?\.func)\d+(?:\.(?:func)?\d+)*\b`, "${1}N"),
		newNameRule("wrap", `(\.[^/]*\.(?:go|defer)wrap)\d+\b`, "${1}N"),
		newNameRule("-range", `(?:-range\d+)+`, "-rangeN"),
		newNameRule(".init.", `\.init\.\d+\b`, ".init.N"),
		// Java
		newNameRule("$$Lambda", `\$\$Lambda(?:\$\d+)?(?:[/.](?:0x[0-9a-f]+|\d+))?`, "$$$$Lambda"),
		newNameRule("0x", `(\w)[/.]0x[0-9a-f]{8,}`, "$1"),
		newNameRule("$", `(\$|\$Proxy)\d+\b`, "${1}N"),
		// .NET
		newNameRule("__", `(>[bd]__|>c__DisplayClass|>g__\w+\|)\d+(?:_\d+)?`, "${1}N"),
		newNameRule(")[", `\)\[(?:PreJIT|\w*(?:Jitted|Tier|Optimized)\w*)\]$`, ")"),
	}
})

var (
	// V8 writes the kind of code, a mark for its tier, the function, its script and its position.
	v8Prefix       = lazyPattern(`^(?:JS|LazyCompile|Function|InterpretedFunction|Script|Eval):(?:[*~^+]'?|([^:]))`)
	scriptPosition = lazyPattern(`(?::\d+){1,2}$`)
	// scriptPath matches what comes before the absolute path of a script, and that path.
	scriptPath = lazyPattern(`^(JS:.*? |py::.*?:)(?:file://)?((?:/|[A-Za-z]:\\).*)$`)
)

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// LastingName returns the name by which a function is known when profiles are compared.
func LastingName(name string) string {
	for _, r := range nameRules() {
		if strings.Contains(name, r.hint) {
			name = r.pattern.ReplaceAllString(name, r.with)
		}
	}
	return name
}

// useLastingNames renames the functions of profiles that are to be compared.
func useLastingNames(profiles ...*Profile) {
	names := map[string]bool{}
	for _, p := range profiles {
		for i := range p.Functions {
			f := &p.Functions[i]
			isGenerated := f.Module != NoModule && p.Modules[f.Module].Kind == Generated
			dropScriptPosition(f, isGenerated)
			useLastingName(f)
			names[f.Name] = true
		}
	}
	// "main.cold" may be a function of Go, so it counts as a piece only if the function "main" is known.
	for _, p := range profiles {
		for i := range p.Functions {
			f := &p.Functions[i]
			if whole, isPiece := strings.CutSuffix(f.Name, ".cold"); isPiece && names[whole] {
				f.Name = whole
				f.Origin.Name = withoutPiece(f.Origin.Name)
			}
		}
	}
}

func useLastingName(f *Function) {
	if rustHash(f.SystemName) != "" { // its origin only names the instance
		f.Origin.Name = ""
	}
	name := LastingName(f.Name)
	f.Origin.Name = LastingName(f.Origin.Name)
	if name != f.Name {
		f.Name = name
		f.Origin.Name = withoutPiece(f.Origin.Name)
	}
}

// withoutPiece removes what marks the origin of a piece that was split off a function.
func withoutPiece(origin string) string {
	return strings.TrimSuffix(strings.TrimSuffix(origin, ".cold"), ".part")
}

// dropScriptPosition makes "JS:run a.js" of "JS:*run /src/a.js:2:14". The path becomes
// the function's file, so that its folders count only where they tell two scripts apart.
func dropScriptPosition(f *Function, isGenerated bool) {
	if !strings.Contains(f.Name, ":") {
		return
	}
	isV8 := v8Prefix().MatchString(f.Name)
	if isV8 {
		f.Name = v8Prefix().ReplaceAllString(f.Name, "JS:$1")
	}
	if isV8 || isGenerated {
		f.Name = scriptPosition().ReplaceAllString(f.Name, "")
	}
	if parts := scriptPath().FindStringSubmatch(f.Name); parts != nil {
		f.Name = parts[1] + pathTail(parts[2], 1)
		f.Origin.File = parts[2]
	}
}
