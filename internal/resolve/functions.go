package resolve

import (
	"path"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/stackloom/stackloom/internal/format/debuginfo"
	"github.com/stackloom/stackloom/internal/mem"
	"github.com/stackloom/stackloom/profile"
)

// A functionTable holds one Function for each distinct name and origin in a module. Goroutines may share it.
type functionTable struct {
	mu          sync.Mutex
	byValue     map[Function]*Function
	stringBytes *atomic.Int64 // the resolver's counter
}

var unnamedFunction = &Function{}

func (t *functionTable) count() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.byValue)
}

// copyFrames copies names out of the mapped files, each once.
func (t *functionTable) copyFrames(borrowed []debuginfo.Frame) []Frame {
	frames := make([]Frame, len(borrowed))
	t.mu.Lock()
	defer t.mu.Unlock()
	for i := range borrowed {
		f := &borrowed[i]
		frames[i] = Frame{
			Function:      t.functionOf(f),
			File:          f.File,
			Line:          f.Line,
			Column:        f.Column,
			Discriminator: f.Discriminator,
		}
	}
	return frames
}

func (t *functionTable) functionOf(f *debuginfo.Frame) *Function {
	if len(f.Name) == 0 {
		return unnamedFunction
	}
	borrowed := Function{
		Name:   mem.String(f.Name),
		Origin: profile.Origin{Name: mem.String(f.Origin.Name), File: oneSpelling(f.Origin.File), Line: f.Origin.Line},
	}
	if borrowed.Origin.Name == borrowed.Name {
		borrowed.Origin.Name = ""
	}
	if function := t.byValue[borrowed]; function != nil {
		return function
	}
	function := &Function{Name: strings.Clone(borrowed.Name), Origin: borrowed.Origin}
	function.Origin.Name = strings.Clone(borrowed.Origin.Name)
	t.byValue[*function] = function
	t.stringBytes.Add(int64(len(function.Name) + len(function.Origin.Name)))
	return function
}

// oneSpelling returns the same path for a header however the units that include it spell it.
func oneSpelling(file string) string {
	if strings.Contains(file, `\`) { // of Windows, where case does not count
		file = strings.ToLower(strings.ReplaceAll(file, `\`, "/"))
	}
	if strings.Contains(file, "./") || strings.Contains(file, "//") {
		return path.Clean(file)
	}
	return file
}
