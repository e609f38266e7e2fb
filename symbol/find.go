package symbol

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/stackloom/stackloom/internal/cache"
	"github.com/stackloom/stackloom/internal/debuginfod"
	"github.com/stackloom/stackloom/internal/format/elf"
	"github.com/stackloom/stackloom/internal/pathname"
)

const (
	remedySupply = "pass the folder that holds the build that ran with --symbols, or a copy of its file system with --sysroot"
	remedyDebug  = "install its debug package, or pass the folder with its debug file with --symbols"
)

// files is what was found for a module. Either binary may be nil, and they may be the same.
type files struct {
	image, debug *binary
	id           []byte
	at           uint64 // where the image starts in its archive
	// Without segments to go by, offsets are turned into addresses by adding bias.
	biased     bool
	bias       uint64
	unverified bool
	problem    error              // what limits the names
	ticket     *debuginfod.Ticket // for the debug file, if a server is to be asked
}

func (f *files) paths() (paths []string) {
	if f.image != nil {
		paths = append(paths, f.image.path)
	}
	if f.debug != nil && !slices.Contains(paths, f.debug.path) {
		paths = append(paths, f.debug.path)
	}
	return paths
}

// address turns a file offset into an address of the binary.
func (f *files) address(offset uint64) (uint64, bool) {
	if f.biased {
		return offset + f.bias, true
	}
	return f.image.Address(offset - f.at)
}

// addresses converts offsets in place.
func (f *files) addresses(offsets []uint64) []uint64 {
	for i, offset := range offsets {
		offsets[i], _ = f.address(offset)
	}
	return offsets
}

// A finder looks for files and verifies them before anything is parsed.
type finder struct {
	Options
	store
	catalogue        func() []catalogued
	windowsCatalogue func() map[string][]string // by lower-case name
	symbolPath       func() symbolPath
	cache            cache.Cache
	server           *debuginfod.Client // nil without any

	shortNames, declarations bool
	splitPackage             string
	direct                   bool // it serves an Object, which answers as other symbolizers do
}

func newFinder(ctx context.Context, options Options) *finder {
	f := &finder{Options: options, store: store{ctx: ctx}}
	if f.cache.Dir = options.Cache; options.Download {
		f.server = debuginfod.FromEnvironment()
	}
	f.Paths = append([]string(nil), options.Paths...)
	f.catalogue = sync.OnceValue(f.buildCatalogue)
	f.windowsCatalogue, f.symbolPath = sync.OnceValue(f.buildWindowsCatalogue), sync.OnceValue(f.readSymbolPath)
	return f
}

// find returns the files on this machine. Only a missing image is downloaded at once, as unwinding waits for it.
func (f *finder) find(spec *Spec) (*files, error) {
	found, err := f.findImage(spec)
	if err != nil {
		found = &files{id: spec.ID}
	}
	if err != nil && f.server != nil && len(spec.ID) > 0 {
		if image, downloadErr := f.download(f.server.Join(true), spec.ID, debuginfod.Executable); downloadErr == nil && mismatch(spec, image, 0) == "" {
			found, err = &files{image: image, id: image.id}, nil
		}
	}
	f.findDebugFiles(spec, found)
	if spec.FromBase && found.image != nil {
		found.biased, found.bias = true, found.image.BaseAddress()
	}
	return found, err
}

func (f *finder) findDebugFiles(spec *Spec, found *files) {
	if found.image != nil && found.image.hasDWARF() {
		found.debug = found.image
		return
	}
	if found.debug, found.problem = f.findDebug(spec, found); found.debug != nil && found.debug.hasDWARF() {
		return
	}
	if found.debug == nil && found.image != nil {
		var err error
		if found.debug, err = found.image.miniDebugInfo(); err != nil {
			found.problem = &Problem{Reason: "its .gnu_debugdata is damaged: " + err.Error(), Remedy: remedyDebug}
		}
	}
	if f.server != nil && len(found.id) > 0 {
		found.ticket = f.server.Join(false)
	}
}

// placeWithoutImage reports whether the debug file alone can name the mapping.
func (f *files) placeWithoutImage(spec *Spec) bool {
	if f.debug != nil {
		if spec.FromBase {
			f.bias, f.biased = f.debug.BaseAddress(), true
			return true
		}
		f.bias, f.biased = f.debug.CodeBias(spec.Offset, spec.Size)
		f.problem = &Problem{Reason: "only its debug file was found, which names frames but cannot unwind them", Remedy: remedySupply}
	}
	return f.biased
}

// findImage goes on past wrong files. If none is right, it reports the most telling failure.
func (f *finder) findImage(spec *Spec) (*files, error) {
	failure := &Problem{Reason: "the file is missing", Remedy: remedySupply}
	try := func(b *binary, at uint64, recorded bool) *files {
		reason := mismatch(spec, b, at)
		if reason == "" && recorded {
			reason = spec.Stale
		}
		if reason == "" {
			return &files{image: b, id: b.id, at: at, biased: spec.Absolute, unverified: len(spec.ID) == 0 && (!recorded || !spec.Confirmed)}
		}
		if !recorded {
			reason = b.path + ": " + reason
		}
		if !failure.Mismatch {
			failure = &Problem{Reason: reason, Remedy: remedySupply, Mismatch: true}
		}
		return nil
	}
	for c := range f.imageCandidates(spec) {
		b, err := f.open(c.path)
		at := uint64(0)
		if errors.Is(err, elf.ErrNotELF) && pathname.IsArchive(spec.Path) {
			b, at, err = f.openInArchive(c.path, spec.Offset, spec.Size)
		}
		switch {
		case err == nil && (b.HasCode() || spec.Absolute):
			if found := try(b, at, c.recorded); found != nil {
				return found, nil
			}
		case err != nil && !errors.Is(err, fs.ErrNotExist) && !failure.Mismatch && strings.HasSuffix(c.path, pathname.Base(spec.Path)) && !errors.Is(err, syscall.ENOTDIR):
			failure.Reason = c.path + " cannot be used: " + pathname.Cause(err).Error()
		}
	}
	if spec.Memory != nil {
		if b, err := f.parse(spec.Path, spec.Memory()); err == nil {
			if found := try(b, spec.MemoryAt, true); found != nil {
				return found, nil
			}
		}
	}
	return nil, failure
}

// mismatch says why b cannot be the module's image, or returns "".
func mismatch(spec *Spec, b *binary, at uint64) string {
	switch {
	case len(spec.ID) > 0 && b.id == nil:
		return fmt.Sprintf("the file has no build id, but the one that ran had %x", spec.ID)
	case len(spec.ID) > 0 && !elf.SameBuildID(b.id, spec.ID):
		return fmt.Sprintf("the file has build id %x, but the one that ran had %x", b.id, spec.ID)
	case spec.Layout == ExactLayout && !b.Fits(spec.Offset-at, spec.Size), spec.Layout == PartOfLayout && !b.Covers(spec.Offset-at, spec.Size):
		return "the file's segments do not fit the mapping that was recorded"
	}
	return ""
}

// findDebug returns a file with DWARF or, failing that, one with a symbol table.
func (f *finder) findDebug(spec *Spec, found *files) (debug *binary, problem error) {
	var imagePath, link string
	var crc uint32
	if found.image != nil {
		imagePath = found.image.path
		link, crc = found.image.DebugLink()
	}
	for c := range f.debugCandidates(spec, found.id, imagePath, link) {
		switch b, err := f.open(c.path); {
		case err != nil || b == found.image:
		case len(found.id) > 0 && !elf.SameBuildID(b.id, found.id), len(found.id) == 0 && (link == "" || crc32.ChecksumIEEE(b.Data) != crc):
			problem = &Problem{Reason: "its debug file " + b.path + " belongs to another build", Remedy: remedyDebug}
		case b.hasDWARF():
			return b, nil
		case debug == nil && b.Symtab().Len() > 1:
			debug = b
		}
	}
	return debug, problem
}
