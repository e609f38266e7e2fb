package symbol

import (
	"bytes"
	"cmp"
	debugelf "debug/elf"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/stackloom/stackloom/internal/format/elf"
	"github.com/stackloom/stackloom/internal/format/pdb"
	"github.com/stackloom/stackloom/internal/format/pe"
	"github.com/stackloom/stackloom/internal/pathname"
	"github.com/stackloom/stackloom/internal/workers"
)

// This file finds Windows images and their PDBs.

const remedyPDB = "pass the folder or symbol store with its PDB with --symbols, or set _NT_SYMBOL_PATH"

// openImage presents a PE file's sections as ELF ones too, so that MinGW's DWARF is read like any other.
func (s *store) openImage(path string) (*binary, error) {
	return s.once("\x00"+path, func() (*binary, error) {
		data, err := s.mapped(path)
		if err != nil {
			return nil, err
		}
		image, err := pe.Parse(data)
		if err != nil {
			return nil, err
		}
		view := &elf.File{Data: data, WordSize: image.WordSize}
		for _, section := range image.Sections {
			view.Sections = append(view.Sections, asELF(section, image.Base))
		}
		return &binary{File: view, image: image, store: s, path: path}, nil
	})
}

func asELF(s pe.Section, base uint64) elf.Section {
	section := elf.Section{Name: s.Name, Type: debugelf.SHT_PROGBITS, Flags: debugelf.SHF_ALLOC, Address: base + uint64(s.Address), Offset: uint64(s.Offset), Size: uint64(s.Size)}
	if s.Code {
		section.Flags |= debugelf.SHF_EXECINSTR
	}
	return section
}

func (s *store) openPDB(path string) (*pdb.File, error) {
	data, err := s.mapped(path)
	if err != nil {
		return nil, err
	}
	return pdb.Open(data)
}

var volume = regexp.MustCompile(`(?i)^((\\\?\?\\|\\\\\?\\)?[a-z]:|\\Device\\HarddiskVolume\d+)`)

// onThisMachine returns where a recorded path is, or "" if opening it could reach the network.
func (f *finder) onThisMachine(recorded string) string {
	if rest, ok := strings.CutPrefix(recorded, `\SystemRoot`); ok {
		recorded = cmp.Or(os.Getenv("SystemRoot"), `C:\Windows`) + rest
	}
	drive := volume.FindString(recorded)
	switch {
	case f.Sysroot != "":
		return pathname.Under(f.Sysroot, strings.ReplaceAll(recorded[len(drive):], `\`, "/"))
	case runtime.GOOS != "windows":
		return recorded
	case len(drive) > len(`\\?\c:`):
		return `\\?\GLOBALROOT` + recorded
	case drive == "" && strings.IndexAny(recorded, `\/`) == 0:
		return ""
	}
	return recorded
}

// windowsCandidates lists the places of a file in the user's folders and symbol stores, whatever the case of its name.
func (f *finder) windowsCandidates(name, key string) (paths []string) {
	for _, folder := range f.symbolPath().folders {
		if paths = append(paths, pathname.Under(folder, name)); key != "" {
			paths = append(paths, pathname.Under(folder, path.Join(name, key, name)), pathname.Under(folder, path.Join(name[:min(len(name), 2)], name, key, name)))
		}
	}
	return append(paths, f.windowsCatalogue()[strings.ToLower(name)]...)
}

func (f *finder) buildWindowsCatalogue() map[string][]string {
	byName := map[string][]string{}
	f.walk(func(path string) {
		if name := strings.ToLower(filepath.Base(path)); pathname.IsWindows(name) {
			byName[name] = append(byName[name], path)
		}
	})
	return byName
}

func (f *finder) findWindowsImage(spec *Spec) (*files, *Problem) {
	failure, key := &Problem{Reason: "neither the file nor its PDB was found", Remedy: remedyPDB}, ""
	if spec.Timestamp != 0 {
		key = fmt.Sprintf("%08X%x", spec.Timestamp, spec.Size)
	}
	recorded := f.onThisMachine(spec.Path)
	for _, path := range append(f.windowsCandidates(pathname.Base(spec.Path), key), recorded) {
		b, err := f.openImage(path)
		if err != nil {
			continue
		}
		id, _ := b.image.CodeView()
		var reason string
		switch {
		case len(spec.ID) > 0 && !bytes.Equal(id, spec.ID), len(spec.ID) == 0 && spec.Timestamp != 0 && spec.Timestamp != b.image.Timestamp:
			reason = path + " is of another build"
		case path == recorded && spec.Stale != "":
			reason = spec.Stale
		default:
			return &files{image: b, id: id, unverified: len(spec.ID) == 0 && spec.Timestamp == 0 && (path != recorded || !spec.Confirmed)}, nil
		}
		failure = &Problem{Reason: reason, Remedy: remedyPDB, Mismatch: true}
	}
	return &files{id: spec.ID, unverified: len(spec.ID) == 0}, failure
}

// PlaceImage returns the size in memory of a Windows binary, and how far from its base a file offset is loaded.
func (r *Resolver) PlaceImage(path string, offset uint64) (fromBase, size uint64, ok bool) {
	_ = workers.Guard(func() error { // a file that cannot be read is not placed
		if found, _ := r.finder.findWindowsImage(&Spec{Path: path}); found.image != nil {
			var address uint32
			address, ok = found.image.image.Address(offset)
			fromBase, size = uint64(address), uint64(found.image.image.Size)
		}
		return nil
	})
	return fromBase, size, ok
}

// findPDB goes on past those of other builds. Identity is checked before anything else is read.
func (f *finder) findPDB(spec *Spec, found *files) (_ *pdb.File, at string, problem *Problem) {
	recorded := cmp.Or(spec.PDB, strings.TrimSuffix(spec.Path, path.Ext(spec.Path))+".pdb")
	if found.image != nil {
		if _, recorded = found.image.image.CodeView(); found.id == nil {
			return nil, "", nil
		}
	}
	name, key := pathname.Base(recorded), ""
	if len(found.id) > 0 {
		key = pdb.Key(found.id)
	}
	paths := append(f.windowsCandidates(name, key), f.onThisMachine(recorded))
	if found.image != nil {
		paths = slices.Insert(paths, 0, pathname.Under(filepath.Dir(found.image.path), name))
	}
	use := func(path string) *pdb.File {
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() { // a download may yet put it there
			return nil
		}
		file, err := f.openPDB(path)
		if err == nil && key != "" && !file.Matches(found.id) {
			problem = &Problem{Reason: fmt.Sprintf("%s is %s, but the build that ran needs %s", path, pdb.Key(file.ID()), key), Remedy: remedyPDB, Mismatch: true}
			return nil
		} else if err == nil {
			err = file.Load()
		}
		if err != nil {
			problem = &Problem{Reason: path + " cannot be used: " + pathname.Cause(err).Error(), Remedy: remedyPDB}
			return nil
		}
		problem = nil
		return file
	}
	for _, path := range paths {
		if file := use(path); file != nil {
			return file, path, nil
		}
	}
	if path, err := f.downloadPDB(name, found.id); err == nil {
		file := use(path)
		return file, path, problem
	} else if !errors.Is(err, fs.ErrNotExist) {
		problem = &Problem{Reason: "its PDB could not be downloaded: " + err.Error(), Remedy: remedyPDB}
	}
	return nil, "", problem
}
