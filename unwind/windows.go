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

// describeWindows describes x64 code by its offset from the image's base.
func describeWindows(im *image, offset uint64, a *arch, row *cfi.Row) description {
	if im.arch != cpu.AMD64 || a != amd64 {
		return description{rule: rule{kind: ruleFramePointer}}
	}
	end := im.Header().Base + offset + 1
	if bytes.HasPrefix(im.BytesAt(end-uint64(len(wineSystemCall))), wineSystemCall) {
		return stopsWith(profile.StackSwitch)
	}
	err := im.tables.Exceptions.Row(uint32(offset), row)
	if errors.Is(err, cfi.ErrNoEntry) { // only a leaf may do without
		return description{rule: rule{kind: ruleLeafGuess}}
	}
	return described(row, nil, err)
}
