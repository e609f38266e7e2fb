package frames

import (
	"slices"
	"strings"

	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/symbol"
)

// A functionTable numbers the functions that frames have.
type functionTable struct {
	list []profile.Function
	keys []functionKey // by function
	ids  map[functionKey]profile.FunctionID
	slab []profile.Line
}

type functionKey struct {
	*symbol.Function
	start uint64 // only of a function of which nothing but a symbol is known
}

// lines returns the inline chain of an answer that has a name.
func (t *functionTable) lines(result symbol.Result, module profile.ModuleID, kind profile.Kind) []profile.Line {
	if cap(t.slab) < len(result.Frames) {
		t.slab = make([]profile.Line, 0, max(len(result.Frames), 4096))
	}
	lines := t.slab
	for _, frame := range result.Frames {
		key := functionKey{Function: frame.Function}
		// A runtime compiles one function many times, but two symbols of a binary are two functions.
		if (kind == profile.Native || kind == profile.Kernel) && isBareSymbol(result) {
			key.start = result.Start
		}
		id := t.id(key, module)
		lines = append(lines, profile.Line{Function: id, Line: frame.Line, Column: frame.Column, File: frame.File})
	}
	t.slab = lines[len(lines):]
	if result.Shared {
		t.list[lines[len(lines)-1].Function].Shared = true
	}
	return slices.Clip(lines)
}

// isBareSymbol reports whether an answer is a function's symbol without debug information.
// The stubs that lead to a function of another binary do not count: it may have several.
func isBareSymbol(result symbol.Result) bool {
	frame := &result.Frames[0]
	if len(result.Frames) > 1 || frame.File != "" || frame.Function.Origin.Line != 0 {
		return false
	}
	return !strings.HasSuffix(frame.Function.Name, "@plt") && !strings.HasPrefix(frame.Function.Name, ".")
}

func (t *functionTable) id(key functionKey, module profile.ModuleID) profile.FunctionID {
	id, known := t.ids[key]
	if !known {
		id = profile.FunctionID(len(t.list))
		t.ids[key] = id
		t.keys = append(t.keys, key)
		t.list = append(t.list, profile.Function{SystemName: key.Name, Module: module, Origin: key.Origin})
	}
	return id
}

// noteStarts gives a start only to the functions that nothing else tells apart.
func (t *functionTable) noteStarts() {
	symbols := map[*symbol.Function]int{}
	for _, key := range t.keys {
		if key.start != 0 {
			symbols[key.Function]++
		}
	}
	for id, key := range t.keys {
		if symbols[key.Function] > 1 {
			t.list[id].Start = key.start
		}
	}
}
