package runtimes

import "github.com/stackloom/stackloom/internal/text"

var anonymousPrefixes = []string{
	"//anon", "[anon", "[heap", "[stack", "/dev/zero", "/anon_hugepage", "/SYSV", "/memfd:", "/dev/ashmem",
}

// IsAnonymous reports whether the path of a mapping stands for memory that no file backs.
func IsAnonymous(path string) bool {
	return path == "" || text.HasAnyPrefix(path, anonymousPrefixes...)
}
