package collect

import (
	"slices"

	"github.com/stackloom/stackloom/internal/frames"
	"github.com/stackloom/stackloom/internal/stacks"
)

// Number turns the sites of the next batch into frames of the table, and asks for the names of new ones as it goes.
func Number(table *frames.Table, b *Batch) {
	table.SetSites(b.sites)
	for i := range b.stacks {
		s := &b.stacks[i]
		nodes := b.nodesOf(s)
		if len(nodes) == 0 {
			continue
		}
		nodes[0].Code = uint32(table.FrameOf(nodes[0].Code))
		if s.repeatsCallers {
			continue
		}
		callers := nodes[1:]
		for i := range slices.Backward(callers) {
			callers[i].Code = uint32(table.FrameOf(callers[i].Code))
		}
	}
	for _, join := range b.joins {
		NumberJoin(table, join)
	}
	table.AskIfMany()
}

// NumberJoin turns the sites of a join into frames. It only reads the table, as other stacks have had them all.
func NumberJoin(table *frames.Table, join stacks.Join) {
	for i, site := range join.Callers {
		join.Callers[i] = uint32(table.FrameOf(site))
	}
}
