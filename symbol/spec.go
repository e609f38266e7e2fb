package symbol

// A Spec describes a module as it was mapped.
type Spec struct {
	Path string
	ID   []byte // the build id or the identity of the PDB, if known

	// The mapping: Size bytes at Base, from Offset in the file. Size may be 0 if nothing was mapped.
	Base, Size, Offset uint64
	// Layout says how far a file's segments have to agree with Offset and Size.
	Layout Layout

	// FromBase is set if the mapping is a whole binary, so that offsets are those in memory rather than in its file.
	FromBase bool

	// Windows is needed only where the path does not show it. Such a module is always FromBase.
	Windows   bool
	PDB       string // its path, if known
	Timestamp uint32 // in the image's header, if known

	// Confirmed is set if the file at Path is known to be the one that ran.
	// Stale is set if it is known not to be, and says how.
	Confirmed bool
	Stale     string

	// FilesOnly is set if only the Image and DebugFiles of an ELF module are wanted, as for unwinding. No names are loaded.
	FilesOnly bool

	// Absolute is set for generated code, whose offsets are addresses and whose file holds only symbols.
	Absolute bool
	// Fallback, if set, names what the files do not, or all if they are missing.
	Fallback Table
	// Memory, if set, supplies a candidate for an image that is no file, such as the vDSO.
	// MemoryAt is the file offset that it starts at.
	Memory   func() []byte
	MemoryAt uint64
	// Open, if set, supplies the names, and no files are sought.
	Open   func() (Table, error)
	Kernel *KernelFile // goes with Open
}

// A Layout is a demand on the segments of a file.
type Layout uint8

// The demands, from none to the strictest.
const (
	AnyLayout    Layout = iota
	PartOfLayout        // the mapping may be any part of the code
	ExactLayout         // the mapping is as the loader made it
)

// A Table names the offsets of a module that has no binary, such as the kernel. Goroutines share it.
type Table interface {
	Lookup(offset uint64) (Entry, bool)
}

// An Entry is the answer of a Table.
type Entry struct {
	Name  string
	Start uint64 // the offset at which the function begins
	File  string
	Line  uint32
}

// A Problem is why a module has no names, or not all, and what the user can do about it.
type Problem struct {
	Reason, Remedy string
	Mismatch       bool // a file was found, but of another build
	Stripped       bool // nothing is wrong, but there is no debug information
}

func (p *Problem) Error() string { return p.Reason }
