// Package savednames is the names of a recording's sampled addresses, in the form in which
// they travel inside the recording. With them it opens after a rebuild, and on any machine.
//
// docs/formats.md describes the bytes.
package savednames

import (
	"cmp"
	"hash/crc32"
	"slices"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/symbol"
	"github.com/stackloom/stackloom/unwind"
)

// A Key tells a module from the others of its recording. It holds only what the records say.
type Key struct {
	Path                      string
	BuildID                   string
	Device, Inode, Generation uint64
	// Place tells apart what has no file: it is the address of a part of the kernel,
	// the word size of a vDSO, or the process that generated the code.
	Place uint64
}

// A Module is what was known of one binary, or of the generated code of one process, when the recording ended.
type Module struct {
	Key  Key
	Info profile.ModuleInfo
	// CodeSum is a checksum of the instructions at the sites, for a binary without a build id. It is 0 for others.
	CodeSum uint32
	Sites   []Site // by offset
}

// A Site is an address that some stack has.
type Site struct {
	Offset  cpu.FileOffset
	Linkage unwind.Linkage
	// Answers is never empty. It has several, oldest first, where a runtime reused the address for other code.
	Answers []Answer
}

// An Answer names a site from a time on. The first of a site also holds before its time.
type Answer struct {
	Since int64
	symbol.Result
}

// Find returns the site at an offset, or nil. The module may be nil.
func (m *Module) Find(offset cpu.FileOffset) *Site {
	if m == nil {
		return nil
	}
	at, found := slices.BinarySearchFunc(m.Sites, offset, func(site Site, offset cpu.FileOffset) int {
		return cmp.Compare(site.Offset, offset)
	})
	if !found {
		return nil
	}
	return &m.Sites[at]
}

// NamesAll reports whether every site has a name. The module may be nil.
func (m *Module) NamesAll() bool {
	if m == nil {
		return false
	}
	return !slices.ContainsFunc(m.Sites, func(site Site) bool { return site.Answers[0].Status != profile.NameFound })
}

// SumCode returns the checksum of the instructions that a binary has at the module's sites. It is never 0.
// Unlike a checksum of the file, it is the same for a stripped binary and for its copy with debug information.
func (m *Module) SumCode(image []byte) uint32 {
	const longestInstruction = 15
	var sum uint32
	for i := range m.Sites {
		code := image[min(m.Sites[i].Offset, cpu.FileOffset(len(image))):]
		sum = crc32.Update(sum, crc32.IEEETable, code[:min(len(code), longestInstruction)])
	}
	return max(sum, 1)
}
