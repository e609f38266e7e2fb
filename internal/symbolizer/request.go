package symbolizer

import (
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/symbol"
)

type command uint8

const (
	commandCode command = iota
	commandData
	commandFrame
	commandInvalid
)

// A request is one line of input.
type request struct {
	line    string
	module  *module
	address uint64 // as given
	command command
}

// A module is a file that requests name. It stays open for later ones.
type module struct {
	name           string
	*symbol.Object // nil if it could not be opened
	err            error
	base           uint64
	functions      func() map[string]uint64
	warned         bool
}

// nextWord cuts off a word, which may be quoted.
func nextWord(line string) (word, rest string) {
	line = strings.TrimLeft(line, " \t")
	if line != "" && (line[0] == '"' || line[0] == '\'') {
		word, rest, _ = strings.Cut(line[1:], line[:1])
		return word, rest
	}
	if end := strings.IndexAny(line, " \t"); end >= 0 {
		return line[:end], line[end:]
	}
	return line, ""
}

// parse reads "[CODE|DATA|FRAME] [file] address" or, for addr2line, just the address.
func (s *session) parse(line string) request {
	r := request{line: line, module: s.main}
	word, rest := nextWord(line)
	if s.dialect == GNU {
		r.address = s.gnuAddress(word)
		return r
	}
	if i := slices.Index([]string{"CODE", "DATA", "FRAME"}, word); i >= 0 {
		r.command = command(i)
		word, rest = nextWord(rest)
	}
	if r.module == nil {
		var id []byte
		if digits, ok := strings.CutPrefix(word, "BUILDID:"); ok {
			id, _ = hex.DecodeString(digits)
		}
		if strings.TrimSpace(rest) == "" {
			return request{line: line, command: commandInvalid}
		}
		r.module = s.open(strings.TrimPrefix(word, "FILE:"), id)
		word, _ = nextWord(rest)
	}
	var err error
	if s.dialect == LLVMAddr2line {
		r.address, err = text.ParseHex(word)
	} else {
		r.address, err = strconv.ParseUint(word, 0, 64)
	}
	if err != nil {
		var ok bool
		if r.address, ok = r.module.symbolic(word); !ok {
			r.command = commandInvalid
		}
	}
	return r
}

// gnuAddress takes what is no address for 0, as binutils does. perf relies on this to find the end of an answer.
func (s *session) gnuAddress(word string) uint64 {
	if address, err := text.ParseHex(word); err == nil {
		return address & (1<<(8*s.main.AddressSize()) - 1)
	}
	address, _ := s.main.symbolic(word)
	return address
}

// symbolic reads "function" or "function+offset".
func (m *module) symbolic(word string) (uint64, bool) {
	name, digits, hasOffset := strings.Cut(word, "+")
	offset, err := strconv.ParseUint(digits, 0, 64)
	if m.Object == nil || name == "" || name == "," || hasOffset && err != nil {
		return 0, false
	}
	start, ok := m.functions()[name]
	if !ok {
		return 0, false
	}
	return start + offset, true
}
