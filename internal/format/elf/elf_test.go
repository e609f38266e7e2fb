package elf

import (
	"bytes"
	"debug/elf"
	"io"
	"path/filepath"
	"testing"

	"github.com/stackloom/stackloom/internal/testenv"
)

func TestAgreesWithTheStandardLibrary(t *testing.T) {
	for _, name := range []string{"shapes-gcc5", "shapes-x86", "shapes-zlib", "shapes-zlib-gnu", "shapes-zstd"} {
		program := testenv.Load(t, testenv.Fixture(name))
		file, err := Parse(program.Data)
		if err != nil {
			t.Fatal(err)
		}
		if !bytes.Equal(file.BuildID(), program.ID) {
			t.Errorf("%s: build id %x, want %x", name, file.BuildID(), program.ID)
		}
		oracle, _ := elf.NewFile(bytes.NewReader(program.Data))
		for _, section := range oracle.Sections[1:] {
			want, _ := io.ReadAll(section.Open())
			if got, err := file.Contents(file.Section(section.Name)); err != nil || !bytes.Equal(got, want) {
				t.Errorf("%s: %s differs (%v)", name, section.Name, err)
			}
		}
		entry := program.Symbols["entry"]
		if got, _ := file.Symtab().Index().Find(entry.Value + entry.Size - 1); string(got.Name) != "entry" {
			t.Errorf("%s: the last byte of entry is in %q", name, got.Name)
		}
		if !file.Fits(program.Offset, program.Size) || file.Fits(program.Offset, program.Size+0x20000) {
			t.Errorf("%s: wrong about which mappings fit", name)
		}
	}
}

func TestAddressOfAnOffset(t *testing.T) {
	file := File{Segments: []Segment{{Type: elf.PT_LOAD, Offset: 0x1000, Address: 0x2000, FileSize: 0x1000}}}
	if got, ok := file.Address(0x70001234 - 0x70001000 + 0x1000); got != 0x2234 || !ok {
		t.Errorf("got %#x", got)
	}
}

func TestSameBuildID(t *testing.T) {
	id := []byte("0123456789abcdef")
	for recorded, want := range map[string]bool{
		"0123456789abcdef":                 true,
		"0123456789abcdef\x00\x00\x00\x00": true,
		"0123456789abcdef0000":             false,
		"01234567":                         false,
		"":                                 false,
	} {
		if SameBuildID(id, []byte(recorded)) != want {
			t.Errorf("%q: want %v", recorded, want)
		}
	}
	if long := bytes.Repeat(id, 2); !SameBuildID(long, long[:20]) {
		t.Error("an id longer than perf keeps does not match")
	}
}

func FuzzParse(f *testing.F) {
	paths, _ := filepath.Glob(testenv.Fixture("shapes-z*[bdu]"))
	for _, path := range append(paths, testenv.Fixture("shapes-x86"), testenv.Fixture("shapes-stripped")) {
		f.Add(testenv.Read(f, path))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := Parse(data)
		if err != nil {
			return
		}
		file.BuildID()
		file.DebugLink()
		file.Supplement()
		file.SupplementID()
		index, imports := file.BestSymbols().Index(), file.Imports()
		for i := range file.Sections[:min(len(file.Sections), 64)] {
			s := &file.Sections[i]
			_, _ = file.Contents(s)
			file.BytesAt(s.Address)
			if symbol, ok := index.Find(s.Address); ok && symbol.Address > s.Address {
				t.Errorf("%#x is in a symbol that starts after it", s.Address)
			}
			if stub, ok := file.StubAt(s.Address + s.Size/2); ok {
				imports.Target(stub)
			}
		}
	})
}
