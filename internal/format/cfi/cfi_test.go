package cfi

import (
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
		return Section{file.Raw(s), s.Address}
	}
	return Section{}
}

// TestRowsEqualLLVMs compares the CFA and every register saved at an offset, with and without the search table.
func TestRowsEqualLLVMs(t *testing.T) {
	rowLine := regexp.MustCompile(`(?m)^  (0x[0-9a-f]+): CFA=(\w+?)([+-]\d+)?(?::(.*))?$`)
	saved := regexp.MustCompile(`\b(?:R\w+|W\d+)=\[CFA([+-]\d+)?\]`)
	for _, name := range []string{"x64-libc.so.6", "x64-libpthread-2.19.so", "arm64-libc-2.31.so", "android-arm64-libmozglue.so"} {
		path := testenv.Corpus(t, "elf", "unwind-tables", name)
		file, _ := elf.Parse(testenv.Read(t, path))
		frame := section(file, ".eh_frame")
		tables := []*Table{NewEHFrame(frame, section(file, ".eh_frame_hdr"), 8), NewEHFrame(frame, Section{}, 8)}
		rows, compared := rowLine.FindAllStringSubmatch(testenv.Output(t, "", "llvm-dwarfdump-22", "--eh-frame", path), -1), 0
		for i, match := range rows {
			pc, _ := strconv.ParseUint(match[1], 0, 64)
			want := fmt.Sprintf("%+d", 0)
			if match[3] != "" {
				want = match[3]
			}
			for _, register := range saved.FindAllStringSubmatch(match[4], -1) {
				want += " " + register[1]
			}
			for _, table := range tables {
				var row Row
				if err := table.Row(pc, &row); errors.Is(err, ErrNoEntry) || row.CFA.Kind != Register || i+1 < len(rows) && rows[i+1][1] == match[1] {
					continue // a row of no length, or an expression
				}
				got := fmt.Sprintf("%+d", row.CFA.Offset)
				for _, rule := range row.Registers {
					if rule.Kind == Offset {
						got += strings.TrimSuffix(fmt.Sprintf(" %+d", rule.Offset), "+0")
					}
				}
				if compared++; got != want {
					t.Fatalf("%s at %#x: got %s, want%s", name, pc, got, match[0])
				}
			}
		}
		if compared < 2*len(rows)*98/100 || len(rows) < 500 {
			t.Errorf("%s: compared %d of twice %d rows", name, compared, len(rows))
		}
	}
}

type fixedFrame struct{}

func (fixedFrame) Register(column uint64) (uint64, bool)     { return 0x100 * column, column < 17 }
func (fixedFrame) Load(address uint64, _ int) (uint64, bool) { return address + 1, address != 0 }

func TestEvaluate(t *testing.T) {
	for name, c := range map[string]struct {
		code []byte
		want uint64
		err  error
	}{
		"the PLT's":        {code: []byte{0x77, 8, 0x80, 11, 0x3f, 0x1a, 0x3b, 0x2a, 0x33, 0x24, 0x22}, want: 0x700 + 8 + 8},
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
		for _, table := range []*Table{NewEHFrame(Section{data, address}, Section{header, address}, 8), NewDebugFrame(data, 4, 0)} {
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
