package gopclntab

import (
	"fmt"
	"os"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/stackloom/stackloom/internal/format/elf"
	"github.com/stackloom/stackloom/internal/perftest"
	"github.com/stackloom/stackloom/internal/testenv"
)

func ownTable(t testing.TB) *Table {
	path, _ := os.Executable()
	file, err := elf.Parse(testenv.Read(t, path))
	if err != nil || file.Type != 2 {
		t.Skip("the test binary is not ELF at a fixed address")
	}
	return Open(file)
}

func TestEqualsTheRuntimesOwnAnswers(t *testing.T) {
	table := ownTable(t)
	inlined := 0
	start := uint64(reflect.ValueOf(fmt.Sprintf).Pointer())
	for address := start; address < start+100_000; address += 12 {
		want := runtime.FuncForPC(uintptr(address))
		file, line := want.FileLine(uintptr(address))
		f, ok := table.Find(address)
		if !ok || line == 0 { // padding
			continue
		}
		frames, err := f.Frames(nil, address)
		if err != nil || f.Start != uint64(want.Entry()) || frames[0].File != file || int(frames[0].Line) != line ||
			string(frames[0].Name) != want.Name() && !strings.Contains(want.Name(), "[") {
			t.Fatalf("%#x: got %s %s:%d (%v), want %s %s:%d",
				address, frames[0].Name, frames[0].File, frames[0].Line, err, want.Name(), file, line)
		}
		inlined += len(frames) - 1
	}
	if inlined < 100 {
		t.Errorf("only %d inlined frames", inlined)
	}
}

func FuzzTable(f *testing.F) {
	values := []byte{0, 2, 9, 4, 9, 0, 0, 0}
	header := perftest.Pack(uint32(magic120), []byte{0, 0, 1, 8}, 1, 0, 0, 72, 72, 72, 72, 80, values)
	record := []uint32{0, 1, 0, 0, 1, 1, 1, 3, 0, 0, 4 << 24, 0, 0, 1, 0, 0, 0, 0}
	f.Add(perftest.Pack(header, []uint32{0, 12, 32}, record))
	f.Fuzz(func(t *testing.T, data []byte) {
		table := parseHeader(data, 8)
		for address := uint64(0); table != nil && address < 64; address++ {
			table.funcData = data
			if function, ok := table.Find(address); ok {
				function.FrameSize(address)
				if frames, _ := function.Frames(nil, address); len(frames) == 0 {
					t.Errorf("%#x has no frame", address)
				}
			}
		}
	})
}
