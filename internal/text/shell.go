package text

import "strings"

// SingleQuoted returns a word in quotes, such that a POSIX shell passes it on unchanged.
func SingleQuoted(word string) string {
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
