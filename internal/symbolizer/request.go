package symbolizer

import (
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"github.com/stackloom/stackloom/internal/text"
)

// A command is what a request asks for.
type command uint8

const (
	commandCode  command = iota // the function and line at an address
	commandData                 // the variable at an address
	commandFrame                // the local variables at an address, which are always given as unknown
	commandInvalid
)

var commandNames = []string{commandCode: "CODE", commandData: "DATA", commandFrame: "FRAME"}

// perfSentinel is the line that perf sends after each address, to find the end of the answer.
const perfSentinel = ","

// A request is one line of input.
type request struct {
	line    string
	module  *module
	address uint64 // as given
	command command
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
	if i := slices.Index(commandNames, word); i >= 0 {
		r.command = command(i)
		word, rest = nextWord(rest)
	}
	if r.module == nil {
		if strings.TrimSpace(rest) == "" {
			return request{line: line, command: commandInvalid}
		}
		r.module = s.openNamed(word)
		word, _ = nextWord(rest)
	}
	var ok bool
	if r.address, ok = s.llvmAddress(r.module, word); !ok {
		r.command = commandInvalid
	}
	return r
}

// openNamed opens the file that a request names as PATH, FILE:PATH or BUILDID:DIGITS.
func (s *session) openNamed(word string) *module {
	var id []byte
	if digits, ok := strings.CutPrefix(word, "BUILDID:"); ok {
		id, _ = hex.DecodeString(digits)
	}
	return s.open(strings.TrimPrefix(word, "FILE:"), id)
}

func (s *session) llvmAddress(m *module, word string) (address uint64, ok bool) {
	var err error
	if s.dialect == LLVMAddr2line {
		address, err = text.ParseHex(word)
	} else {
		address, err = strconv.ParseUint(word, 0, 64)
	}
	if err != nil {
		return m.addressOf(word)
	}
	return address, true
}

// gnuAddress takes what is no address for 0, as binutils does. perf relies on this to find the end of an answer.
func (s *session) gnuAddress(word string) uint64 {
	if address, err := text.ParseHex(word); err == nil {
		bits := 8 * s.main.object.AddressSize()
		return address & (1<<bits - 1)
	}
	address, _ := s.main.addressOf(word)
	return address
}

// target returns the address in the file that a request asks about.
func (s *session) target(r *request) uint64 {
	const tagShift = 56 // arm64 programs may keep a tag in the top byte of a pointer
	address := r.address
	isKernel := address>>tagShift == 0xff
	if s.dialect == LLVM && !s.keepTagged && !isKernel {
		address &= 1<<tagShift - 1
	}
	return address + r.module.base
}
