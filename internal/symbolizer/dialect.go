// Package symbolizer speaks the command lines and protocols of llvm-symbolizer and GNU addr2line.
package symbolizer

import (
	"strings"

	"github.com/stackloom/stackloom/internal/pathname"
)

// A Dialect is the program that is being stood in for.
type Dialect uint8

// The dialects.
const (
	LLVM          Dialect = iota // llvm-symbolizer
	GNU                          // addr2line of binutils
	LLVMAddr2line                // LLVM's flags with GNU's defaults
)

// DialectOf tells the dialect from a program's name, which may have a target before it and a version after it.
func DialectOf(program string) (Dialect, bool) {
	name := strings.ToLower(pathname.Base(program))
	switch {
	case strings.Contains(name, "llvm-addr2line"):
		return LLVMAddr2line, true
	case strings.Contains(name, "addr2line"):
		return GNU, true
	default:
		return LLVM, strings.Contains(name, "symbolizer")
	}
}
