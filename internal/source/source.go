// Package source finds and reads the source files that a profile names, and says if one is not what was built.
package source

import (
	"bytes"
	"crypto"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stackloom/stackloom/internal/format/debuginfo"
	"github.com/stackloom/stackloom/internal/memo"
	"github.com/stackloom/stackloom/internal/reopen"
	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/profile"
)

// Options says where source files are sought, besides the paths that the compiler saw.
type Options struct {
	Maps    []Map
	Sysroot string
}

// A Status says how far a file can be trusted. They are ordered from the least useful to the most.
type Status uint8

// The statuses. Only the last three come with lines.
const (
	Missing   Status = iota
	Withheld         // it is not evidently source code
	Differs          // its checksum is not that of the file that was built
	Newer            // there is no checksum, and it was written after the binary
	Unchecked        // there is no checksum, and nothing speaks against it
	Verified         // its checksum is that of the file that was built
)

// A File is the outcome of seeking a source file.
type File struct {
	Path   string // as the profile has it
	Found  string // where it is on this machine; empty if it is Missing
	Status Status
	// Lines are fit for a terminal or a page: without their ends, with tabs expanded and control characters escaped.
	Lines []string

	mapped  []string // where the user's maps put it
	hasMaps bool     // the user gave some, whether or not they fit
}

// IsNamedCopy reports whether the file was found where one of the user's maps puts it.
func (f *File) IsNamedCopy() bool { return slices.Contains(f.mapped, f.Found) }

// Line returns the text of a line, counted from 1, or "" if there is none.
func (f *File) Line(number uint32) string {
	if number < 1 || uint64(number) > uint64(len(f.Lines)) {
		return ""
	}
	return f.Lines[number-1]
}

// Caveat says why the file has no lines or may have the wrong ones, with the remedy. It is "" if all is well.
// It may quote a path from the profile, which has not been made printable.
func (f *File) Caveat() string {
	switch f.Status {
	case Missing:
		return f.whyMissing() + ": " + remedyForMissing(f.Path) + "."
	case Withheld:
		return "The file is not shown, as it is not evidently source code: open it in an editor."
	case Differs:
		return fmt.Sprintf("The file is not shown, as the checksum of %s is not that of the file that was built: "+
			"check out the source that was built, or name a copy of it with --source-map FROM=TO.", f.Found)
	case Newer:
		if f.IsNamedCopy() {
			return "The copy is newer than the binary, so its lines are right only if it is the source that was built."
		}
		return "The file is newer than the binary, so its lines may have moved: check out the source that was built."
	}
	return ""
}

func (f *File) whyMissing() string {
	switch {
	case len(f.mapped) > 0:
		return "The file is not at " + f.mapped[0] + ", where --source-map puts it"
	case f.hasMaps:
		return "The file is not on this machine, and no FROM of --source-map matches its path"
	}
	return "The file is not on this machine"
}

// A Finder reads the source files of one profile, each once. Goroutines may share it.
type Finder struct {
	profile  *profile.Profile
	binaries *reopen.Binaries
	options  Options
	files    memo.Map[fileKey, *File]
}

type fileKey struct {
	module profile.ModuleID
	path   string
}

// NewFinder returns a finder that takes checksums from the profile's binaries.
func NewFinder(p *profile.Profile, binaries *reopen.Binaries, options Options) *Finder {
	return &Finder{profile: p, binaries: binaries, options: options}
}

// OfPlace returns the file of a place by line.
func (f *Finder) OfPlace(place profile.Place) *File {
	for i := range f.profile.Frames {
		frame := &f.profile.Frames[i]
		for _, line := range frame.Lines {
			if line.File == place.File && f.profile.ModuleName(frame.Module) == place.Module {
				return f.At(frame.Module, frame.Address, place.File)
			}
		}
	}
	return f.At(profile.NoModule, 0, place.File)
}

// At returns a file from which the code at an address of a module was compiled.
// The path must come from the profile or its binaries, never from a request.
func (f *Finder) At(module profile.ModuleID, address uint64, path string) *File {
	return f.files.Value(fileKey{module, path}, func() *File {
		best := &File{Path: path}
		// A checksum may take unpacking the DWARF, which is in vain if there is no file to check.
		built := sync.OnceValue(func() build { return f.buildOf(module, address, path) })
		mapped := f.mapped(path)
		for _, candidate := range slices.Concat(mapped, f.usualPlaces(module, path)) {
			file := load(path, candidate, built)
			if file.Status > best.Status {
				best = file
			}
			if best.Status >= Newer {
				break
			}
		}
		best.mapped = mapped
		best.hasMaps = len(f.options.Maps) > 0
		return best
	})
}

// A build is what is known of a source file as it was compiled. What is not known is zero.
type build struct {
	checksum debuginfo.Checksum
	time     time.Time
}

func (f *Finder) buildOf(module profile.ModuleID, address uint64, path string) (b build) {
	binary, err := f.binaries.Open(module)
	if err != nil { // a file that was written after the recording is newer than what ran
		for _, input := range f.profile.Inputs {
			if input.Start.After(b.time) {
				b.time = input.Start
			}
		}
		return b
	}
	if !isOfToolchain(path) { // which is installed whenever, and then never edited
		b.time = binary.Written
	}
	if strings.HasSuffix(path, ".go") { // Go notes no checksums, and its DWARF is slow to unpack
		return b
	}
	_ = workers.Guard(func() error { // a binary that cannot be read has no checksum
		b.checksum = binary.Checksum(address, path)
		return nil
	})
	return b
}

func load(path, candidate string, built func() build) *File {
	data, written, err := read(candidate)
	if errors.Is(err, errNotSource) {
		return &File{Path: path, Found: candidate, Status: Withheld}
	}
	if err != nil {
		return &File{Path: path}
	}
	file := &File{Path: path, Found: candidate, Status: built().judge(data, written)}
	if file.Status != Differs {
		file.Lines = splitLines(data)
	}
	return file
}

func (b build) judge(data []byte, written time.Time) Status {
	switch {
	case b.checksum.Sum != "" && hasChecksum(data, b.checksum):
		return Verified
	case b.checksum.Sum != "":
		return Differs
	case !b.time.IsZero() && written.After(b.time):
		return Newer
	}
	return Unchecked
}

// hasChecksum allows for other line ends and for a byte order mark, which differ between checkouts and move no line.
func hasChecksum(data []byte, want debuginfo.Checksum) bool {
	unix := bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	windows := bytes.ReplaceAll(unix, []byte("\n"), []byte("\r\n"))
	for _, form := range [][]byte{data, unix, windows} {
		withoutMark := bytes.TrimPrefix(form, []byte(byteOrderMark))
		if digest(want.Hash, form) == want.Sum || digest(want.Hash, withoutMark) == want.Sum {
			return true
		}
	}
	return false
}

func digest(hash crypto.Hash, data []byte) string {
	switch hash {
	case crypto.MD5:
		sum := md5.Sum(data)
		return string(sum[:])
	case crypto.SHA1:
		sum := sha1.Sum(data)
		return string(sum[:])
	}
	sum := sha256.Sum256(data)
	return string(sum[:])
}
