package pdb

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/internal/format/debuginfo"
	"github.com/stackloom/stackloom/internal/format/pe"
	"github.com/stackloom/stackloom/internal/interval"
	"github.com/stackloom/stackloom/internal/perftest"
)

func record(kind uint16, body ...any) []byte {
	return perftest.Pack(uint16(2+len(perftest.Pack(body...))), kind, perftest.Pack(body...))
}

func streamOf(data []byte) stream {
	return stream{file: data, pages: make([]byte, 4), pageSize: 1 << 30, size: uint64(len(data))}
}

// startOfInlinee says that the function 0x1000 starts at line 100 of the first file.
var startOfInlinee = perftest.Pack([]uint32{subsectionInlinees, 16, 0, 0x1000, 0, 100})

// lookUpIn gives the frames of the first byte of a procedure with these records in its scope.
func lookUpIn(scope []byte) ([]debuginfo.Frame, error) {
	const start, size, headerSize = 0x1000, 0x10, 4 + 41
	f := &File{
		sourceSections: []pe.Section{{Address: start, Size: size}},
		names:          streamOf(perftest.Pack([12]byte{}, "a.c")),
	}
	fields := [...]uint32{0, uint32(headerSize + len(scope)), 0, size, 0, 0, 0, 0}
	symbols := perftest.Pack(uint32(4), record(symbolGlobal, fields, uint16(1), []byte("\x00f\x00")), scope)
	f.modules = append(f.modules, func() (*module, error) {
		return f.readModule(symbols, perftest.Pack([]uint32{subsectionFiles, 8, 0, 0}, startOfInlinee))
	})
	f.contributions = interval.NewIndex([]interval.Entry[uint16]{{Start: start, End: start + size}})
	frames, _, err := f.Lookup(nil, start, false)
	return frames, err
}

func siteOf(function uint32, annotations ...byte) []byte {
	return record(symbolInline, [...]uint32{0, 0, function}, annotations)
}

func TestAnInlineeWithoutAStartHasNoPlace(t *testing.T) {
	for function, want := range map[uint32]debuginfo.Frame{0x1000: {File: "a.c", Line: 103}, 0x1001: {}} {
		frames, err := lookUpIn(siteOf(function, annotationLine, 6, annotationLengthAndAdvance, 4, 0))
		if len(frames) != 2 || frames[0].File != want.File || frames[0].Line != want.Line || err != nil {
			t.Errorf("%#x: got %v, %v", function, frames, err)
		}
	}
}

func TestDamagedAnnotationsClaimNoCode(t *testing.T) {
	for _, annotations := range [][]byte{{annotationAdvance}, {annotationColumnEnd + 1, 0, annotationAdvance, 0}} {
		if frames, _ := lookUpIn(siteOf(0x1000, annotations...)); len(frames) != 1 {
			t.Errorf("%x: got %v", annotations, frames)
		}
	}
}

func TestNestingIsLimited(t *testing.T) {
	for depth, want := range map[int]error{debuginfo.MaxNesting: nil, 200_000: debuginfo.ErrNesting} {
		frames, err := lookUpIn(bytes.Repeat(siteOf(0x1000, annotationAdvance, 0), depth))
		if !errors.Is(err, want) || len(frames) > debuginfo.MaxNesting+2 {
			t.Errorf("%d deep: %d frames, %v", depth, len(frames), err)
		}
	}
}

func TestScopesOfInlinees(t *testing.T) {
	table := func(records ...[]byte) typeTable {
		return typeTable{stream: streamOf(slices.Concat(records...)), first: 1, end: 1 << 20}
	}
	f := &File{
		types: table(record(leafInterface2, [20]byte{}, "I")),
		ids: table(
			record(leafMethod, []uint32{1, 0}, "method"),
			record(leafFunction, []uint32{3, 0}, "looping"),
			record(leafString, uint32(4), "s"),
			record(leafList, []uint32{1, 3}),
			bytes.Repeat(record(leafFunction, []uint32{0, 0}, "far"), 2*maxUnmarked),
		),
	}
	for id, want := range map[uint32]string{1: "I::method", 2: "ss::looping", maxUnmarked: "far", 2 * maxUnmarked: ""} {
		if got := f.functionName(id); string(got) != want {
			t.Errorf("%d: got %q, want %q", id, got, want)
		}
	}
}

func TestModulesCannotHoldMoreThanTheFile(t *testing.T) {
	module := perftest.Pack([36]byte{}, uint32(1000), [28]byte{})
	for count, want := range map[int]bool{4: true, 5: false} {
		f := &File{streams: []stream{streamOf(make([]byte, 1000))}}
		if f.readModules(cursor.New(bytes.Repeat(module, count)), 4096) != want {
			t.Errorf("%d modules of one stream: want %v", count, want)
		}
	}
}
