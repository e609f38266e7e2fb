package unwind

import (
	"bytes"
	"errors"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/format/cfi"
	"github.com/stackloom/stackloom/profile"
)

// wineSystemCall calls Wine's dispatcher, which moves to a stack of its own.
var wineSystemCall = []byte{0xff, 0x14, 0x25, 0x00, 0x10, 0xfe, 0x7f}

// fromWindowsTable describes x64 code. Windows on other processors keeps frame pointers.
func (q *query) fromWindowsTable() description {
	if q.image.arch != cpu.AMD64 || q.arch != amd64 {
		return withoutRow(ruleFramePointer)
	}
	callStart := q.address + 1 - uint64(len(wineSystemCall))
	if bytes.HasPrefix(q.image.BytesAt(callStart), wineSystemCall) {
		return stopsWith(profile.StackSwitch)
	}
	fromBase := uint32(q.address - q.image.Header().Base)
	err := q.image.tables.Exceptions.Row(fromBase, q.row)
	if errors.Is(err, cfi.ErrNoEntry) { // only a leaf may do without
		return withoutRow(ruleLeafGuess)
	}
	return described(q.row, nil, err)
}
