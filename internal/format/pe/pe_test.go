package pe

import (
	"bytes"
	debugpe "debug/pe"
	"testing"

	"github.com/stackloom/stackloom/internal/format/cfi"
	"github.com/stackloom/stackloom/internal/testenv"
)

// Unwinding is tested on a running program, in e2e.

func TestHeadersEqualTheStandardLibrarys(t *testing.T) {
	for _, name := range []string{"win-x64.exe", "win-x86.exe", "win-arm64.exe", "win-dwarf.exe"} {
		data := testenv.Read(t, testenv.Fixture(name))
		want, _ := debugpe.NewFile(bytes.NewReader(data))
		got, err := Parse(data)
		if err != nil {
			t.Fatal(err)
		}
		var base, size uint64
		switch h := want.OptionalHeader.(type) {
		case *debugpe.OptionalHeader32:
			base, size = uint64(h.ImageBase), uint64(h.SizeOfImage)
		case *debugpe.OptionalHeader64:
			base, size = h.ImageBase, uint64(h.SizeOfImage)
		}
		if got.Base != base || uint64(got.Size) != size || got.Timestamp != want.TimeDateStamp {
			t.Errorf("%s: base %#x, size %#x", name, got.Base, got.Size)
		}
		for i, s := range want.Sections {
			if g := got.Sections[i]; g.Name != s.Name || g.Address != s.VirtualAddress || g.Offset != s.Offset {
				t.Errorf("%s: got %+v, want %+v", name, g, s.SectionHeader)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, name := range []string{"win-x64.exe", "win-arm64.exe", "win-dwarf.exe"} {
		f.Add(testenv.Read(f, testenv.Fixture(name)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := Parse(data)
		if err != nil {
			return
		}
		file.CodeView()
		file.Names()
		for address := uint32(0x1000); address < 0x1200; address++ {
			var row cfi.Row
			file.Entry(address)
			err := file.Row(address, &row)
			if err == nil && (row.Start > uint64(address) || row.End <= uint64(address)) {
				t.Errorf("%#x is outside its function", address)
			}
		}
	})
}
