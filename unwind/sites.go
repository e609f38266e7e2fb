package unwind

import (
	"slices"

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
	module uint32 // 0 marks a free slot
	id     SiteID
	rule
}

// siteTable is an open hash table. Each Unwinder has its own, so that the hot path takes no lock.
type siteTable struct {
	entries []siteEntry
	sites   []Site
	plans   []*plan // by site
	row     cfi.Row // scratch
}

// noModule is the key of addresses outside all code.
const noModule = ^uint32(0)

func (t *siteTable) slot(module uint32, offset uint64) *siteEntry {
	mask := uint64(len(t.entries) - 1)
	for i := (offset + uint64(module)<<32) * 0x9e3779b97f4a7c15 >> 32; ; i++ {
		if e := &t.entries[i&mask]; e.offset == offset && e.module == module || e.module == 0 {
			return e
		}
	}
}

// intern returns the entry of a site. It is valid until the next call.
func (t *siteTable) intern(module *Module, offset uint64) *siteEntry {
	key := noModule
	if module != nil {
		key = module.id
	}
	if e := t.slot(key, offset); e.module != 0 {
		return e
	}
	if 2*len(t.sites) >= len(t.entries) {
		t.grow()
	}
	e := t.slot(key, offset)
	*e = siteEntry{offset: offset, module: key, id: SiteID(len(t.sites))}
	t.sites = append(t.sites, Site{module, offset})
	return e
}

func (t *siteTable) grow() {
	old := t.entries
	t.entries = make([]siteEntry, max(2*len(old), 1024))
	t.sites = slices.Grow(t.sites, len(t.entries)/2-len(t.sites))
	for i := range old {
		if e := &old[i]; e.module != 0 {
			*t.slot(e.module, e.offset) = *e
		}
	}
}

// resolve returns the entry of a site with its rule.
func (t *siteTable) resolve(module *Module, offset uint64, a *arch) *siteEntry {
	e := t.intern(module, offset)
	if e.kind == ruleUnresolved {
		e.rule = module.describe(offset, a, &t.row).compile(a.Layout)
	}
	return e
}

// plan returns how to restore all registers at a site whose description has a row.
func (t *siteTable) plan(id SiteID, a *arch) *plan {
	if int(id) >= len(t.plans) {
		t.plans = append(t.plans, make([]*plan, len(t.sites)-len(t.plans))...)
	}
	if t.plans[id] == nil {
		t.plans[id] = t.sites[id].Module.describe(t.sites[id].Offset, a, &t.row).plan()
	}
	return t.plans[id]
}
