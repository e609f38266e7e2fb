package profile

import "github.com/stackloom/stackloom/internal/trie"

// A functionKey numbers what a row of a report stands for, so that all copies of a function have the same.
type functionKey uint32

// functionKeys has the keys of a profile before any transform. Goroutines may share it.
type functionKeys struct {
	byFunction []functionKey
	byFrame    [][]functionKey // in the order of its lines
	// recurs is, by key, whether any stack has it twice. Transforms only take calls away, so no other ever will.
	recurs []bool
}

func newFunctionKeys(p *Profile, titles []string) *functionKeys {
	k := &functionKeys{byFrame: make([][]functionKey, len(p.Frames))}
	newKey := func() functionKey {
		k.recurs = append(k.recurs, false)
		return functionKey(len(k.recurs) - 1)
	}
	keyOfPlace := remembered(func(Place) functionKey { return newKey() })
	for id, title := range titles {
		place := Place{Name: title, Module: p.ModuleName(p.Functions[id].Module)}
		k.byFunction = append(k.byFunction, keyOfPlace(place))
	}
	var all []functionKey // shared, to spare an allocation for each frame
	for id := range p.Frames {
		frame := &p.Frames[id]
		start := len(all)
		switch {
		case len(frame.Lines) > 0:
			all = k.appendKeys(all, frame.Lines)
		case frame.Start != 0:
			all = append(all, keyOfPlace(Place{Name: p.UnnamedTitle(frame)}))
		default: // a module's placeholder stands for many functions
			all = append(all, newKey())
		}
		k.byFrame[id] = all[start:]
	}
	nodes := p.Stacks.tree.Nodes()
	walk := recursionWalk{keys: k, nodes: nodes, children: listChildren(nodes), calls: make([]uint32, len(k.recurs))}
	walk.visitChildren(trie.Root)
	return k
}

func (k *functionKeys) appendKeys(keys []functionKey, lines []Line) []functionKey {
	for _, line := range lines {
		keys = append(keys, k.byFunction[line.Function])
	}
	return keys
}

// A recursionWalk goes through all stacks, depth first, and marks the keys that recur.
type recursionWalk struct {
	keys     *functionKeys
	nodes    []trie.Node
	children childLists
	calls    []uint32 // by key: how often the current stack has it
}

func (w *recursionWalk) visitChildren(parent NodeID) {
	for _, stack := range w.children.of(parent) {
		inFrame := w.keys.byFrame[w.nodes[stack].Step]
		for _, key := range inFrame {
			w.calls[key]++
			if w.calls[key] > 1 {
				w.keys.recurs[key] = true
			}
		}
		w.visitChildren(stack)
		for _, key := range inFrame {
			w.calls[key]--
		}
	}
}
