package locate

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/stackloom/stackloom/internal/host"
	"github.com/stackloom/stackloom/internal/object"
	"github.com/stackloom/stackloom/internal/pathname"
)

// errNotMappable is said of a file that cannot have been mapped in parts, as the loader of Linux does it.
var errNotMappable = errors.New("not an ELF file")

// A candidate is a place where an image may be.
type candidate struct {
	path     string
	recorded bool // it is the recorded path on this machine, rather than a copy
}

// An imageSearch goes on past wrong files, and keeps the most telling failure.
type imageSearch struct {
	wanted  *Binary
	failure *Problem
}

func (f *Finder) findImage(wanted *Binary) *Files {
	search := imageSearch{wanted: wanted, failure: &Problem{Reason: "the file is missing", Remedy: RemedyImage}}
	_, isGenerated := wanted.Placement.(Generated)
	for place := range f.imageCandidates(wanted) {
		image, at, err := f.openImage(wanted, place.path)
		if err != nil {
			search.noteUnusable(place.path, err)
			continue
		}
		if !image.HasCode() && !isGenerated { // it is a debug file
			continue
		}
		if found := search.accept(image, at, place); found != nil {
			return found
		}
	}
	if found := search.acceptCopy(); found != nil {
		return found
	}
	return &Files{ID: wanted.ID, missing: search.failure}
}

// openImage also returns where the image starts in the file at path.
func (f *Finder) openImage(wanted *Binary, path string) (*File, uint64, error) {
	image, err := f.Open(path)
	isUnknown := errors.Is(err, object.ErrUnknownFormat)
	mapping, isPart := wanted.Placement.(Part)
	switch {
	case isUnknown && isPart && pathname.IsArchive(wanted.Path):
		return f.openInArchive(path, mapping)
	case isUnknown, err == nil && image.Header().Windows && !wanted.mayBeWhole():
		return nil, 0, errNotMappable
	}
	return image, 0, err
}

// noteUnusable heeds only a file that is there, and has the wanted name.
func (s *imageSearch) noteUnusable(path string, err error) {
	isAbsent := errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
	if !isAbsent && !s.failure.Mismatch && strings.HasSuffix(path, pathname.Base(s.wanted.Path)) {
		s.failure.Reason = path + " cannot be used: " + pathname.Cause(err).Error()
	}
}

// accept returns nil unless the image can be the one that ran.
func (s *imageSearch) accept(image *File, at uint64, place candidate) *Files {
	reason := mismatch(s.wanted, image, at)
	if reason == "" && place.recorded {
		reason = s.wanted.AtPath.Differs
	}
	if reason == "" {
		found := filesOf(image)
		found.At = at
		isConfirmed := place.recorded && s.wanted.AtPath.Same
		found.Unverified = len(s.wanted.ID) == 0 && !isConfirmed
		return found
	}
	if !place.recorded {
		reason = image.Path + ": " + reason
	}
	if !s.failure.Mismatch {
		s.failure = &Problem{Reason: reason, Remedy: RemedyImage, Mismatch: true}
	}
	return nil
}

func (s *imageSearch) acceptCopy() *Files {
	if s.wanted.Copy == nil {
		return nil
	}
	image, err := parse(s.wanted.Path, s.wanted.Copy.Read())
	if err != nil || image.Header().Windows && !s.wanted.mayBeWhole() {
		return nil
	}
	return s.accept(image, s.wanted.Copy.At, candidate{recorded: true})
}

// mismatch says why a file cannot be the wanted image, or returns "".
func mismatch(wanted *Binary, image *File, at uint64) string {
	id := image.Header().ID
	mapping, isPart := wanted.Placement.(Part)
	switch {
	case len(wanted.ID) > 0 && id == nil:
		return fmt.Sprintf("the file has no build id, but the one that ran had %x", wanted.ID)
	case len(wanted.ID) > 0 && !object.SameID(id, wanted.ID):
		return fmt.Sprintf("the file has build id %x, but the one that ran had %x", id, wanted.ID)
	case isPart && !mapping.fits(image, at):
		return "the file's segments do not fit the mapping that was recorded"
	}
	return ""
}

// imageCandidates yields the user's folders first, then the recorded path, and then the places by build id.
func (f *Finder) imageCandidates(wanted *Binary) iter.Seq[candidate] {
	name := pathname.Base(wanted.Path)
	var supplied, byID []string
	for _, folder := range f.options.Paths {
		supplied = append(supplied, pathname.Under(folder, wanted.Path), pathname.Under(folder, name))
	}
	if f.options.Sysroot != "" {
		supplied = append(supplied, f.underSysroot(wanted.Path))
	}
	for _, idPath := range idPaths(wanted.ID) {
		for _, folder := range append(slices.Clone(f.options.Paths), host.PerfCache()) {
			place := filepath.Join(folder, idPath)
			byID = append(byID, filepath.Join(place, "elf"), filepath.Join(place, "vdso"), place)
		}
	}
	return func(yield func(candidate) bool) {
		for _, path := range supplied {
			if !yield(candidate{path: path}) {
				return
			}
		}
		triesRecorded := f.options.Sysroot == "" && wanted.Copy == nil
		if triesRecorded && !yield(candidate{path: pathname.Local(wanted.Path), recorded: true}) {
			return
		}
		for path := range f.thenCatalogued(byID, wanted.ID, name) {
			if !yield(candidate{path: path}) {
				return
			}
		}
	}
}
