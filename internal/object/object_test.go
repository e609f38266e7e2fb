package object_test

import (
	"bytes"
	"debug/elf"
	"debug/pe"
	"errors"
	"testing"

	"github.com/stackloom/stackloom/internal/object"
	"github.com/stackloom/stackloom/internal/testenv"
)

// contents is what the standard library says of a fixture.
type contents struct {
	textAddress uint64
	text, info  []byte
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func readELF(data []byte) contents {
	file := must(elf.NewFile(bytes.NewReader(data)))
	text := file.Section(".text")
	return contents{textAddress: text.Addr, text: must(text.Data()), info: must(file.Section(".debug_info").Data())}
}

func readPE(data []byte) contents {
	file := must(pe.NewFile(bytes.NewReader(data)))
	unpadded := func(s *pe.Section) []byte { return must(s.Data())[:s.VirtualSize] }
	text := file.Section(".text")
	return contents{
		textAddress: file.OptionalHeader.(*pe.OptionalHeader64).ImageBase + uint64(text.VirtualAddress),
		text:        unpadded(text),
		info:        unpadded(file.Section(".debug_info")),
	}
}

var readers = map[string]func([]byte) contents{"shapes-gcc5": readELF, "shapes-zlib": readELF, "win-dwarf.exe": readPE}

func TestEachFormatGivesItsCodeAndDWARF(t *testing.T) {
	for name, read := range readers {
		data := testenv.Read(t, testenv.Fixture(name))
		want := read(data)
		file := must(object.Parse(data))
		if !bytes.HasPrefix(file.BytesAt(want.textAddress), want.text) {
			t.Errorf("%s: other code at %#x", name, want.textAddress)
		}
		if got := must(file.DWARF(".debug_info")); !bytes.Equal(got, want.info) {
			t.Errorf("%s: .debug_info has %d bytes, want %d", name, len(got), len(want.info))
		}
	}
}

func TestOtherFilesAreOfNoFormat(t *testing.T) {
	for _, text := range []string{"", "#!/bin/sh", "MZ is how this letter starts"} {
		if _, err := object.Parse([]byte(text)); !errors.Is(err, object.ErrUnknownFormat) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for name := range readers {
		f.Add(testenv.Read(f, testenv.Fixture(name)))
	}
	f.Fuzz(func(_ *testing.T, data []byte) {
		file, err := object.Parse(data)
		if err != nil {
			return
		}
		file.Links()
		file.Sections()
		table := file.Symbols()
		for function := range table.Functions() {
			file.BytesAt(function.Address)
			if symbol, ok := table.Find(function.Address); ok {
				table.IsShared(symbol)
				table.SourceFile(table.BestAlias(symbol))
			}
		}
	})
}
