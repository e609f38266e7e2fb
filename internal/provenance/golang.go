package provenance

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// goStandardFolders are the folders at the top of Go's standard library.
var goStandardFolders = strings.Fields(`
	archive bufio bytes cmp compress container context crypto database debug embed encoding errors expvar flag fmt go
	hash html image index internal io iter log maps math mime net os path plugin reflect regexp runtime slices sort
	strconv strings structs sync syscall testing text time unicode unique weak`)

// goModuleVersion matches the folder of a dependency, as in "golang.org/x/sync@v0.7.0/errgroup".
var goModuleVersion = regexp.MustCompile(`@v[0-9]+\.[0-9]+\.[0-9]+[^/]*/`)

func isGo(file string) bool { return strings.HasSuffix(file, ".go") || strings.HasSuffix(file, ".s") }

// isForeignGoFile knows the paths of a build with -trimpath, which start with the import path.
func isForeignGoFile(file string) bool {
	top, _, hasFolder := strings.Cut(file, "/")
	isStandard := hasFolder && slices.Contains(goStandardFolders, top)
	return isStandard || goModuleVersion.MatchString(file) || strings.HasPrefix(path.Base(file), "_cgo_")
}

// GoLibraryFolder returns the folder of Go's standard library, such as "/opt/sdk/src/", if a function of the
// runtime shows it. Nothing else can: Go may be unpacked anywhere, under any name.
func GoLibraryFolder(function, file string) (folder string, found bool) {
	if !strings.HasPrefix(function, "runtime.") || !isGo(file) {
		return "", false
	}
	root, found := strings.CutSuffix(path.Dir(Clean(file)), "/src/runtime")
	return root + "/src/", found
}

// goStandardName matches "sync/atomic.(*Value).Load", but no copy of a C function, such as "hash.part.0".
var goStandardName = regexp.MustCompile(`^(?:runtime\.|internal/|type:|go:|(?:` +
	strings.Join(goStandardFolders, "|") + `)(?:/[a-z0-9/]+\.|\.[A-Z(]))`)
