package profile

// A Kind is where a module's code comes from.
type Kind uint8

// The kinds of module.
const (
	Native Kind = iota
	Kernel
	Bytecode  // that Android's interpreter runs
	Generated // by a just-in-time compiler
)

// A Module is a binary that frames lie in.
type Module struct {
	ModuleInfo
	Kind Kind
	// Where it was first seen: Size bytes at Base, from Offset in the file.
	Base, Size, Offset uint64
}

// A ModuleStatus is the state of a module.
type ModuleStatus uint8

// A module moves once from ModulePending to one of the others.
const (
	ModulePending ModuleStatus = iota
	ModuleLoaded
	ModuleFailed   // its files are missing, unreadable or malformed, or name nothing
	ModuleMismatch // only files of another build were found
)

func (s ModuleStatus) String() string {
	return [...]string{"pending", "loaded", "failed", "mismatch"}[s]
}

// ModuleInfo is what is known of a module.
type ModuleInfo struct {
	Name, Path string
	ID         []byte
	Status     ModuleStatus
	// Reason says why the module failed or, if it is loaded, why it may not name everything.
	Reason, Remedy string
	// Unverified is set if nothing but the layout shows that the files are those that ran.
	Unverified bool
	// Degraded is set if the module is loaded, but debug information that was meant for it is wrong or damaged.
	Degraded bool
	Files    []string // that are used
	// Distinct functions and positions with a line among the answers so far.
	Functions, Lines int
}
