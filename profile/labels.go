package profile

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"
)

// A Label is a key and a value that a program attached to a sample, as Go's pprof.Do does.
// The value is Text, or else Number, which may have a Unit.
type Label struct {
	Key, Text string
	Number    int64
	Unit      string
}

// LabelSets holds each distinct set of labels once. Goroutines may share it, except during Add.
type LabelSets struct {
	sets [][]Label // the first has id 1
	ids  map[string]LabelSetID
	// Texts are numbered, so that the key of a set stays short however long they are.
	texts map[string]uint64
}

// Add returns the id of a set. The order of its keys does not matter; a key may have several values.
func (l *LabelSets) Add(labels []Label) LabelSetID {
	if len(labels) == 0 {
		return 0
	}
	if l.ids == nil {
		l.ids = map[string]LabelSetID{}
		l.texts = map[string]uint64{}
	}
	set := slices.Clone(labels)
	slices.SortStableFunc(set, func(a, b Label) int { return cmp.Compare(a.Key, b.Key) })
	var key []byte
	for _, label := range set {
		key = binary.AppendUvarint(key, l.number(label.Key))
		key = binary.AppendUvarint(key, l.number(label.Text))
		key = binary.AppendVarint(key, label.Number)
		key = binary.AppendUvarint(key, l.number(label.Unit))
	}
	id, known := l.ids[string(key)]
	if !known {
		l.sets = append(l.sets, set)
		id = LabelSetID(len(l.sets))
		l.ids[string(key)] = id
	}
	return id
}

func (l *LabelSets) number(text string) uint64 {
	n, known := l.texts[text]
	if !known {
		n = uint64(len(l.texts))
		l.texts[text] = n
	}
	return n
}

// Get returns the labels of a set, sorted by key. The caller must not change them.
func (l *LabelSets) Get(id LabelSetID) []Label {
	if id == 0 {
		return nil
	}
	return l.sets[id-1]
}

// Len returns one more than the highest LabelSetID.
func (l *LabelSets) Len() int { return len(l.sets) + 1 }

// Clone returns a copy that can be added to by itself.
func (l *LabelSets) Clone() LabelSets {
	return LabelSets{sets: slices.Clone(l.sets), ids: maps.Clone(l.ids), texts: maps.Clone(l.texts)}
}
