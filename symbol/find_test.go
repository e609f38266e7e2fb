package symbol_test

import (
	"bytes"
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stackloom/stackloom/internal/testenv"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/symbol"
)

func TestFilesAreFoundAndVerified(t *testing.T) {
	full := testenv.Load(t, testenv.Fixture("shapes-gcc5"))
	read := func(name string) []byte { return testenv.Read(t, testenv.Fixture(name)) }
	stripped, debug, other := read("shapes-stripped"), read("shapes.debug"), read("shapes-gcc4")
	byID := fmt.Sprintf(".build-id/%x/%x", full.ID[:1], full.ID[1:])
	type tree map[string][]byte
	for name, c := range map[string]struct {
		files  tree
		id     []byte
		stale  string
		want   string // the module's status, and whether lines are known
		reason string
	}{
		"in place":              {files: tree{"bin/app": full.Data}, id: full.ID, want: "loaded with lines"},
		"a padded id":           {files: tree{"bin/app": full.Data}, id: append(bytes.Clone(full.ID), 0, 0, 0, 0), want: "loaded with lines"},
		"by debug link":         {files: tree{"bin/app": stripped, "bin/.debug/shapes.debug": debug}, want: "loaded with lines"},
		"by build id":           {files: tree{"bin/app": stripped, "symbols/" + byID + ".debug": debug}, want: "loaded with lines"},
		"anywhere in --symbols": {files: tree{"bin/app": stripped, "symbols/a/b/renamed": debug}, want: "loaded with lines"},
		"in perf's cache":       {files: tree{"bin/app": other, "cache/" + byID + "/elf": full.Data}, id: full.ID, want: "loaded with lines"},
		"past a wrong copy":     {files: tree{"symbols/app": other, "bin/app": full.Data}, id: full.ID, want: "loaded with lines"},
		"the debug file alone":  {files: tree{"symbols/x": debug}, id: full.ID, want: "loaded with lines", reason: "only its debug file"},
		"a supplied copy":       {files: tree{"bin/app": other, "symbols/app": full.Data}, stale: "rebuilt", want: "loaded with lines"},
		"a wrong debug file":    {files: tree{"bin/app": stripped, "bin/shapes.debug": other}, want: "failed", reason: "another build"},
		"another build":         {files: tree{"bin/app": other}, id: full.ID, want: "mismatch", reason: "build id"},
		"a lying cache":         {files: tree{"cache/" + byID + "/elf": other}, id: full.ID, want: "mismatch", reason: "build id"},
		"known to be stale":     {files: tree{"bin/app": full.Data}, stale: "rebuilt", want: "mismatch", reason: "rebuilt"},
		"other segments":        {files: tree{"bin/app": testenv.Read(t, testenv.Path("internal/demo/weave"))}, want: "mismatch", reason: "segments"},
		"missing":               {want: "failed", reason: "missing"},
		"a folder":              {files: tree{"bin/app/x": nil}, want: "failed", reason: "not a regular file"},
		"not ELF":               {files: tree{"bin/app": []byte("#!/bin/sh")}, want: "failed", reason: "not an ELF"},
		"a bad checksum":        {files: tree{"bin/app": damage(t, read("shapes-zlib"), ".debug_info")}, want: "loaded", reason: "checksum"},
	} {
		root := t.TempDir()
		t.Setenv("PERF_BUILDID_DIR", filepath.Join(root, "cache"))
		for path, data := range c.files {
			testenv.Write(t, filepath.Join(root, path), data)
		}
		r := symbol.NewResolver(t.Context(), symbol.Options{Paths: []string{filepath.Join(root, "symbols")}})
		m := r.Register(symbol.Spec{Path: filepath.Join(root, "bin", "app"), ID: c.id, Stale: c.stale,
			Base: full.Start, Size: full.Size, Offset: full.Offset, Layout: symbol.ExactLayout})
		result, info := r.Query(full.At("entry")).Wait(), m.Wait()
		got := info.Status.String()
		if result.Status == profile.NameFound && result.Frames[0].Line >= 70000 {
			got += " with lines"
		}
		if got != c.want || !strings.Contains(info.Reason, c.reason) || c.reason == "" && info.Reason != "" {
			t.Errorf("%s: %s (%s), want %s (%s)", name, got, info.Reason, c.want, c.reason)
		}
		if info.Status == profile.ModuleLoaded && info.Unverified != (c.id == nil) {
			t.Errorf("%s: unverified is %v", name, info.Unverified)
		}
		r.Close()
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

func TestSysrootReplacesThisMachinesFiles(t *testing.T) {
	root := t.TempDir()
	testenv.Write(t, filepath.Join(root, "opt", "app"), testenv.Read(t, testenv.Fixture("shapes-gcc5")))
	r := symbol.NewResolver(t.Context(), symbol.Options{Sysroot: root})
	defer r.Close()
	for path, want := range map[string]profile.ModuleStatus{"/opt/app": profile.ModuleLoaded, "/../../opt/app": profile.ModuleLoaded, os.Args[0]: profile.ModuleFailed} {
		if got := r.Register(symbol.Spec{Path: path}).Wait(); got.Status != want {
			t.Errorf("%s: %v (%s), want %v", path, got.Status, got.Reason, want)
		}
	}
}
