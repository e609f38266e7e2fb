// Package frames numbers the places that stacks pass through, and gets their names.
package frames

import (
	"slices"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/modules"
	"github.com/stackloom/stackloom/internal/radix"
	"github.com/stackloom/stackloom/internal/resolve"
	"github.com/stackloom/stackloom/internal/savednames"
	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/unwind"
)

// A frame is a site that some stack has.
type frame struct {
	module *modules.Module
	offset cpu.FileOffset
	query  *resolve.Query      // nil unless the files are asked
	known  []savednames.Answer // from the recording itself or a runtime, if they say anything
}

// A Table numbers sites in the order of the samples, which unlike that of the unwinders is the same on each run.
// One goroutine at a time changes it.
type Table struct {
	frames []frame
	sites  []unwind.Site
	ids    []profile.FrameID // by site, plus one
	// needsFiles has the modules whose files may name some frame better than the recording does.
	needsFiles map[*modules.Module]bool

	// asked has the frames whose names have been asked for, in long runs by address.
	// Neighbours share their debug information, so that order misses the cache less.
	asked []profile.FrameID
}

// NewTable returns an empty table.
func NewTable() *Table { return &Table{needsFiles: map[*modules.Module]bool{}} }

// SetSites takes the unwinders' list of sites, which only ever grows.
func (t *Table) SetSites(sites []unwind.Site) {
	if len(sites) <= len(t.sites) {
		return
	}
	t.sites = sites
	// Following the capacity of the sites makes for few steps.
	t.ids = append(t.ids, make([]profile.FrameID, max(cap(sites)-len(t.ids), 0))...)
	t.frames = slices.Grow(t.frames, cap(sites)-len(t.frames))
}

// FrameOf returns the frame of a site, and adds it if it is new.
func (t *Table) FrameOf(site uint32) profile.FrameID {
	if t.ids[site] == 0 {
		t.add(site)
	}
	return t.ids[site] - 1
}

func (t *Table) add(site uint32) {
	f := frame{module: modules.Of(t.sites[site]), offset: t.sites[site].Offset}
	if m := f.module; m != nil {
		saved := m.Saved.Find(f.offset)
		if saved != nil {
			f.known = saved.Answers
		}
		if m.Code == nil && (saved == nil || m.FilesMayAdd) && !t.needsFiles[m] {
			t.needsFiles[m] = true
			m.Load()
		}
	}
	t.frames = append(t.frames, f)
	t.ids[site] = profile.FrameID(len(t.frames))
}

// AskIfMany asks for names in batches that grow, so that most are large and yet the resolver starts early.
func (t *Table) AskIfMany() {
	const fewest = 2048
	if asked := len(t.asked); len(t.frames)-asked >= max(asked, fewest) {
		t.Ask()
	}
}

// Ask asks the files for the names of the frames that are new since the last time.
func (t *Table) Ask() {
	start := len(t.asked)
	for id := start; id < len(t.frames); id++ {
		t.asked = append(t.asked, profile.FrameID(id))
	}
	fresh := t.asked[start:]
	radix.Sort(fresh, t.addressOrder)
	for len(fresh) > 0 {
		m := t.frames[fresh[0]].module
		count := 1
		for count < len(fresh) && t.frames[fresh[count]].module == m {
			count++
		}
		if t.needsFiles[m] {
			t.askModule(m, fresh[:count])
		}
		fresh = fresh[count:]
	}
}

func (t *Table) addressOrder(id *profile.FrameID) uint64 {
	const offsetBits = 32 // beyond them the order only gets less useful
	f := &t.frames[*id]
	if f.module == nil {
		return 0
	}
	return uint64(f.module.Number)<<offsetBits | uint64(f.offset)&(1<<offsetBits-1)
}

func (t *Table) askModule(m *modules.Module, ids []profile.FrameID) {
	offsets := make([]uint64, len(ids))
	for i, id := range ids {
		offsets[i] = uint64(t.frames[id].offset)
	}
	queries := m.Ask(offsets)
	for i := range queries {
		t.frames[ids[i]].query = &queries[i]
	}
}

// AwaitNames returns once the files have answered all that they were asked.
func (t *Table) AwaitNames() {
	for i := range t.frames {
		if query := t.frames[i].query; query != nil {
			query.Wait()
		}
	}
}

// Linkages says, by frame, how each one that has been asked for takes part in a chain of frame pointers.
func (t *Table) Linkages() ([]unwind.Linkage, error) {
	linkages := make([]unwind.Linkage, len(t.frames))
	return linkages, workers.Ranges(len(t.asked), 1024, func(from, to int) error {
		for _, id := range t.asked[from:to] {
			if f := &t.frames[id]; f.module != nil {
				linkages[id] = f.module.Linkage(f.offset)
			}
		}
		return nil
	})
}

// WeighModules tells each module how many samples end in it. Time in the kernel counts for the code that entered it.
func (t *Table) WeighModules(p *profile.Profile) {
	weights := map[*modules.Module]uint64{}
	for _, s := range p.Samples {
		var last *modules.Module
		for id := range p.Stacks.Frames(s.Stack) {
			last = t.frames[id].module
			if last != nil && last.Kind != profile.Kernel {
				break
			}
		}
		weights[last] += s.Weight
	}
	for m := range t.needsFiles {
		if weight, isSampled := weights[m]; isSampled {
			m.Weigh(weight)
		}
	}
}
