package jit

import "regexp"

// listName matches the files that name the generated code of one process: its map,
// its jitdump, and the binaries that perf inject makes of that, one for each function.
var listName = regexp.MustCompile(`^(perf-\d+\.map|jit-\d+\.dump|jitted-\d+-\d+\.so)$`)

// ModuleName returns "[jit]" for a file that names generated code, and any other file name as it is.
// A function then has one row, whichever processes compiled it.
func ModuleName(file string) string {
	if listName.MatchString(file) {
		return "[jit]"
	}
	return file
}
