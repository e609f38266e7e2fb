package cfi

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stackloom/stackloom/internal/format/elf"
	"github.com/stackloom/stackloom/internal/testenv"
)

func section(file *elf.File, name string) Section {
	if s := file.Section(name); s != nil {
		return Section{Data: file.Raw(s), Address: s.Address}
	}
	return Section{}
}

// An llvmRow is a row as llvm-dwarfdump prints it.
type llvmRow struct {
	pc      uint64
	offsets string // of the CFA, and then of each register that is saved at one
	text    string
}

func rowsOfLLVM(t *testing.T, path string) (rows []llvmRow) {
	rowLine := regexp.MustCompile(`(?m)^  (0x[0-9a-f]+): CFA=(\w+?)([+-]\d+)?(?::(.*))?$`)
	saved := regexp.MustCompile(`\b(?:R\w+|W\d+)=\[CFA([+-]\d+)?\]`)
	listing := testenv.Output(t, "", "llvm-dwarfdump-22", "--eh-frame", path)
	for _, match := range rowLine.FindAllStringSubmatch(listing, -1) {
		pc, _ := strconv.ParseUint(match[1], 0, 64)
		offsets := cmp.Or(match[3], "+0")
		for _, register := range saved.FindAllStringSubmatch(match[4], -1) {
			offsets += " " + register[1]
		}
		rows = append(rows, llvmRow{pc: pc, offsets: offsets, text: match[0]})
	}
	return rows
}

func offsetsOf(row *Row) string {
	offsets := fmt.Sprintf("%+d", row.CFA.Offset)
	for _, rule := range row.Registers {
		if rule.Kind == Offset {
			offsets += strings.TrimSuffix(fmt.Sprintf(" %+d", rule.Offset), "+0")
		}
	}
	return offsets
}

// compareRows returns how many rows could be compared.
func compareRows(t *testing.T, table *Table, rows []llvmRow) (compared int) {
	for i, want := range rows {
		var row Row
		err := table.Row(want.pc, &row)
		hasNoLength := errors.Is(err, ErrNoEntry) || i+1 < len(rows) && rows[i+1].pc == want.pc
		if hasNoLength || row.CFA.Kind != Register {
			continue
		}
		if got := offsetsOf(&row); got != want.offsets {
			t.Fatalf("at %#x: got %s, want%s", want.pc, got, want.text)
		}
		compared++
	}
	return compared
}

// TestRowsEqualLLVMs compares the CFA and every register saved at an offset, with and without the search table.
func TestRowsEqualLLVMs(t *testing.T) {
	names := []string{"x64-libc.so.6", "x64-libpthread-2.19.so", "arm64-libc-2.31.so", "android-arm64-libmozglue.so"}
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			path := testenv.Corpus(t, "elf", "unwind-tables", name)
			file, _ := elf.Parse(testenv.Read(t, path))
			frame := section(file, ".eh_frame")
			rows := rowsOfLLVM(t, path)
			compared := compareRows(t, NewEHFrame(frame, section(file, ".eh_frame_hdr"), 8), rows)
			compared += compareRows(t, NewEHFrame(frame, Section{}, 8), rows)
			if compared < 2*len(rows)*98/100 || len(rows) < 500 {
				t.Errorf("compared %d of twice %d rows", compared, len(rows))
			}
		})
	}
}

type fixedFrame struct{}

func (fixedFrame) Register(column uint64) (uint64, bool)     { return 0x100 * column, column < 17 }
func (fixedFrame) Load(address uint64, _ int) (uint64, bool) { return address + 1, address != 0 }

func TestEvaluate(t *testing.T) {
	ofPLT := []byte{0x77, 8, 0x80, 11, 0x3f, 0x1a, 0x3b, 0x2a, 0x33, 0x24, 0x22}
	for name, c := range map[string]struct {
		code []byte
		want uint64
		err  error
	}{
		"the PLT's":        {code: ofPLT, want: 0x700 + 8 + 8},
		"a stored CFA":     {code: []byte{0x76, 0x78, 0x06}, want: 0x600 - 8 + 1},
		"from the CFA":     {code: []byte{0x09, 0xf8, 0x22}, want: 0x5000 - 8},
		"signed division":  {code: []byte{0x09, 0xf7, 0x33, 0x1b}, want: 1<<64 - 3},
		"rotation":         {code: []byte{0x31, 0x32, 0x33, 0x17, 0x1c, 0x1e}, want: 1<<64 - 3},
		"a branch":         {code: []byte{0x35, 0x31, 0x28, 1, 0, 0x36}, want: 5},
		"an endless loop":  {code: []byte{0x2f, 0xfd, 0xff}, err: ErrUnsupported},
		"division by zero": {code: []byte{0x30, 0x1b}, err: ErrUnsupported},
		"underflow":        {code: []byte{0x22}, err: ErrUnsupported},
		"unknown register": {code: []byte{0x8f, 0}, err: ErrUnknownValue},
		"missing memory":   {code: []byte{0x30, 0x06}, err: ErrUnknownValue},
	} {
		if got, err := Evaluate(c.code, 0x5000, 8, fixedFrame{}); got != c.want || !errors.Is(err, c.err) {
			t.Errorf("%s: got %#x, %v; want %#x, %v", name, got, err, c.want, c.err)
		}
	}
}

func FuzzRow(f *testing.F) {
	file, _ := elf.Parse(testenv.Read(f, testenv.Fixture("frames")))
	frame := section(file, ".eh_frame")
	f.Add(frame.Data, []byte{1, 0x1b, 3, 0x3b}, frame.Address, file.LowestCodeAddress())
	f.Fuzz(func(t *testing.T, data, header []byte, address, start uint64) {
		ehFrame := NewEHFrame(Section{Data: data, Address: address}, Section{Data: header, Address: address}, 8)
		for _, table := range []*Table{ehFrame, NewDebugFrame(data, 4, 0)} {
			for pc := start; pc-start < 64; pc++ {
				var row Row
				if table.Row(pc, &row) == nil && (pc < row.Start || pc >= row.End) {
					t.Errorf("%#x got the row of [%#x, %#x)", pc, row.Start, row.End)
				}
				_, _ = Evaluate(table.Expression(row.CFA), 0, 8, fixedFrame{})
			}
		}
	})
}
