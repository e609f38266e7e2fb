package resolve_test

import (
	"bytes"
	"cmp"
	"debug/elf"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stackloom/stackloom/internal/locate"
	"github.com/stackloom/stackloom/internal/resolve"
	"github.com/stackloom/stackloom/internal/testenv"
	"github.com/stackloom/stackloom/profile"
)

// A tree is the contents of files, by path.
type tree map[string][]byte

// A search is for a program that ran from bin/. The user has named symbols/, and perf's cache is cache/.
type search struct {
	files   tree
	name    string // of the program, if that is not "app"
	id      []byte
	differs string // how the file in bin/ is known to be another one
	want    string // the module's status, and whether lines are known
	reason  string
}

const withLines = "loaded with lines"

func (s search) run(t *testing.T, program *testenv.Program) {
	root := t.TempDir()
	t.Setenv("PERF_BUILDID_DIR", filepath.Join(root, "cache"))
	for path, data := range s.files {
		testenv.Write(t, filepath.Join(root, path), data)
	}
	r := resolve.New(t.Context(), resolve.Options{Paths: []string{filepath.Join(root, "symbols")}})
	defer r.Close()
	m := r.Register(resolve.Binary{Binary: locate.Binary{
		Path:      filepath.Join(root, "bin", cmp.Or(s.name, "app")),
		ID:        s.id,
		Placement: locate.Part{Offset: program.Offset, Size: program.Size, Fit: locate.ExactFit},
		AtPath:    locate.Verdict{Differs: s.differs},
	}})
	result := m.Query(program.At("entry") - program.Start + program.Offset).Wait()
	info := m.Wait()
	got := info.Status.String()
	if result.Status == profile.NameFound && result.Frames[0].Line >= 70000 {
		got += " with lines"
	}
	if got != s.want || !strings.Contains(info.Reason, s.reason) || s.reason == "" && info.Reason != "" {
		t.Errorf("%s (%s), want %s (%s)", got, info.Reason, s.want, s.reason)
	}
	if info.Status == profile.ModuleLoaded && info.Unverified != (s.id == nil) {
		t.Errorf("unverified is %v", info.Unverified)
	}
}

func fixture(t *testing.T, name string) []byte { return testenv.Read(t, testenv.Fixture(name)) }

func idPath(id []byte) string { return fmt.Sprintf(".build-id/%x/%x", id[:1], id[1:]) }

func TestFilesAreFound(t *testing.T) {
	full := testenv.Load(t, testenv.Fixture("shapes-gcc5"))
	stripped := fixture(t, "shapes-stripped")
	debug := fixture(t, "shapes.debug")
	other := fixture(t, "shapes-gcc4")
	byID := idPath(full.ID)
	for name, s := range map[string]search{
		"in place":              {files: tree{"bin/app": full.Data}, id: full.ID},
		"a padded id":           {files: tree{"bin/app": full.Data}, id: append(bytes.Clone(full.ID), 0, 0, 0, 0)},
		"by debug link":         {files: tree{"bin/app": stripped, "bin/.debug/shapes.debug": debug}},
		"by build id":           {files: tree{"bin/app": stripped, "symbols/" + byID + ".debug": debug}},
		"anywhere in --symbols": {files: tree{"bin/app": stripped, "symbols/a/b/renamed": debug}},
		"in perf's cache":       {files: tree{"bin/app": other, "cache/" + byID + "/elf": full.Data}, id: full.ID},
		"past a wrong copy":     {files: tree{"symbols/app": other, "bin/app": full.Data}, id: full.ID},
		"the debug file alone":  {files: tree{"symbols/x": debug}, id: full.ID, reason: "only its debug file"},
		"a supplied copy":       {files: tree{"bin/app": other, "symbols/app": full.Data}, differs: "rebuilt"},
		"named as for Windows":  {files: tree{"bin/main.exe": full.Data}, name: "main.exe", id: full.ID},
	} {
		s.want = withLines
		t.Run(name, func(t *testing.T) { s.run(t, full) })
	}
}

func TestWrongFilesAreRefused(t *testing.T) {
	full := testenv.Load(t, testenv.Fixture("shapes-gcc5"))
	other := fixture(t, "shapes-gcc4")
	app := func(data []byte) tree { return tree{"bin/app": data} }
	wrongDebugFile := tree{"bin/app": fixture(t, "shapes-stripped"), "bin/shapes.debug": other}
	lyingCache := tree{"cache/" + idPath(full.ID) + "/elf": other}
	otherSegments := testenv.Read(t, testenv.Path("internal/demo/weave"))
	badChecksum := damage(t, fixture(t, "shapes-zlib"), ".debug_info")
	for name, s := range map[string]search{
		"a wrong debug file": {files: wrongDebugFile, want: "failed", reason: "another build"},
		"another build":      {files: app(other), id: full.ID, want: "mismatch", reason: "build id"},
		"a lying cache":      {files: lyingCache, id: full.ID, want: "mismatch", reason: "build id"},
		"known to differ":    {files: app(full.Data), differs: "rebuilt", want: "mismatch", reason: "rebuilt"},
		"other segments":     {files: app(otherSegments), want: "mismatch", reason: "segments"},
		"missing":            {want: "failed", reason: "missing"},
		"a folder":           {files: tree{"bin/app/x": nil}, want: "failed", reason: "not a regular file"},
		"a script":           {files: app([]byte("#!/bin/sh")), want: "failed", reason: "not an ELF"},
		"a part of a PE":     {files: app(fixture(t, "win-dwarf.exe")), want: "failed", reason: "not an ELF"},
		"a bad checksum":     {files: app(badChecksum), want: "loaded", reason: "checksum"},
	} {
		t.Run(name, func(t *testing.T) { s.run(t, full) })
	}
}

// damage changes the last byte of a section.
func damage(t *testing.T, data []byte, name string) []byte {
	file, err := elf.NewFile(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	section := file.Section(name)
	data[section.Offset+section.FileSize-1]++
	return data
}

func TestModulesOfOneFileShareItsParse(t *testing.T) {
	r := resolve.New(t.Context(), resolve.Options{})
	defer r.Close()
	binary := locate.Binary{Path: testenv.Fixture("shapes-gcc5"), Placement: locate.Whole{}}
	named, _ := r.Register(resolve.Binary{Binary: binary}).Object()
	unwound, _ := r.Register(resolve.UnwindOnly{Binary: binary}).Object()
	if named == nil || named != unwound {
		t.Errorf("got %p and %p", named, unwound)
	}
}
