package perfdata

import (
	"bytes"
	"encoding/binary"

	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/recording"
)

// A Note is what stackloom's recorder says of a stack that it unwound. It is stored as the sample's data address.
type Note struct {
	Stop      uint8 // an profile.Stop
	ShortCopy bool
	Inferred  uint16 // how many of the outermost frames were joined on
	// Continued is set if the copy ran out, and frame pointers led on. Stop is then nonzero only if the kernel
	// stopped following them at its limit.
	Continued bool
}

const (
	noteMark, noteMarkBits = 0x534c4f4f4d00, 0xffffffffff00 // "SLOOM"
	shortCopyBit           = 0x80
	continuedBit           = 0x40
	inferredShift          = 48
)

// Address returns the stored form.
func (n Note) Address() uint64 {
	if n.ShortCopy {
		n.Stop |= shortCopyBit
	}
	if n.Continued {
		n.Stop |= continuedBit
	}
	return uint64(n.Inferred)<<inferredShift | noteMark | uint64(n.Stop)
}

// ParseNote reports whether a data address is a note, and returns it.
func ParseNote(address uint64) (Note, bool) {
	note := Note{
		Stop:      uint8(address) &^ (shortCopyBit | continuedBit),
		ShortCopy: address&shortCopyBit != 0,
		Inferred:  uint16(address >> inferredShift),
		Continued: address&continuedBit != 0,
	}
	return note, address&noteMarkBits == noteMark
}

func (n Note) describe(s *recording.Stack) {
	if n.Continued {
		s.Source = recording.Continued
		s.Limited = n.Stop != 0
		return
	}
	s.Source = recording.Vouched
	s.Limited = false
	s.Stop = n.Stop
	s.ShortCopy = n.ShortCopy
	s.Inferred = min(int(n.Inferred), max(len(s.User)-1, 0))
}

// A sample that keeps its copy of the stack has the unwound user chain as its raw data, after this mark.
// In the call chain itself, perf would show each frame twice.
const savedChainMark = "LOOM"

// AppendSavedChain appends the raw data of such a sample, with its size.
func AppendSavedChain(out []byte, user []uint64) []byte {
	out = binary.LittleEndian.AppendUint32(out, uint32(len(savedChainMark)+8*len(user)))
	out = append(out, savedChainMark...)
	for _, address := range user {
		out = binary.LittleEndian.AppendUint64(out, address)
	}
	return out
}

func readSavedChain(raw []byte, s *recording.Stack) {
	chain, marked := bytes.CutPrefix(raw, []byte(savedChainMark))
	if !marked || len(chain) < 8 {
		return
	}
	s.User = s.User[:0]
	for c := cursor.New(chain); c.Len() >= 8; {
		s.User = append(s.User, c.U64())
	}
	s.Limited = false
}
