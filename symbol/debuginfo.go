package symbol

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"

	"github.com/stackloom/stackloom/internal/format/debuginfo"
	"github.com/stackloom/stackloom/internal/format/dwarf"
	"github.com/stackloom/stackloom/internal/index"
	"github.com/stackloom/stackloom/internal/workers"
)

// costlyInfoSize is the size of .debug_info from which an index is worth its upkeep.
const costlyInfoSize = 128 << 10

// debugInfo answers from a file's cached index if there is a sound one, and else from its DWARF.
type debugInfo struct {
	finder    *finder
	file      *binary
	imagePath string

	supplement *binary
	problem    error // that the supplement is missing
	key        index.Key
	cacheable  bool
	index      atomic.Pointer[index.Index]

	once sync.Once
	data *dwarf.Data
	err  error
}

// debugInfo returns the one reader of a file's DWARF.
func (f *finder) debugInfo(b *binary, imagePath string) *debugInfo {
	b.infoOnce.Do(func() {
		d := &debugInfo{finder: f, file: b, imagePath: imagePath}
		b.info = d
		d.supplement, d.problem = f.findSupplement(b)
		if d.key, d.cacheable = d.identify(); !d.cacheable {
			return
		}
		if region := f.cache.Open(d.key); region != nil {
			f.keep(region)
			_ = workers.Guard(func() error { // an index that cannot be opened is as good as none
				x, err := index.Open(region.Data, d.key)
				d.index.Store(x)
				return err
			})
		}
	})
	return b.info
}

// identify returns a key that changes with the build, and with the debug information that is at hand for it.
func (d *debugInfo) identify() (key index.Key, cacheable bool) {
	info, err := d.file.Packed(d.file.DebugSection(".debug_info"))
	if err != nil || info.Size < costlyInfoSize || d.finder.cache.Dir == "" || d.finder.shortNames {
		return key, false
	}
	hash := sha256.New()
	fmt.Fprintf(hash, "%d %x %d %v\n", index.Version, d.file.id, d.file.LowestCodeAddress(), d.supplement != nil)
	if d.file.id == nil {
		stat, err := os.Stat(d.file.path)
		if err != nil {
			return key, false
		}
		fmt.Fprintln(hash, d.file.path, stat.Size(), stat.ModTime().UnixNano())
	}
	// Tools edit debug information without changing the build id. A compressed section ends with its checksum.
	for _, name := range []string{".debug_info", ".debug_line", ".debug_str", ".debug_line_str"} {
		const sampled = 2 << 10
		stored := d.file.Raw(d.file.DebugSection(name))
		fmt.Fprintln(hash, len(stored))
		hash.Write(stored[:min(len(stored), sampled)])
		hash.Write(stored[max(len(stored)-sampled, 0):])
	}
	return index.Key(hash.Sum(nil)), true
}

// prepare gets ready for look-ups. Meanwhile, pending says which addresses are wanted from the nth on.
func (d *debugInfo) prepare(pending func(n int) []uint64) error {
	if d.index.Load() != nil {
		return nil
	}
	_, err := d.dwarf(pending)
	return err
}

func nothingPending(int) []uint64 { return nil }

func (d *debugInfo) dwarf(pending func(n int) []uint64) (*dwarf.Data, error) {
	d.once.Do(func() {
		d.err = workers.Guard(func() (err error) {
			d.data, err = d.read(pending)
			return err
		})
		if d.err == nil && d.cacheable && d.index.Load() == nil && d.finder.cache.Wants(d.key) {
			d.finder.beforeClosing(d.storeIndex)
		}
	})
	return d.data, d.err
}

func (d *debugInfo) read(pending func(n int) []uint64) (_ *dwarf.Data, err error) {
	sections := dwarf.Sections{
		OpenSplit: d.splitFiles, ShortNames: d.finder.shortNames, Declarations: d.finder.declarations,
		Origins: !d.finder.direct,
	}
	if d.supplement != nil {
		shared := d.finder.debugInfoOfSupplement(d.supplement)
		if sections.Supplement, err = shared.dwarf(nothingPending); err != nil {
			return nil, fmt.Errorf("%s: %w", d.supplement.path, err)
		}
	}
	return d.file.readDWARF(sections, pending)
}

// debugInfoOfSupplement is debugInfo for a file that has no supplement or index of its own.
func (f *finder) debugInfoOfSupplement(b *binary) *debugInfo {
	b.supplementOnce.Do(func() { b.asSupplement = &debugInfo{finder: f, file: b} })
	return b.asSupplement
}

func (d *debugInfo) storeIndex() {
	sections := d.data.Sections
	sections.Declarations = true
	sections.Origins = true
	d.finder.cache.Store(d.key, func(w io.Writer) error {
		return workers.Guard(func() error { return index.Write(d.finder.ctx, w, dwarf.New(sections), d.key) })
	})
}

func (d *debugInfo) lookup(dst []debuginfo.Frame, address uint64) (frames []debuginfo.Frame, start uint64, err error) {
	if x := d.index.Load(); x != nil {
		if workers.Guard(func() error { frames, start, err = x.Lookup(dst, address, d.finder.declarations); return err }) == nil {
			return frames, start, nil
		}
		if d.index.Swap(nil) != nil {
			d.finder.cache.Remove(d.key)
		}
	}
	data, err := d.dwarf(nothingPending)
	if err != nil {
		return dst, 0, err
	}
	return data.Lookup(dst, address)
}

// parsed is for what the index does not hold. It returns nil for a file without DWARF, whose debugInfo is nil.
func (d *debugInfo) parsed() (*dwarf.Data, error) {
	if d == nil {
		return nil, nil
	}
	return d.dwarf(nothingPending)
}

func (d *debugInfo) rows(dst []Row, low, high uint64) ([]Row, error) {
	data, err := d.parsed()
	if data == nil {
		return dst, err
	}
	return data.Rows(dst, low, high)
}
