// Package demo holds a recording of a small program, and that program.
// testdata/build.sh makes both from testdata/src/weave.c.
package demo

import "embed"

// Recording is the name of the recording in Files.
const Recording = "weave.data"

// Files holds the recording and the program.
//
//go:embed weave weave.data
var Files embed.FS
