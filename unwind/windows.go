package unwind

import (
	"bytes"
	debugpe "debug/pe"
	"errors"

	"github.com/stackloom/stackloom/internal/format/cfi"
	"github.com/stackloom/stackloom/internal/format/pe"
	"github.com/stackloom/stackloom/profile"
)

// wineSystemCall calls Wine's dispatcher, which moves to a stack of its own.
var wineSystemCall = []byte{0xff, 0x14, 0x25, 0x00, 0x10, 0xfe, 0x7f}

// describeWindows describes x64 code by its address from the image's base.
func describeWindows(image *pe.File, address uint64, a *arch, row *cfi.Row) description {
	if image.Machine != debugpe.IMAGE_FILE_MACHINE_AMD64 || a != amd64 {
		return description{rule: rule{kind: ruleFramePointer}}
	}
	if bytes.HasPrefix(image.BytesAt(uint32(address)+1-uint32(len(wineSystemCall))), wineSystemCall) {
		return stopsWith(profile.StackSwitch)
	}
	err := image.Row(uint32(address), row)
	if errors.Is(err, cfi.ErrNoEntry) { // only a leaf may do without
		return description{rule: rule{kind: ruleLeafGuess}}
	}
	return described(row, nil, err)
}
