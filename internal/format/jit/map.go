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
	number := func(line []byte) (uint64, []byte, bool) {
		end := max(slices.IndexFunc(line, func(b byte) bool { return b <= ' ' }), 0)
		n, err := text.ParseHex(mem.String(line[:end]))
		return n, bytes.TrimSpace(line[end:]), err == nil
	}
	for line := range bytes.Lines(bytes.TrimPrefix(data, []byte("\ufeff"))) {
		if line = bytes.TrimSpace(line); len(line) == 0 {
			continue
		}
		start, line, startOK := number(line)
		size, name, sizeOK := number(line)
		if startOK && sizeOK && len(name) <= maxName {
			l.Functions = append(l.Functions, Function{Start: start, Size: size, Name: name})
		} else {
			l.Skipped++
		}
	}
	return l.indexed()
}
