package pdb

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math/bits"
	"slices"
	"testing"

	"github.com/stackloom/stackloom/internal/format/pe"
	"github.com/stackloom/stackloom/internal/mem"
	"github.com/stackloom/stackloom/internal/perftest"
	"github.com/stackloom/stackloom/internal/testenv"
)

// The answers themselves are compared with other tools' in package symbol.

func fixtureStreams(t testing.TB) (streams [][]byte) {
	f, _ := Open(testenv.Read(t, testenv.Fixture("win-x64.pdb")))
	for _, s := range f.streams {
		streams = append(streams, bytes.Clone(s.all()))
	}
	return streams
}

// pack writes a PDB whose pages run backwards from the end of size bytes.
func pack(t testing.TB, streams [][]byte, pageSize, size int) []byte {
	region, err := mem.Alloc(size)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(region.Close)
	page := size / pageSize
	place := func(data []byte) (list []byte) {
		for part := range slices.Chunk(data, pageSize) {
			page--
			copy(region.Data[page*pageSize:], part)
			list = binary.LittleEndian.AppendUint32(list, uint32(page))
		}
		return list
	}
	directory := perftest.Pack(uint32(len(streams)))
	for _, s := range streams {
		directory = binary.LittleEndian.AppendUint32(directory, uint32(len(s)))
	}
	for _, s := range streams {
		directory = append(directory, place(s)...)
	}
	header := []uint32{uint32(pageSize), 1, uint32(size / pageSize), uint32(len(directory)), 0}
	copy(region.Data, perftest.Pack([]byte(magic), header, place(place(directory))))
	return region.Data
}

func answers(data []byte, from uint64) (all []string, err error) {
	f, err := Open(data)
	if err != nil {
		return nil, err
	}
	if err := f.Load(); err != nil {
		return nil, err
	}
	for address := from; address < from+0x200; address++ {
		frames, _, _ := f.Lookup(nil, address, true)
		all = append(all, fmt.Sprint(frames))
	}
	_, _ = f.Rows(nil, from, from+0x200)
	_, _ = f.Functions()
	return all, nil
}

func expectFixturesAnswers(t *testing.T, what string, data []byte, from uint64) {
	t.Helper()
	want, _ := answers(testenv.Read(t, testenv.Fixture("win-x64.pdb")), 0x1000)
	if got, err := answers(data, from); fmt.Sprint(got) != fmt.Sprint(want) || len(want[0]) < 10 {
		t.Errorf("%s: %v: got %.300s", what, err, fmt.Sprint(got))
	}
}

func TestEveryPageSizeAndPagesBeyond4GiB(t *testing.T) {
	for pageSize := 512; pageSize <= 32768; pageSize *= 2 {
		expectFixturesAnswers(t, fmt.Sprint(pageSize), pack(t, fixtureStreams(t), pageSize, 2<<20), 0x1000)
	}
	if bits.UintSize == 64 {
		huge := uint64(5 << 30)
		expectFixturesAnswers(t, "5 GiB", pack(t, fixtureStreams(t), 8192, int(huge)), 0x1000)
	}
}

func TestARearrangedImage(t *testing.T) {
	streams := fixtureStreams(t)
	dbi := streams[streamDBI]
	next := uint16(len(streams))
	optional := dbi[len(dbi)-int(binary.LittleEndian.Uint32(dbi[48:])):]
	copy(optional[2*optionalToSource:], perftest.Pack(next, next+1))
	copy(optional[2*optionalSourceSections:], optional[2*optionalSections:][:2])
	toSource := perftest.Pack([]uint32{0x9000, 0x1000, 0x9800, 0})
	fromSource := perftest.Pack([]uint32{0x1000, 0x9000})
	streams = append(streams, toSource, fromSource)
	data := pack(t, streams, 4096, 1<<20)
	expectFixturesAnswers(t, "moved to 0x9000", data, 0x9000)
	if old, _ := answers(data, 0x1000); old[0] != "[]" {
		t.Errorf("the old place still has %s", old[0])
	}
}

func TestAShiftedDBIStreamIsAnError(t *testing.T) {
	for _, at := range []int{dbiHeaderSize + 70, dbiHeaderSize + 200} {
		streams := fixtureStreams(t)
		copy(streams[streamDBI][at:], streams[streamDBI][at+6:])
		if _, err := answers(pack(t, streams, 4096, 1<<20), 0x1000); err == nil {
			t.Errorf("a shift at %d goes unnoticed", at)
		}
	}
}

func TestIdentity(t *testing.T) {
	guid, _ := hex.DecodeString("dfd883ec5955e046b630133ebd979266")
	id := func(age uint32) []byte { return perftest.Pack(guid, age) }
	const key = "EC83D8DF555946E0B630133EBD979266"
	back, _ := ParseKey(key + "1a")
	if Key(id(2)) != key+"2" || Key(id(26)) != key+"1A" || !bytes.Equal(back, id(26)) {
		t.Errorf("the key is %s", Key(id(26)))
	}
	raised, old := &File{guid: guid, age: 1, infoAge: 3}, &File{guid: guid, infoAge: 3}
	got := [...]bool{
		raised.Matches(id(1)), raised.Matches(id(3)), old.Matches(id(2)), old.Matches(id(4)), raised.Matches(guid),
	}
	if got != [...]bool{true, false, true, false, false} {
		t.Errorf("got %v", got)
	}
}

func TestSeparatedCodeBelongsToItsFunction(t *testing.T) {
	symbols := make([]byte, 4)
	add := func(kind uint16, body ...any) {
		symbols = append(symbols, record(kind, body...)...)
	}
	const end, procedureEnd = 6, 4 + 43 + 24 + 4
	add(symbolGlobal, [...]uint32{0, procedureEnd, 0, 0x10, 0, 0, 0, 0x20}, uint16(1), []byte("\x00hot\x00"))
	annotations := []byte{annotationChunk, 1, annotationLine, 14, annotationLengthAndAdvance, 2, 4, 0}
	add(symbolInline, [...]uint32{0, 0, 0x1000}, annotations)
	add(symbolInlineEnd)
	add(end)
	add(symbolSeparated, [...]uint32{0, 0, 8, 0, 0x500, 0x20}, uint16(1), uint16(1))
	f := &File{sourceSections: []pe.Section{{Address: 0x1000, Size: 0x1000}}}
	m, err := f.readModule(symbols, startOfInlinee)
	if err != nil {
		t.Fatal(err)
	}
	p := m.procedures.Last(0x1507).Value
	inside := m.appendInlines(nil, m.inlinesOf(p), 0x1505)
	outside := m.appendInlines(nil, m.inlinesOf(p), 0x1025)
	if string(p.name) != "hot" || len(inside) != 1 || inside[0].Line != 107 || len(outside) != 0 {
		t.Errorf("got %s, %v, %v", p.name, inside, outside)
	}
}

func FuzzStreams(f *testing.F) {
	sound := fixtureStreams(f)
	for number, data := range sound {
		f.Add(uint8(number), data)
	}
	f.Fuzz(func(t *testing.T, number uint8, data []byte) {
		streams := slices.Clone(sound)
		streams[int(number)%len(streams)] = data[:min(len(data), 1<<15)]
		_, _ = answers(append([]byte(magic), data...), 0x1000)
		if all, err := answers(pack(t, streams, 512, 1<<17), 0x1000); err == nil && len(all) == 0 {
			t.Error("neither answers nor an error")
		}
	})
}
