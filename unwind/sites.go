package unwind

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/format/cfi"
)

// A Site is a place in a module's code. It is the same in every process that maps the module.
type Site struct {
	Module *Module        // nil for an address outside all code
	Offset cpu.FileOffset // in the module's file; without a module, the address itself
}

// A SiteID is an index into the Sites of the Unwinder that gave it.
type SiteID uint32

// A siteEntry gives a site's number and its rule in one look-up.
type siteEntry struct {
	offset cpu.FileOffset
	// key is the module's id, or 0 in a free slot, and the bit hasRule. Storing it publishes the other fields.
	key uint32
	id  SiteID
	rule
}

const (
	hasRule  = 1 << 31
	noModule = hasRule - 1 // the id for addresses outside all code
)

// siteEntries is an open hash table, which may be read while another goroutine adds to it.
type siteEntries []siteEntry

// hashMultiplier is 2^64 divided by the golden ratio, which spreads neighbouring numbers far apart.
const hashMultiplier = 0x9e3779b97f4a7c15

// find returns the site's entry and key, or a free slot and 0.
func (entries siteEntries) find(module uint32, offset cpu.FileOffset) (*siteEntry, uint32) {
	for i := (uint64(offset) + uint64(module)<<32) * hashMultiplier >> 32; ; i++ {
		e := &entries[i&uint64(len(entries)-1)]
		key := atomic.LoadUint32(&e.key)
		if key&^hasRule == module && e.offset == offset || key == 0 {
			return e, key
		}
	}
}

// sharedSites is what related Unwinders have learned.
type sharedSites struct {
	mu      sync.Mutex
	entries siteEntries
	sites   []Site
}

// A siteTable is one Unwinder's view of the shared sites. It takes the lock only for what that view lacks.
type siteTable struct {
	shared  *sharedSites
	entries siteEntries
	sites   []Site
	plans   []*plan // by site
	row     cfi.Row // scratch
}

func newSiteTable(shared *sharedSites) siteTable {
	return siteTable{shared: shared, entries: make(siteEntries, 1)}
}

// intern returns the number of a site.
func (t *siteTable) intern(module *Module, offset cpu.FileOffset) SiteID {
	e, key := t.entries.find(idOf(module), offset)
	if key == 0 {
		e = t.add(module, offset, rule{})
	}
	return e.id
}

// internUnmapped returns the number of the site that stands for an address outside all code.
func (t *siteTable) internUnmapped(address cpu.InstructionAddress) SiteID {
	return t.intern(nil, cpu.FileOffset(address))
}

func idOf(module *Module) uint32 {
	if module == nil {
		return noModule
	}
	return module.id
}

// resolve returns the entry, with its rule, of the site at an address in code.
func (t *siteTable) resolve(code *codeRange, address cpu.InstructionAddress, a *arch) *siteEntry {
	offset := code.offsetOf(address)
	if e, key := t.entries.find(code.moduleID, offset); key&hasRule != 0 {
		return e
	}
	d := code.module.describe(offset, a, &t.row)
	return t.add(code.module, offset, d.compile(a.Layout))
}

// add enters a site and its rule, unless another goroutine has, and brings the view up to date.
func (t *siteTable) add(module *Module, offset cpu.FileOffset, r rule) *siteEntry {
	s := t.shared
	s.mu.Lock()
	defer s.mu.Unlock()
	if 2*len(s.sites) >= len(s.entries) {
		s.grow()
	}
	e, key := s.entries.find(idOf(module), offset)
	if key == 0 {
		e.offset = offset
		e.id = SiteID(len(s.sites))
		key = idOf(module)
		s.sites = append(s.sites, Site{Module: module, Offset: offset})
	}
	if key&hasRule == 0 && r.kind != ruleUnresolved {
		e.rule = r
		key |= hasRule
	}
	atomic.StoreUint32(&e.key, key)
	t.entries = s.entries
	t.sites = s.sites
	return e
}

// grow leaves the old entries as they are, for the views that still read them.
func (s *sharedSites) grow() {
	const small = 1 << 16 // up to here, the steps are larger
	old := s.entries
	size := 2 * len(old)
	if size < small {
		size = max(2*size, 1024)
	}
	s.entries = make(siteEntries, size)
	s.sites = slices.Grow(s.sites, size/2-len(s.sites))
	for i := range old {
		if key := old[i].key; key != 0 {
			e, _ := s.entries.find(key&^hasRule, old[i].offset)
			*e = old[i]
		}
	}
}

func (t *siteTable) refresh() []Site {
	t.shared.mu.Lock()
	defer t.shared.mu.Unlock()
	t.sites = t.shared.sites
	return t.sites
}

func (t *siteTable) site(id SiteID) Site {
	if int(id) >= len(t.sites) {
		t.refresh()
	}
	return t.sites[id]
}

// plan returns how to restore all registers at a site whose description has a row.
func (t *siteTable) plan(id SiteID, a *arch) *plan {
	if int(id) >= len(t.plans) {
		t.plans = append(t.plans, make([]*plan, int(id)+1-len(t.plans))...)
	}
	if t.plans[id] == nil {
		site := t.site(id)
		t.plans[id] = site.Module.describe(site.Offset, a, &t.row).plan()
	}
	return t.plans[id]
}
