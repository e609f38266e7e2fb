package pipeline

import (
	"slices"

	"github.com/stackloom/stackloom/internal/radix"
	"github.com/stackloom/stackloom/internal/savednames"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/symbol"
	"github.com/stackloom/stackloom/unwind"
)

// A frame is a site that some stack has.
type frame struct {
	module *module
	offset uint64
	query  *symbol.Query       // nil unless the files are asked
	known  []savednames.Answer // from the recording itself or a runtime's list, if they say anything
}

// result returns what is known of the frame so far.
func (f *frame) result() symbol.Result {
	switch {
	case f.known != nil:
		return f.known[len(f.known)-1].Result
	case f.query != nil:
		return f.query.Result()
	}
	return symbol.Result{Status: profile.NameNotLoaded, Address: f.offset}
}

// A frameTable numbers sites in the order of the samples, which unlike that of the workers is the same on each run.
type frameTable struct {
	frames []frame
	sites  []unwind.Site
	ids    []profile.FrameID // by site, plus one

	// sorted has the frames whose names have been asked for, in long runs by address.
	// Neighbours share their debug information, so that order misses the cache less.
	sorted []profile.FrameID
}

// update takes the sites that a job refers to.
func (t *frameTable) update(sites []unwind.Site) {
	if len(sites) > len(t.sites) {
		// Following the capacity of the sites makes for few steps.
		t.ids = append(t.ids, make([]profile.FrameID, max(cap(sites)-len(t.ids), 0))...)
		t.sites, t.frames = sites, slices.Grow(t.frames, cap(sites)-len(t.frames))
	}
}

func (t *frameTable) frameOf(site uint32) profile.FrameID {
	if t.ids[site] == 0 {
		t.add(site)
	}
	return t.ids[site] - 1
}

func (t *frameTable) add(site uint32) {
	f := frame{offset: t.sites[site].Offset}
	if owner := t.sites[site].Module; owner != nil {
		f.module, _ = owner.Files().(*module)
		if saved := f.module.saved.Find(f.offset); saved != nil {
			f.known = saved.Answers
		} else if f.module.generated == nil {
			f.module.wantsFiles = true
		}
		if f.module.wantsFiles {
			f.module.symbols() // starts loading it
		}
	}
	t.frames = append(t.frames, f)
	t.ids[site] = profile.FrameID(len(t.frames))
}

// askIfMany asks for names in batches that grow, so that most are large and yet the resolver starts early.
func (t *frameTable) askIfMany() {
	const fewest = 2048
	if asked := len(t.sorted); len(t.frames)-asked >= max(asked, fewest) {
		t.ask()
	}
}

// ask asks for the names of the frames that are new since the last time.
func (t *frameTable) ask() {
	start := len(t.sorted)
	for id := start; id < len(t.frames); id++ {
		t.sorted = append(t.sorted, profile.FrameID(id))
	}
	fresh := t.sorted[start:]
	const offsetBits = 32 // beyond them the order only gets less useful
	radix.Sort(fresh, func(id *profile.FrameID) uint64 {
		if f := &t.frames[*id]; f.module != nil {
			return f.module.number<<offsetBits | f.offset&(1<<offsetBits-1)
		}
		return 0
	})
	var offsets []uint64
	for ; len(fresh) > 0; fresh = fresh[len(offsets):] {
		m := t.frames[fresh[0]].module
		for offsets = offsets[:0]; len(offsets) < len(fresh) && t.frames[fresh[len(offsets)]].module == m; {
			offsets = append(offsets, t.frames[fresh[len(offsets)]].offset)
		}
		if m != nil && m.wantsFiles && m.fitsSaved() {
			queries := m.symbols().QueryAll(offsets)
			for i := range queries {
				t.frames[fresh[i]].query = &queries[i]
			}
		}
	}
}

func (t *frameTable) awaitNames() error {
	for i := range t.frames {
		if q := t.frames[i].query; q != nil {
			q.Wait()
		}
	}
	return nil
}
