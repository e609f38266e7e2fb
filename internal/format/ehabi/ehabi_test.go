package ehabi

import (
	"debug/elf"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stackloom/stackloom/internal/format/cfi"
	elffile "github.com/stackloom/stackloom/internal/format/elf"
	"github.com/stackloom/stackloom/internal/testenv"
)

func open(t testing.TB, path string) *Table {
	file, err := elffile.Parse(testenv.Read(t, path))
	if err != nil {
		t.Fatal(err)
	}
	s := file.Segment(elf.PT_ARM_EXIDX)
	index := cfi.Section{Data: file.BytesAt(s.Address)[:s.MemSize], Address: s.Address}
	return &Table{Index: index, BytesAt: file.BytesAt}
}

// TestFramesEqualReadelfs adds up what readelf says of each entry, and compares the frame's size and base.
func TestFramesEqualReadelfs(t *testing.T) {
	path := testenv.Corpus(t, "elf", "unwind-tables", "android-arm-libmozglue.so")
	table := open(t, path)
	compared := 0
	step := regexp.MustCompile(`vsp = vsp ([+-]) (\d+)|vsp = r(\d+)|pop \{(?:D(\d+)(?:-D(\d+))?|(.*))\}`)
	for entry := range strings.SplitSeq(testenv.Output(t, "", "readelf", "--unwind", path), "\n\n") {
		var address uint64
		_, err := fmt.Sscanf(strings.TrimPrefix(entry, "\n"), "%v", &address)
		if err != nil || !strings.Contains(entry, "Compact model") {
			continue
		}
		want := cfi.Rule{Kind: cfi.Register, Register: sp}
		number := func(s string) int32 {
			n, _ := strconv.Atoi(s)
			return int32(n)
		}
		for _, m := range step.FindAllStringSubmatch(entry, -1) {
			switch {
			case m[2] != "":
				want.Offset += number(m[1] + m[2])
			case m[3] != "":
				want.Register, want.Offset = uint8(number(m[3])), 0
			case m[4] != "":
				want.Offset += 8 * (max(number(m[5])-number(m[4]), 0) + 1)
			default:
				want.Offset += 4 * int32(strings.Count(m[6], ",")+1)
			}
		}
		var row cfi.Row
		if err := table.Row(address, &row); err != nil || row.CFA != want {
			t.Fatalf("got %+v (%v) for\n%s", row.CFA, err, entry)
		}
		compared++
	}
	if compared < 200 {
		t.Errorf("compared only %d entries", compared)
	}
}

func FuzzRow(f *testing.F) {
	seed := open(f, testenv.Fixture("steps-thumb-clang"))
	f.Add(seed.Index.Data, seed.BytesAt(0x10000), seed.Index.Address-0x10000)
	f.Add([]byte{0, 0, 0, 0, 0xb0, 0xb0, 0xa8, 0x80}, []byte{0x10, 0xb5, 0x08, 0xb1, 0x98, 0x47, 0x10, 0xbd}, uint64(0))
	f.Fuzz(func(t *testing.T, index, memory []byte, indexAt uint64) {
		table := Table{
			Index:   cfi.Section{Data: index, Address: indexAt},
			BytesAt: func(at uint64) []byte { return memory[min(at, uint64(len(memory))):] },
		}
		for address := uint64(0); address < 32; address += 2 {
			var row cfi.Row
			err := table.ExactRow(address, address%8 != 0, &row)
			if err == nil && (row.CFA.Kind != cfi.Register || row.CFA.Register > pc) {
				t.Errorf("the CFA is %+v", row.CFA)
			}
		}
	})
}
