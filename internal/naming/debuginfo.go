package naming

import (
	"crypto/sha256"
	"fmt"
	"io"
	"iter"
	"os"
	"sync"
	"sync/atomic"

	"github.com/stackloom/stackloom/internal/format/debuginfo"
	"github.com/stackloom/stackloom/internal/format/dwarf"
	"github.com/stackloom/stackloom/internal/index"
	"github.com/stackloom/stackloom/internal/locate"
	"github.com/stackloom/stackloom/internal/workers"
)

// costlyInfoSize is the size of .debug_info from which an index is worth its upkeep.
const costlyInfoSize = 128 << 10

// debugInfo answers from a file's cached index if there is a sound one, and else from its DWARF.
type debugInfo struct {
	reader    *Reader
	file      *locate.File
	imagePath string

	supplement *locate.File
	problem    error // that the supplement is missing
	key        index.Key
	cacheable  bool
	index      atomic.Pointer[index.Index]

	once sync.Once
	data *dwarf.Data
	err  error
}

// debugInfoOf returns the one reader of a file's DWARF.
func (r *Reader) debugInfoOf(file *locate.File, imagePath string) *debugInfo {
	return r.debugInfos.Value(file, func() *debugInfo {
		d := &debugInfo{reader: r, file: file, imagePath: imagePath}
		d.supplement, d.problem = r.finder.FindSupplement(file)
		d.key, d.cacheable = d.cacheKey()
		if d.cacheable {
			d.openIndex()
		}
		return d
	})
}

// supplementOf is debugInfoOf for a file that has no supplement or index of its own.
func (r *Reader) supplementOf(file *locate.File) *debugInfo {
	return r.supplements.Value(file, func() *debugInfo { return &debugInfo{reader: r, file: file} })
}

// cacheKey returns a key that changes with the build, and with the debug information that is at hand for it.
func (d *debugInfo) cacheKey() (key index.Key, cacheable bool) {
	info, err := d.file.PackedDWARF(".debug_info")
	if err != nil || info.Size < costlyInfoSize || d.reader.cache.Dir == "" || d.reader.direct.Prefer == ShortNames {
		return key, false
	}
	id := d.file.Header().ID
	hash := sha256.New()
	fmt.Fprintf(hash, "%d %x %d %v\n", index.Version, id, d.file.LowestCodeAddress(), d.supplement != nil)
	if id == nil || d.file.Header().Windows { // MinGW need not give each build its own id
		stat, err := os.Stat(d.file.Path)
		if err != nil {
			return key, false
		}
		fmt.Fprintln(hash, d.file.Path, stat.Size(), stat.ModTime().UnixNano())
	}
	// Tools edit debug information without changing the build id. A compressed section ends with its checksum.
	for _, name := range []string{".debug_info", ".debug_line", ".debug_str", ".debug_line_str"} {
		const sampled = 2 << 10
		stored := d.file.StoredDWARF(name)
		fmt.Fprintln(hash, len(stored))
		hash.Write(stored[:min(len(stored), sampled)])
		hash.Write(stored[max(len(stored)-sampled, 0):])
	}
	return index.Key(hash.Sum(nil)), true
}

func (d *debugInfo) openIndex() {
	region := d.reader.cache.Open(d.key)
	if region == nil {
		return
	}
	d.reader.finder.Keep(region)
	_ = workers.Guard(func() error { // an index that cannot be opened is as good as none
		opened, err := index.Open(region.Data, d.key)
		d.index.Store(opened)
		return err
	})
}

func (d *debugInfo) storeIndex() {
	sections := d.data.Sections
	sections.Declarations = true
	sections.Origins = true
	d.reader.cache.Store(d.key, func(w io.Writer) error {
		return workers.Guard(func() error { return index.Write(d.reader.ctx, w, dwarf.New(sections), d.key) })
	})
}

// prepare gets ready for look-ups. Here and below, pending gives addresses.
func (d *debugInfo) prepare(pending Pending) error {
	if d.index.Load() != nil {
		return nil
	}
	_, err := d.dwarf(pending)
	return err
}

func (d *debugInfo) dwarf(pending Pending) (*dwarf.Data, error) {
	d.once.Do(func() {
		d.err = workers.Guard(func() (err error) {
			d.data, err = d.read(pending)
			return err
		})
		if d.err == nil && d.cacheable && d.index.Load() == nil && d.reader.cache.Wants(d.key) {
			d.reader.indexOnClosing(d)
		}
	})
	return d.data, d.err
}

// indexOnClosing puts off making an index until nobody is waiting for answers.
func (r *Reader) indexOnClosing(d *debugInfo) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unindexed = append(r.unindexed, d)
}

func (d *debugInfo) read(pending Pending) (*dwarf.Data, error) {
	sections := dwarf.Sections{
		OpenSplit:    d.splitFiles,
		ShortNames:   d.reader.direct.Prefer == ShortNames,
		Declarations: d.reader.direct.Declarations,
		Origins:      d.reader.forProfile,
	}
	if d.supplement != nil {
		shared, err := d.reader.supplementOf(d.supplement).dwarf(nothingPending)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", d.supplement.Path, err)
		}
		sections.Supplement = shared
	}
	return d.readSections(sections, pending)
}

// splitFiles yields the packages and .dwo files that may hold a split unit.
func (d *debugInfo) splitFiles(directory, name string) iter.Seq[*dwarf.SplitFile] {
	unit := locate.SplitUnit{
		Directory: directory,
		Name:      name,
		ImagePath: d.imagePath,
		DebugPath: d.file.Path,
		Package:   d.reader.direct.Package,
	}
	return func(yield func(*dwarf.SplitFile) bool) {
		for file := range d.reader.finder.SplitFiles(unit) {
			split := d.reader.splitFiles.Value(file, func() *dwarf.SplitFile { return readSplitFile(file) })
			if !yield(split) {
				return
			}
		}
	}
}

func readSplitFile(file *locate.File) *dwarf.SplitFile {
	read := func(name string) []byte {
		contents, _ := file.DWARF(name) // a damaged file then holds no unit with the right id
		return contents
	}
	return &dwarf.SplitFile{
		Info:       read(".debug_info.dwo"),
		Abbrev:     read(".debug_abbrev.dwo"),
		Str:        read(".debug_str.dwo"),
		StrOffsets: read(".debug_str_offsets.dwo"),
		Rnglists:   read(".debug_rnglists.dwo"),
		Index:      read(".debug_cu_index"),
	}
}

// lookup drops an index that turns out to be damaged, and goes on with the DWARF.
func (d *debugInfo) lookup(dst []debuginfo.Frame, address uint64) (frames []debuginfo.Frame, start uint64, err error) {
	if cached := d.index.Load(); cached != nil {
		err = workers.Guard(func() (err error) {
			frames, start, err = cached.Lookup(dst, address, d.reader.direct.Declarations)
			return err
		})
		if err == nil {
			return frames, start, nil
		}
		if d.index.Swap(nil) != nil {
			d.reader.cache.Remove(d.key)
		}
	}
	data, err := d.dwarf(nothingPending)
	if err != nil {
		return dst, 0, err
	}
	return data.Lookup(dst, address)
}
