package unwind

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/object"
	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/profile"
)

// Files supplies a module's bytes when a stack first passes through it.
// They must stay valid for as long as the module is used.
type Files interface {
	// Image returns the ELF file that was mapped, or nil if it is not at hand.
	// For one that is stored inside an archive, at is where. It may also be a
	// Windows binary, whose offsets count from its base.
	Image() (data []byte, at uint64)
	// DebugFiles returns its separate debug files, which may hold .debug_frame.
	// It is called only if the image leaves an address undescribed.
	DebugFiles() [][]byte
	// Generated reports whether the code was made at run time. Such a module's
	// offsets are addresses, and where it has no image frame pointers are followed.
	Generated() bool
}

// A Module is the unwind information of one binary, read lazily.
// Goroutines and address spaces may share it, and it needs no closing.
type Module struct {
	id        uint32
	files     Files
	generated bool

	image      func() (*image, error)
	debugFiles func() []*image
}

var moduleCount atomic.Uint32

// ELF is the Files of a binary that is in memory and has no separate debug file.
type ELF []byte

// Image implements Files.
func (e ELF) Image() ([]byte, uint64) { return e, 0 }

// DebugFiles implements Files.
func (e ELF) DebugFiles() [][]byte { return nil }

// Generated implements Files.
func (e ELF) Generated() bool { return false }

// NewModule returns a module whose bytes come from files.
func NewModule(files Files) *Module {
	m := &Module{id: moduleCount.Add(1), files: files, generated: files.Generated()}
	if provider, ok := files.(object.Provider); ok {
		m.shareFilesOf(provider)
		return m
	}
	m.image = sync.OnceValues(func() (*image, error) { return openImage(files.Image()) })
	m.debugFiles = sync.OnceValue(func() (images []*image) {
		for _, data := range files.DebugFiles() {
			if debug, err := openImage(data, 0); err == nil {
				images = append(images, debug)
			}
		}
		return images
	})
	return m
}

// shareFilesOf takes the files that naming has parsed, so that neither indexes a file again.
func (m *Module) shareFilesOf(provider object.Provider) {
	m.image = sync.OnceValues(func() (*image, error) {
		file, at := provider.Object()
		if file == nil {
			return nil, errNoImage
		}
		return newImage(file, at), nil
	})
	m.debugFiles = sync.OnceValue(func() []*image {
		if file := provider.DebugObject(); file != nil {
			return []*image{newImage(file, 0)}
		}
		return nil
	})
}

// Files returns what the module was made from.
func (m *Module) Files() Files { return m.files }

var errNoImage = errors.New("no image")

// An image is an object file, with what the unwinder asks of it most often.
// Its addresses, which are plain numbers here, are those that it was linked for, and not those of a process.
type image struct {
	object.File
	at     uint64 // where it starts in its archive
	arch   cpu.Arch
	tables *object.UnwindTables
}

func openImage(data []byte, at uint64) (*image, error) {
	if data == nil {
		return nil, errNoImage
	}
	file, err := object.Parse(data)
	if err != nil {
		return nil, err
	}
	return newImage(file, at), nil
}

func newImage(file object.File, at uint64) *image {
	return &image{File: file, at: at, arch: file.Header().Arch, tables: file.UnwindTables()}
}

// windows returns the image if it is a Windows binary, and else nil.
func (m *Module) windows() *image {
	if im, err := m.image(); err == nil && im.Header().Windows {
		return im
	}
	return nil
}

// locate returns the image and the address in it of a file offset.
func (m *Module) locate(offset cpu.FileOffset) (*image, uint64, profile.Stop) {
	im, err := m.image()
	switch {
	case errors.Is(err, errNoImage):
		return nil, 0, profile.NoUnwindInfo
	case err != nil, im.Header().Windows: // which is described by its offsets
		return nil, 0, profile.BadELF
	case m.generated:
		return im, uint64(offset), proceed
	}
	if address, ok := im.Address(uint64(offset) - im.at); ok {
		return im, address, proceed
	}
	return nil, 0, profile.NoUnwindInfo
}

// tryReading runs read, which looks for evidence in mapped files. A file that has become
// unreadable ends it early, and so proves nothing.
func tryReading(read func()) {
	_ = workers.Guard(func() error {
		read()
		return nil
	})
}
