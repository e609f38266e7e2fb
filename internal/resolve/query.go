package resolve

import (
	"strings"
	"sync/atomic"

	"github.com/stackloom/stackloom/internal/mangled"
	"github.com/stackloom/stackloom/profile"
)

// A Result is what is known of an address. Unknown fields are empty.
type Result struct {
	Status profile.NameStatus
	// Address and Start, the beginning of the function, are in the binary's own
	// addresses. Without the binary, Address is the offset that was asked for.
	// Code without a name has a Start too if an unwind entry delimits its function; otherwise Start is 0.
	Address, Start uint64
	// Frames is the inline chain, innermost first. The last is the function that holds the code.
	Frames []Frame
	// Shared is set if several functions have this code, as after identical
	// code folding. The name is always the same one of them.
	Shared bool
}

// A Frame is a position in a function.
type Frame struct {
	Function                    *Function // the same for equal values in one module
	File                        string
	Line, Column, Discriminator uint32
}

// A Function is a function, or one of the copies that a compiler made of it.
type Function struct {
	// Name is as the linker knows it. Where the linker knows none, as for many
	// inlined functions, it is the plain name in the source.
	Name   string
	Origin profile.Origin
}

// Demangled returns the name for people. Where the linker knows none, it has the scope
// and the parameters that the debug information gives: "Reader::run(int)", not "run".
func (f *Function) Demangled() string {
	isBare := !strings.HasPrefix(f.Name, "_Z") && !strings.Contains(f.Name, ".")
	if isBare && strings.Contains(f.Origin.Name, "(") {
		return f.Origin.Name
	}
	return mangled.Demangle(f.Name)
}

// A Query is the handle of one address. Goroutines may share it.
type Query struct {
	module *Module
	offset uint64
	done   atomic.Bool
	result Result
}

// Module returns the module that holds the address, or nil.
func (q *Query) Module() *Module { return q.module }

// Result returns at once, with the status Pending if there is no answer yet.
func (q *Query) Result() Result {
	if !q.done.Load() {
		return Result{}
	}
	return q.result
}

// Wait blocks until there is an answer. It waits for the query's own module only.
func (q *Query) Wait() Result {
	if !q.done.Load() {
		m := q.module
		m.mu.Lock()
		defer m.mu.Unlock()
		for !q.done.Load() {
			m.changed.Wait()
		}
	}
	return q.result
}
