package unwind

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/stackloom/stackloom/internal/format/cfi"
)

// A Site is a place in a module's code. It is the same in every process that maps the module.
type Site struct {
	Module *Module // nil for an address outside all code
	Offset uint64  // in the module's file; without a module, the address itself
}

// A SiteID is an index into the Sites of the Unwinder that gave it.
type SiteID uint32

// A siteEntry gives a site's number and its rule in one look-up.
type siteEntry struct {
	offset uint64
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

// find returns the site's entry and key, or a free slot and 0.
func (entries siteEntries) find(module uint32, offset uint64) (*siteEntry, uint32) {
	for i := (offset + uint64(module)<<32) * 0x9e3779b97f4a7c15 >> 32; ; i++ {
		e := &entries[i&uint64(len(entries)-1)]
		if key := atomic.LoadUint32(&e.key); key&^hasRule == module && e.offset == offset || key == 0 {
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
func (t *siteTable) intern(module *Module, offset uint64) SiteID {
	e, key := t.entries.find(idOf(module), offset)
	if key == 0 {
		e = t.add(module, offset, rule{})
	}
	return e.id
}

func idOf(module *Module) uint32 {
	if module == nil {
		return noModule
	}
	return module.id
}

// resolve returns the entry of a site with its rule.
func (t *siteTable) resolve(module *Module, offset uint64, a *arch) *siteEntry {
	if e, key := t.entries.find(module.id, offset); key&hasRule != 0 {
		return e
	}
	return t.add(module, offset, module.describe(offset, a, &t.row).compile(a.Layout))
}

func (t *siteTable) add(module *Module, offset uint64, r rule) *siteEntry {
	s := t.shared
	s.mu.Lock()
	defer s.mu.Unlock()
	if 2*len(s.sites) >= len(s.entries) {
		s.grow()
	}
	e, key := s.entries.find(idOf(module), offset)
	if key == 0 {
		e.offset, e.id, key = offset, SiteID(len(s.sites)), idOf(module)
		s.sites = append(s.sites, Site{module, offset})
	}
	if key&hasRule == 0 && r.kind != ruleUnresolved {
		e.rule, key = r, key|hasRule
	}
	atomic.StoreUint32(&e.key, key)
	t.entries, t.sites = s.entries, s.sites
	return e
}

// grow leaves the old entries as they are, for the views that still read them.
func (s *sharedSites) grow() {
	const small = 1 << 16 // up to here, the steps are larger
	old, size := s.entries, 2*len(s.entries)
	if size < small {
		size = max(2*size, 1024)
	}
	s.entries, s.sites = make(siteEntries, size), slices.Grow(s.sites, size/2-len(s.sites))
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
