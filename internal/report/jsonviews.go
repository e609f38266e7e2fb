package report

import "github.com/stackloom/stackloom/internal/hotspots"

// views has what the sections of the text show, for one event.
type views struct {
	Own    *ownCode  `json:"own,omitempty"`
	Groups []group   `json:"groups,omitempty"`
	Tree   []*branch `json:"tree,omitempty"`
}

type ownCode struct {
	Lines   []ownLine `json:"lines"`
	Unowned uint64    `json:"unowned"`
}

type ownLine struct {
	place
	Weight uint64        `json:"weight"`
	Self   uint64        `json:"self"`
	Calls  []foreignCall `json:"calls,omitempty"`
}

type foreignCall struct {
	call
	Ends []call `json:"ends,omitempty"`
}

type group struct {
	Name  string `json:"name"`
	PID   int32  `json:"pid,omitempty"`
	TID   int32  `json:"tid,omitempty"`
	Self  uint64 `json:"self"`
	Total uint64 `json:"total"`
}

func (v *view) asJSON() views {
	found := v.ownLines(0)
	result := views{Own: &ownCode{Lines: []ownLine{}, Unowned: found.Unowned}}
	for _, line := range found.Lines {
		entry := ownLine{place: place(line.Place), Weight: line.Weight, Self: line.Self, Calls: foreignCalls(line)}
		result.Own.Lines = append(result.Own.Lines, entry)
	}
	if v.options.By != "" {
		for _, g := range hotspots.Groups(v.profile, v.measure, v.options.By) {
			result.Groups = append(result.Groups, group(g))
		}
	}
	if v.options.Tree {
		result.Tree, _ = v.branches(0, 0)
	}
	return result
}

func foreignCalls(line *hotspots.Line) (calls []foreignCall) {
	for _, c := range line.Calls {
		entry := foreignCall{call: call{place(c.Place), c.Weight}}
		for _, end := range c.Ends {
			entry.Ends = append(entry.Ends, call{place(end.Place), end.Weight})
		}
		calls = append(calls, entry)
	}
	return calls
}
