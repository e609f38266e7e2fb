// Package debuginfo holds what the readers of all kinds of debug information answer with.
package debuginfo

// A Frame is a function and a position in it.
type Frame struct {
	Name                        []byte // as the linker knows it, borrowed from the file; nil if unknown
	File                        string
	Line, Column, Discriminator uint32
}
