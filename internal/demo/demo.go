// Package demo holds a recording of a small program, and that program.
// testdata/build.sh makes both from testdata/src/weave.c.
package demo

import (
	"embed"
	"strings"
)

// Recording is the name of the recording in Files.
const Recording = "weave.data"

// Files holds the recording and the program.
//
//go:embed weave weave.data
var Files embed.FS

//go:embed weave.c.txt
var source string // not named .c, which Go would take for a part of the package

// SourceLine returns a line of the program's only source file, counted from 1, or "" if there is none.
func SourceLine(number uint32) string {
	lines := strings.Split(source, "\n")
	if number < 1 || int(number) > len(lines) {
		return ""
	}
	return lines[number-1]
}
