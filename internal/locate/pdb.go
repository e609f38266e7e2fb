package locate

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/stackloom/stackloom/internal/format/pdb"
	"github.com/stackloom/stackloom/internal/pathname"
)

// A PDB is an opened program database, the debug file of Microsoft's compilers.
type PDB struct {
	*pdb.File
	Path string
}

// OpenPDB returns a PDB that is ready for look-ups. It gives pdb.ErrNotPDB for other files.
// If there is an id, that is checked before anything else is read.
func (s *store) OpenPDB(path string, id []byte) (*PDB, error) {
	data, err := s.mapped(path)
	if err != nil {
		return nil, err
	}
	file, err := pdb.Open(data)
	if err != nil {
		return nil, err
	}
	if len(id) > 0 && !file.Matches(id) {
		reason := fmt.Sprintf("%s is %s, but the build that ran needs %s", path, pdb.Key(file.ID()), pdb.Key(id))
		return nil, &Problem{Reason: reason, Remedy: RemedyPDB, Mismatch: true}
	}
	if err := file.Load(); err != nil {
		return nil, err
	}
	return &PDB{File: file, Path: path}, nil
}

// FindPDB adds the PDB to the files of a Windows module that has no DWARF. It goes on past those of other builds.
func (f *Finder) FindPDB(found *Files) {
	namesNoPDB := found.Image != nil && found.ID == nil
	if !found.Windows || found.Debug != nil || namesNoPDB {
		return
	}
	name, paths := f.pdbCandidates(found)
	for _, path := range paths {
		if f.tryPDB(path, found) {
			return
		}
	}
	path, err := f.fetchPDB(wantedPDB{name: name, id: found.ID})
	switch {
	case err == nil:
		f.tryPDB(path, found)
	case !errors.Is(err, fs.ErrNotExist):
		found.Problem = &Problem{Reason: "its PDB could not be downloaded: " + err.Error(), Remedy: RemedyPDB}
	}
}

func (f *Finder) pdbCandidates(found *Files) (name string, paths []string) {
	recorded := found.recordedPDB
	if found.Image != nil {
		recorded = found.Image.Links().PDB
	}
	name = pathname.Base(recorded)
	if found.Image != nil {
		paths = append(paths, pathname.Under(filepath.Dir(found.Image.Path), name))
	}
	var key string
	if len(found.ID) > 0 {
		key = pdb.Key(found.ID)
	}
	paths = append(paths, f.windowsCandidates(name, key)...)
	return name, append(paths, f.onThisMachine(recorded))
}

// tryPDB takes the file at path if it is the right one, and otherwise notes what is wrong with it.
func (f *Finder) tryPDB(path string, found *Files) bool {
	// The store would remember that a file is missing, while a download may yet put it there.
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	found.PDB, found.Problem = f.OpenPDB(path, found.ID)
	_, isExplained := errors.AsType[*Problem](found.Problem)
	if found.Problem != nil && !isExplained {
		reason := path + " cannot be used: " + pathname.Cause(found.Problem).Error()
		found.Problem = &Problem{Reason: reason, Remedy: RemedyPDB}
	}
	return found.PDB != nil
}
