package profile

import (
	"strconv"
	"strings"

	"github.com/stackloom/stackloom/cpu"
)

// A Function is a function of a module, or one of the copies that a compiler made of it.
// Profile.Titles says which have one row.
type Function struct {
	Name       string // demangled
	SystemName string
	Module     ModuleID
	Shared     bool // other functions have the same code, and their cost is counted under this name
	// Origin tells it from other functions of its name, and joins it with its copies. Its name is demangled.
	Origin Origin
	// Start is its address, if nothing else tells it from another function of its module. Otherwise it is 0.
	Start uint64
}

// An Origin identifies a function where its name does not. It is empty for most functions that other files can call.
type Origin struct {
	// Name is what all copies of the function have in common, inlined or not, if that is not the
	// Function's own name. It may be mangled. It stays the same when lines move.
	// For an instance of a generic Rust function whose name lacks the type arguments, it is like "sum<u8>".
	Name string
	// File is the source file to which the function is local, as a static function or a lambda is.
	// Without debug information it may lack its folder.
	File string
	// Line is where in File the function is written, or 0.
	Line uint32
}

// A NameStatus says whether an address has a name, or why not.
type NameStatus uint8

// An address moves once from NamePending to one of the others.
const (
	NamePending   NameStatus = iota
	NameFound                // a function covers the address
	NameNotFound             // the module is loaded, but has no function there
	NameMismatch             // the files at hand belong to another build
	NameNotLoaded            // the module failed, or no module holds the address
)

func (s NameStatus) String() string {
	return [...]string{"pending", "ok", "not_found", "mismatch", "not_loaded"}[s]
}

// A Frame is a distinct code address. A caller's points into its call instruction.
type Frame struct {
	Module ModuleID
	Status NameStatus
	Offset cpu.FileOffset // in the module's file; for the kernel, generated code or no module, the address
	// Address and Start, the beginning of the function, are in the binary's own addresses.
	// A frame without a name has a Start if an unwind entry delimits its function; otherwise Start is 0.
	Address, Start uint64
	// Lines is the inline chain, innermost first. It is empty if the frame has no name.
	Lines []Line
}

// A Line is a position in a function. File and Line are empty without debug information.
type Line struct {
	Function     FunctionID
	Line, Column uint32
	File         string
}

// Names that stand in for what is not known.
const (
	IncompleteName = "[incomplete]" // the outermost frame of a stack that did not reach its root
	UnknownName    = "[unknown]"
)

// Placeholder returns what to show for a frame of a module that has no name.
func (p *Profile) Placeholder(module ModuleID) string {
	if module == NoModule {
		return UnknownName
	}
	return "[" + strings.Trim(p.Modules[module].Name, "[]") + "]"
}

// UnnamedTitle returns the name of the row for a frame that has no name: "[prog+0x1234]"
// if the start of its function is known, and else the placeholder for all such code of its module.
func (p *Profile) UnnamedTitle(frame *Frame) string {
	placeholder := p.Placeholder(frame.Module)
	if frame.Start == 0 {
		return placeholder
	}
	return strings.TrimSuffix(placeholder, "]") + "+0x" + strconv.FormatUint(frame.Start, 16) + "]"
}

// ModuleName returns the file name of a module, or "" for NoModule.
func (p *Profile) ModuleName(module ModuleID) string {
	if module == NoModule {
		return ""
	}
	return p.Modules[module].Name
}

// Names returns the names of a stack, innermost first, with inlined functions and placeholders.
func (p *Profile) Names(stack StackID) (names []string) {
	for id := range p.Stacks.Frames(stack) {
		frame := &p.Frames[id]
		for _, line := range frame.Lines {
			names = append(names, p.Functions[line.Function].Name)
		}
		if len(frame.Lines) == 0 {
			names = append(names, p.UnnamedTitle(frame))
		}
	}
	return names
}
