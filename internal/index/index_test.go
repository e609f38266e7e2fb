package index

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stackloom/stackloom/internal/format/dwarf"
	"github.com/stackloom/stackloom/internal/format/elf"
	"github.com/stackloom/stackloom/internal/testenv"
)

func build(t testing.TB, path string) (data *dwarf.Data, start uint64, index []byte) {
	file, _ := elf.Parse(testenv.Read(t, path))
	read := func(name string) []byte {
		contents, _ := file.Contents(file.DebugSection(".debug_" + name))
		return contents
	}
	sections := dwarf.Sections{
		Info: read("info"), Abbrev: read("abbrev"), Line: read("line"), Addr: read("addr"),
		Str: read("str"), LineStr: read("line_str"), StrOffsets: read("str_offsets"),
		Ranges: read("ranges"), Rnglists: read("rnglists"), Aranges: read("aranges"),
		Declarations: true, Origins: true,
	}
	var out bytes.Buffer
	if err := Write(t.Context(), &out, dwarf.New(sections), Key{1}); err != nil {
		t.Fatal(err)
	}
	return dwarf.New(sections), file.LowestCodeAddress(), out.Bytes()
}

// expectSame allows the index to report damage, but never to answer otherwise than the DWARF.
func expectSame(t *testing.T, data *dwarf.Data, start uint64, file []byte) (answered int) {
	x, err := Open(file, Key{1})
	if err != nil {
		return 0
	}
	for address := start - 8; address < start+600; address++ {
		got, gotStart, err := x.Lookup(nil, address, true)
		want, wantStart, _ := data.Lookup(nil, address)
		if err == nil && fmt.Sprint(got, gotStart) != fmt.Sprint(want, wantStart) {
			t.Fatalf("%#x: got %v from %#x, want %v from %#x", address, got, gotStart, want, wantStart)
		}
		answered += min(len(got), 1)
	}
	return answered
}

func TestAnIndexAnswersAsItsDWARF(t *testing.T) {
	paths, _ := filepath.Glob(testenv.Fixture("shapes-*.answers"))
	for _, path := range paths {
		data, start, file := build(t, strings.TrimSuffix(path, ".answers"))
		if answered := expectSame(t, data, start, file); answered < 100 {
			t.Errorf("%s: only %d answers", path, answered)
		}
		if _, err := Open(file, Key{2}); err == nil {
			t.Error("another key is accepted")
		}
	}
}

func FuzzDamageIsNoticed(f *testing.F) {
	data, start, file := build(f, testenv.Fixture("shapes-gcc5"))
	f.Add(file)
	f.Add(append(bytes.Clone(file[:1100]), make([]byte, len(file)-1100)...))
	f.Fuzz(func(t *testing.T, damaged []byte) { expectSame(t, data, start, damaged) })
}
