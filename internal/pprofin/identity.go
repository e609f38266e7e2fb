package pprofin

import (
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/stackloom/stackloom/internal/pathname"
	"github.com/stackloom/stackloom/internal/timedpprof"
	"github.com/stackloom/stackloom/profile"
)

// An identity is the numbers of a timedpprof.FieldIdentity, by field.
type identity [timedpprof.IdentityStart + 1]uint64

// noteIdentity keeps the identity in a message Function, if it has one.
func (f *file) noteIdentity(function []byte) {
	const functionID = 1
	var id uint64
	for r := (fields{rest: function}); r.next(); {
		switch r.number {
		case functionID:
			id, _ = protowire.ConsumeVarint(r.bytes)
		case timedpprof.FieldIdentity:
			f.identities[id] = readIdentity(r.bytes)
		}
	}
}

func readIdentity(message []byte) (numbers identity) {
	for r := (fields{rest: message}); r.next(); {
		if int(r.number) < len(numbers) {
			numbers[r.number], _ = protowire.ConsumeVarint(r.bytes)
		}
	}
	return numbers
}

// restoreIdentity gives a function the name and the origin that it had before it was written under its title.
func (f *file) restoreIdentity(id uint64, function *profile.Function) {
	numbers := f.identities[id]
	name := numbers[timedpprof.IdentityName]
	originName := numbers[timedpprof.IdentityOriginName]
	originFile := numbers[timedpprof.IdentityOriginFile]
	if name == 0 || max(name, originName, originFile) >= uint64(len(f.strings)) {
		return
	}
	function.Name = f.strings[name]
	function.Start = numbers[timedpprof.IdentityStart]
	function.Origin = profile.Origin{
		Name: f.strings[originName],
		File: f.strings[originFile],
		Line: uint32(numbers[timedpprof.IdentityOriginLine]),
	}
}

// parseUnnamed reports whether a name is one that stackloom writes for a module's code
// that has none, and returns the start of the function if the name has it.
func (c *converter) parseUnnamed(name string, module profile.ModuleID) (start uint64, ok bool) {
	if !strings.HasPrefix(name, "[") {
		return 0, false
	}
	placeholder := c.Placeholder(module)
	if name == placeholder || module != profile.NoModule && name == "["+pathname.Base(c.Modules[module].Path)+"]" {
		return 0, true
	}
	digits, found := strings.CutPrefix(name, strings.TrimSuffix(placeholder, "]")+"+0x")
	start, err := strconv.ParseUint(strings.TrimSuffix(digits, "]"), 16, 64)
	return start, found && err == nil
}
