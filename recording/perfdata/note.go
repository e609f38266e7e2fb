package perfdata

import (
	"bytes"
	"encoding/binary"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/recording"
)

// A Note is what stackloom's recorder says of a stack that it unwound. It is stored as the sample's data address.
type Note struct {
	Stop      profile.Stop
	ShortCopy bool
	// Continued is set if the copy ran out, and frame pointers led on. Stop is then nonzero only if the kernel
	// stopped following them at its limit.
	Continued bool

	inferred uint16 // how many of the outermost frames were joined on
}

const (
	noteMark, noteMarkBits = 0x534c4f4f4d00, 0xffffffffff00 // "SLOOM"
	shortCopyBit           = 0x80
	continuedBit           = 0x40
	inferredShift          = 48
)

// address returns the stored form.
func (n Note) address() uint64 {
	address := uint64(n.inferred)<<inferredShift | noteMark | uint64(n.Stop)
	if n.ShortCopy {
		address |= shortCopyBit
	}
	if n.Continued {
		address |= continuedBit
	}
	return address
}

// parseNote reports whether a data address is a note, and returns it.
func parseNote(address uint64) (Note, bool) {
	note := Note{
		Stop:      profile.Stop(uint8(address) &^ (shortCopyBit | continuedBit)),
		ShortCopy: address&shortCopyBit != 0,
		Continued: address&continuedBit != 0,
		inferred:  uint16(address >> inferredShift),
	}
	return note, address&noteMarkBits == noteMark
}

func (n Note) describe(s *recording.Stack) {
	if n.Continued {
		s.Source = recording.Continued
		s.AtDepthLimit = n.Stop != 0
		return
	}
	s.Source = recording.Trusted
	s.AtDepthLimit = false
	s.Stop = n.Stop
	s.ShortCopy = n.ShortCopy
	s.Inferred = min(int(n.inferred), max(s.User.Len()-1, 0))
}

// A sample that keeps its copy of the stack has the unwound user chain as its raw data, after this mark.
// In the call chain itself, perf would show each frame twice.
const savedChainMark = "LOOM"

// appendSavedChain appends the raw data of such a sample, with its size.
func appendSavedChain(out []byte, user cpu.Chain) []byte {
	out = binary.LittleEndian.AppendUint32(out, uint32(len(savedChainMark)+8*user.Len()))
	out = append(out, savedChainMark...)
	return appendChain(out, user)
}

func readSavedChain(raw []byte, s *recording.Stack) {
	chain, marked := bytes.CutPrefix(raw, []byte(savedChainMark))
	if !marked || len(chain) < 8 {
		return
	}
	s.User.Truncate(0)
	for c := cursor.New(chain); c.Len() >= 8; {
		s.User.Add(c.U64())
	}
	s.AtDepthLimit = false
}
