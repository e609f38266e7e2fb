package symbol

import (
	"github.com/stackloom/stackloom/internal/resolve"
	"github.com/stackloom/stackloom/profile"
)

// A Module is a registered binary. Goroutines may share it.
type Module resolve.Module

// Info returns at once with the module's present state.
func (m *Module) Info() profile.ModuleInfo { return (*resolve.Module)(m).Info() }

// Wait blocks until the module is no longer pending.
func (m *Module) Wait() profile.ModuleInfo { return (*resolve.Module)(m).Wait() }

// Query asks for a file offset and returns at once. Equal queries share one handle.
func (m *Module) Query(offset uint64) *Query { return (*Query)((*resolve.Module)(m).Query(offset)) }

// A Query is the handle of one address. Goroutines may share it.
type Query resolve.Query

// Module returns the module that holds the address, or nil.
func (q *Query) Module() *Module { return (*Module)((*resolve.Query)(q).Module()) }

// Result returns at once, with the status profile.NamePending if there is no answer yet.
func (q *Query) Result() Result { return (*resolve.Query)(q).Result() }

// Wait blocks until there is an answer. It waits for the query's own module only.
func (q *Query) Wait() Result { return (*resolve.Query)(q).Wait() }

// A Result is what is known of an address. Unknown fields are empty.
//
//   - Status is a profile.NameStatus.
//   - Frames is the inline chain, innermost first. The last Frame is the function that holds the code.
//   - Address and Start, the beginning of the function, are in the binary's own addresses. Without the
//     binary, Address is the offset that was asked for. Code without a name has a Start too if an
//     unwind entry delimits its function.
//   - Shared is set if several functions have this code, as after identical code folding.
//     The name is always the same one of them.
type Result = resolve.Result

// A Frame is a position in a function: File, Line, Column and Discriminator.
// Its Function is the same pointer for equal values in one module.
type Frame = resolve.Frame

// A Function is a function, or one of the copies that a compiler made of it.
//
//   - Name is as the linker knows it; see Demangle. Where the linker knows none, as for many
//     inlined functions, it is the plain name in the source.
//   - Origin, a profile.Origin, tells it from other functions of that name.
//   - The method Demangled returns the name for people, with the scope and parameters that are known.
type Function = resolve.Function
