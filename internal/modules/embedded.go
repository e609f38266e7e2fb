package modules

import (
	"github.com/stackloom/stackloom/internal/interval"
	"github.com/stackloom/stackloom/internal/naming"
	"github.com/stackloom/stackloom/recording"
)

// An embeddedTable names offsets by the symbols that simpleperf put into the recording.
type embeddedTable struct {
	symbols   interval.Index[string]
	toAddress uint64
}

// embeddedSymbols returns nil if the recording lists none for the mapping.
func embeddedSymbols(from recording.Embedded, path string, m *recording.Mapping) naming.Table {
	list := from.Symbols(path)
	if list == nil || len(list.Symbols) == 0 {
		return nil
	}
	entries := make([]interval.Entry[string], len(list.Symbols))
	for i, s := range list.Symbols {
		entries[i] = interval.Entry[string]{Start: s.Address, End: s.Address + s.Size, Value: s.Name}
	}
	t := &embeddedTable{symbols: interval.NewIndex(entries)}
	if !list.HasLowestAt {
		list.LowestAt = m.Offset // in old files, the mapping starts at the lowest address
	}
	switch {
	case list.Kind == recording.ForKernelModule:
		t.toAddress = list.Lowest - list.LowestAt - m.Start
	case list.Kind == recording.ForELF && !m.Generated:
		t.toAddress = list.Lowest - list.LowestAt
	}
	return t
}

func (t *embeddedTable) Lookup(offset uint64) (naming.Entry, bool) {
	if found := t.symbols.Last(offset + t.toAddress); found != nil {
		return naming.Entry{Name: found.Value, Start: found.Start - t.toAddress}, true
	}
	return naming.Entry{}, false
}
