package pdb

import (
	"cmp"

	"github.com/stackloom/stackloom/internal/format/cursor"
)

// A Function is a procedure, a chunk of one, or a public symbol in code.
type Function struct {
	Name           []byte
	Address, Size  uint64
	Global, Shared bool
}

// Functions lists all, and the first problem met.
func (f *File) Functions() (functions []Function, problem error) {
	for _, load := range f.modules {
		m, err := load()
		problem = cmp.Or(problem, err)
		for _, e := range m.procedures.Entries() {
			p := e.Value
			f.completeNames(p)
			functions = append(functions, Function{
				Name:    p.name,
				Address: translate(f.fromSource, e.Start),
				Size:    e.End - e.Start,
				Global:  p.global,
				Shared:  p.shared,
			})
		}
	}
	return f.appendPublicFunctions(functions), problem
}

// appendPublicFunctions appends the public symbols in code that no procedure covers.
func (f *File) appendPublicFunctions(functions []Function) []Function {
	for n := range f.publics.count() {
		start, name := f.publics.at(n)
		m, _, _ := f.moduleAt(start)
		contribution := f.contributions.Last(start)
		if contribution == nil || m.procedures.Last(start) != nil {
			continue
		}
		end := contribution.End
		if next := f.publics.before(start + 1); next < f.publics.count() {
			following, _ := f.publics.at(next)
			end = min(end, following)
		}
		functions = append(functions, Function{
			Name:    cursor.UntilNUL(name),
			Address: translate(f.fromSource, start),
			Size:    end - start,
			Global:  true,
		})
	}
	return functions
}
