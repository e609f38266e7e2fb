package dwarf

import (
	"bytes"
	"errors"
	"iter"
	"slices"
	"strings"
	"testing"

	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/internal/format/debuginfo"
	"github.com/stackloom/stackloom/internal/perftest"
)

// All code lies in [0x10, 0x90), and a range list is always the first.
const (
	builtAbbrevs = "\x01\x11\x01\x11\x01\x12\x0b\x00\x00" + // a unit: low and high pc
		"\x02\x2e\x01\x03\x08\x11\x01\x12\x0b\x00\x00" + // a function: name, low and high pc
		"\x03\x1d\x01\x31\x10\x55\x17\x00\x00" + // an inlined call: origin in any unit, ranges
		"\x04\x4a\x00\x76\x08\x11\x01\x12\x0b\x00\x00" + // a skeleton: file name, low and high pc
		"\x05\x2e\x00\x03\x25\x00\x00" + // a function: index of the name
		"\x06\x2e\x01\x55\x17\x00\x00" + // a function: ranges
		"\x08\x11\x00\x11\x01\x12\x0b\x10\x17\x00\x00" // a unit: low and high pc, line table
	builtCode     = "\x10\x00\x00\x00\x80"
	builtRoot     = "\x01" + builtCode
	builtFunction = "\x02f\x00" + builtCode
	builtCall     = "\x03\x00\x00\x00\x00\x00\x00\x00\x00"
	builtRange    = "\x04\x00\x08"
	unitCompile   = 1
)

func builtUnit(kind uint8, abbrevs uint32, rest string) []byte {
	return perftest.Pack(uint32(8+len(rest)), uint16(5), kind, uint8(4), abbrevs, []byte(rest))
}

// built has one unit with these entries under its root, and one range list.
func built(entries, list string) Sections {
	return Sections{
		Info:     builtUnit(unitCompile, 0, builtRoot+entries),
		Abbrev:   []byte(builtAbbrevs),
		Rnglists: []byte(list),
	}
}

// lookUpAndWalk fails the test if that takes much memory.
func lookUpAndWalk(t *testing.T, what string, sections Sections) (frames []debuginfo.Frame, err error) {
	used := perftest.Allocated(func() {
		d := New(sections)
		frames, _, err = d.Lookup(nil, 0x10)
		for _, region := range d.Regions() {
			_, _ = region.Walk(nil)
		}
	})
	if used > 256 {
		t.Errorf("%s: allocated %d MiB", what, used)
	}
	return frames, err
}

func TestDamageAndExcessAreErrors(t *testing.T) {
	wide := built(builtFunction, "")
	wide.Abbrev = append(wide.Abbrev, "\x07\x34\x00"+strings.Repeat("\x03\x19", maxAttributes+1)+"\x00\x00"...)
	nested := func(calls int) string { return builtFunction + strings.Repeat(builtCall, calls) }
	sideBySide := builtFunction + strings.Repeat(builtCall+"\x00", 5000)
	for what, c := range map[string]struct {
		sections Sections
		want     error
	}{
		"a sound function":  {built(nested(1000), builtRange+"\x00"), nil},
		"no range lists":    {built(nested(1), ""), cursor.ErrTruncated},
		"an unknown range":  {built(nested(1), "\x09\x00"), cursor.ErrTruncated},
		"a list never ends": {built(nested(1), builtRange), cursor.ErrTruncated},
		"deep nesting":      {built(nested(1<<20), builtRange+"\x00"), debuginfo.ErrNesting},
		"one list for all":  {built(sideBySide, strings.Repeat(builtRange, 20000)+"\x00"), errSharedRanges},
	} {
		frames, err := lookUpAndWalk(t, what, c.sections)
		if !errors.Is(err, c.want) || len(frames) == 0 || string(frames[len(frames)-1].Name) != "f" {
			t.Errorf("%s: %d frames, %v", what, len(frames), err)
		}
	}
	if _, err := New(wide).unitAt(0); err == nil {
		t.Error("attributes are unlimited")
	}
}

func TestProductsOfCountsTakeLittleMemory(t *testing.T) {
	const count = 10000
	overlapping := Sections{Abbrev: bytes.Repeat([]byte(builtAbbrevs[:9]), count)}
	for i := range uint32(count) {
		overlapping.Info = append(overlapping.Info, builtUnit(unitCompile, 9*i, builtRoot)...)
	}
	manyRanges := perftest.Pack([]byte(builtRange+"\x00"), bytes.Repeat([]byte(builtRange), count), uint8(0))
	manyCalls := "\x06\x04\x00\x00\x00" + strings.Repeat(builtCall+"\x00", count)
	emptyUnit := builtUnit(unitCompile, 0, builtRoot[:1]+"\x00\x00\x00\x00\x00")
	for what, sections := range map[string]Sections{
		"tables that overlap": overlapping,
		"empty units":         {Info: bytes.Repeat(emptyUnit, 500_000), Abbrev: []byte(builtAbbrevs)},
		"ranges times calls":  built(manyCalls, string(manyRanges)),
	} {
		_, _ = lookUpAndWalk(t, what, sections)
	}
}

func TestUnitsCannotAllReadOneLargeTable(t *testing.T) {
	const units, size = 2000, 1 << 20
	// A header of DWARF 2 without files, and then one instruction that is skipped.
	const table = "\x01\x01\x00\x01\x02\x00\x00\x00\x00\xff\xff\x7f"
	lines := perftest.Pack(uint32(size), uint16(2), uint32(8), []byte(table), make([]byte, size))
	ranges := []byte(strings.Repeat("\x04\x00\x00", size/30) + "\x00")
	for want, entries := range map[error]func(low uint32) []byte{
		errSharedLines:  func(low uint32) []byte { return perftest.Pack(uint8(8), low, uint8(1), uint32(0)) },
		errSharedRanges: func(low uint32) []byte { return perftest.Pack(uint8(1), low, uint8(1), uint8(6), uint32(0)) },
	} {
		sections := Sections{Abbrev: []byte(builtAbbrevs), Line: lines, Rnglists: ranges}
		for low := range uint32(units) {
			sections.Info = append(sections.Info, builtUnit(unitCompile, 0, string(entries(low)))...)
		}
		d := New(sections)
		read := 0
		for address := range uint64(units) {
			if _, _, err := d.Lookup(nil, address); err == nil {
				read++
			} else if !errors.Is(err, want) {
				t.Fatalf("got %v, want %v", err, want)
			}
		}
		if read == 0 || read > units/4 {
			t.Errorf("%v: %d units read the table", want, read)
		}
	}
}

func TestRowsGoOnPastAGap(t *testing.T) {
	const header = "\x01\x01\x00\x01\x03\x00\x01\x00\x00" // three standard instructions, and no files
	var program string
	for _, address := range []string{"\x20", "\x40", "\x60"} { // one row, and the end eight bytes on
		program += "\x00\x02\x02" + address + "\x01\x02\x08\x00\x01\x01"
	}
	rows, err := New(Sections{
		Info: builtUnit(unitCompile, 0, "\x08"+builtCode+"\x00\x00\x00\x00"), Abbrev: []byte(builtAbbrevs),
		Line: perftest.Pack(uint32(6+len(header+program)), uint16(2), uint32(len(header)), []byte(header+program)),
	}).Rows(nil, 0x10, 0x50)
	var addresses []uint64
	for _, row := range rows {
		addresses = append(addresses, row.Address)
	}
	if !slices.Equal(addresses, []uint64{0x20, 0x28, 0x40, 0x48}) || err != nil {
		t.Errorf("got %#x, %v", addresses, err)
	}
}

func TestAnOriginThatIsItself(t *testing.T) {
	at := len(built(builtFunction, "").Info)
	call := perftest.Pack(uint8(3), uint32(at), uint32(0))
	frames, err := lookUpAndWalk(t, "a loop", built(builtFunction+string(call), builtRange+"\x00"))
	if len(frames) != 2 || frames[0].Name != nil || err != nil {
		t.Errorf("got %v, %v", frames, err)
	}
}

func TestANameInAnotherSplitUnit(t *testing.T) {
	other := builtUnit(unitSplit, 0, "other id"+builtRoot+"\x05\x02")
	call := perftest.Pack(uint8(3), uint32(len(other)-2), uint32(0))
	first := builtUnit(unitSplit, 0, "first id"+builtRoot+builtFunction+string(call))
	file := &SplitFile{
		Info:       slices.Concat(other, first),
		Abbrev:     []byte(builtAbbrevs),
		Str:        []byte("a\x00b\x00c\x00"),
		StrOffsets: perftest.Pack([]uint32{16, 5, 0, 2, 4}),
		Rnglists:   []byte(builtRange + "\x00"),
	}
	frames, _, err := New(Sections{
		Info: builtUnit(unitSkeleton, 0, "first id\x04a.dwo\x00"+builtCode), Abbrev: []byte(builtAbbrevs),
		OpenSplit: func(string, string) iter.Seq[*SplitFile] { return slices.Values([]*SplitFile{file}) },
	}).Lookup(nil, 0x10)
	if len(frames) != 2 || string(frames[0].Name) != "c" || err != nil {
		t.Errorf("got %v, %v", frames, err)
	}
}
