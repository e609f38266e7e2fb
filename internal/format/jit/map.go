package jit

import (
	"bytes"
	"slices"

	"github.com/stackloom/stackloom/internal/mem"
	"github.com/stackloom/stackloom/internal/text"
)

// ParseMap reads lines of "start size name", with the numbers in hex.
func ParseMap(data []byte) *List {
	const usualLine = 32 // the lines may all be blank
	l := &List{Functions: make([]Function, 0, min(bytes.Count(data, []byte("\n")), len(data)/usualLine)+1)}
	for line := range bytes.Lines(bytes.TrimPrefix(data, []byte("\ufeff"))) {
		line = bytes.TrimSpace(line)
		if len(line) == 0 {
			continue
		}
		start, line, startOK := cutNumber(line)
		size, name, sizeOK := cutNumber(line)
		if startOK && sizeOK && len(name) <= maxName {
			l.Functions = append(l.Functions, Function{Start: start, Size: size, Name: name})
		} else {
			l.Skipped++
		}
	}
	return l.indexed()
}

// cutNumber splits a line after the hex number that it starts with.
func cutNumber(line []byte) (number uint64, rest []byte, ok bool) {
	end := max(slices.IndexFunc(line, func(b byte) bool { return b <= ' ' }), 0)
	number, err := text.ParseHex(mem.String(line[:end]))
	return number, bytes.TrimSpace(line[end:]), err == nil
}
