package runtimes

import (
	"slices"
	"strings"
)

var anonymousPrefixes = []string{
	"//anon", "[anon", "[heap", "[stack", "/dev/zero", "/anon_hugepage", "/SYSV", "/memfd:", "/dev/ashmem",
}

// IsAnonymous reports whether the path of a mapping stands for memory that no file backs.
func IsAnonymous(path string) bool {
	startsPath := func(prefix string) bool { return strings.HasPrefix(path, prefix) }
	return path == "" || slices.ContainsFunc(anonymousPrefixes, startsPath)
}
