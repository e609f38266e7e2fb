package perfdata

// A Note is what stackloom's recorder says of a stack that it unwound. It is stored as the sample's data address.
type Note struct {
	Stop      uint8 // an unwind.Stop
	ShortCopy bool
	Inferred  uint16 // how many of the outermost frames were joined on
}

const (
	noteMark, noteMarkBits = 0x534c4f4f4d00, 0xffffffffff00 // "SLOOM"
	shortCopyBit           = 0x80
	inferredShift          = 48
)

// Address returns the stored form.
func (n Note) Address() uint64 {
	if n.ShortCopy {
		n.Stop |= shortCopyBit
	}
	return uint64(n.Inferred)<<inferredShift | noteMark | uint64(n.Stop)
}

// ParseNote reports whether a data address is a note, and returns it.
func ParseNote(address uint64) (Note, bool) {
	return Note{uint8(address) &^ shortCopyBit, address&shortCopyBit != 0, uint16(address >> inferredShift)}, address&noteMarkBits == noteMark
}
