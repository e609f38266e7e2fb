package locate

import "github.com/stackloom/stackloom/internal/object"

// A Binary is what a recording says of an executable or a library.
type Binary struct {
	Path      string
	ID        []byte // the build id or the identity of the PDB, if known
	Placement Placement
	AtPath    Verdict
	Copy      *Copy // stands in for the file at Path, if set
}

// A Verdict is what is known of the file at the recorded path, or of the Copy, apart from its contents.
type Verdict struct {
	Same    bool   // it is the one that ran
	Differs string // how it is known not to be
}

// A Copy is an image that is no file, such as the vDSO or one that is embedded in a recording.
type Copy struct {
	Read func() []byte
	At   uint64 // the file offset that it starts at
}

// CopyOf returns a copy that is in memory already.
func CopyOf(image []byte) *Copy { return &Copy{Read: func() []byte { return image }} }

// A Placement says how a binary lay in memory, and so what the offsets of its module are.
// It is a Part, a Whole or Generated.
type Placement interface{ isPlacement() }

// A Part is a mapping of Size bytes from Offset in a file. Its offsets are those in the file.
type Part struct {
	Offset, Size uint64
	Fit          Fit
}

// A Whole is a binary that was loaded in one piece. Its offsets count from its base in memory.
type Whole struct {
	Size uint64

	Windows   bool   // it is known to be of that system
	PDB       string // its path, if known
	Timestamp uint32 // in the image's header, if known
}

// Generated is code made at run time. Its offsets are addresses, and its file may hold only symbols.
type Generated struct{}

func (Part) isPlacement()      {}
func (Whole) isPlacement()     {}
func (Generated) isPlacement() {}

// A Fit says how far the segments of a file have to agree with a mapping.
type Fit uint8

// The demands, from none to the strictest.
const (
	AnyFit   Fit = iota
	LooseFit     // the mapping may be any part of the code
	ExactFit     // the mapping is as the loader made it
)

// fits reports whether the mapping can be of an image that starts at an offset of the mapped file.
func (p Part) fits(image object.File, at uint64) bool {
	switch p.Fit {
	case ExactFit:
		return image.Fits(p.Offset-at, p.Size)
	case LooseFit:
		return image.Covers(p.Offset-at, p.Size)
	}
	return true
}

// mayBeWhole reports whether nothing says that only a part of the binary was mapped.
func (b *Binary) mayBeWhole() bool {
	part, isPart := b.Placement.(Part)
	return !isPart || part.Offset == 0 && part.Fit == AnyFit
}

// whole returns what is known of a binary that was loaded in one piece, and otherwise nothing.
func (b *Binary) whole() Whole {
	whole, _ := b.Placement.(Whole)
	return whole
}
