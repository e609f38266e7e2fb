package etl

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"github.com/stackloom/stackloom/internal/perftest"
	"github.com/stackloom/stackloom/internal/testenv"
	"github.com/stackloom/stackloom/recording"
)

func TestTheCorpusHasItsBaselinesEvents(t *testing.T) {
	var tr trace
	if err := tr.read(t.Context(), testenv.Read(t, testenv.Corpus(t, "etl", "net.4.5.2.x64.etl"))); err != nil {
		t.Fatal(err)
	}
	counts := map[uint16]int{}
	for i, part := range bindKeys(tr.events) {
		counts[tr.events[i].hook]++
		if part != nil && part.addresses() == nil {
			t.Errorf("the key at %d has no definition", part.time)
		}
	}
	baseline := string(testenv.Read(t, testenv.Corpus(t, "etl", "net.4.5.2.x64.baseline.txt")))
	for hook, name := range map[uint16]string{
		hookImageAtStart: "Image/DCStart",
		hookImageAtEnd:   "Image/DCStop",
		hookImageLoad:    "Image/Load",
		hookImageUnload:  "Image/Unload",
		hookSample:       "PerfInfo/Sample",
	} {
		line := fmt.Sprintf("Kernel/%s:%d", name, counts[hook])
		if !slices.Contains(strings.Fields(baseline), line) {
			t.Errorf("the baseline lacks %s", line)
		}
	}
}

func TestXpress(t *testing.T) { // the examples of MS-XCA, section 3.1
	for want, packed := range map[string]string{
		"abcdefghijklmnopqrstuvwxyz": "\x3f\x00\x00\x00abcdefghijklmnopqrstuvwxyz",
		strings.Repeat("abc", 100):   "\xff\xff\xff\x1fabc\x17\x00\x0f\xff\x26\x01",
	} {
		out := make([]byte, len(want))
		if !expand(out, []byte(packed)) || string(out) != want {
			t.Errorf("got %q", out)
		}
	}
}

func kernelEvent(hook uint16, time int, payload ...any) []byte {
	body := perftest.Pack(payload...)
	return perftest.Pack([]byte{4, 0, 0x11, 0xc0}, uint16(16+len(body)), hook, time, body, make([]byte, -len(body)&7))
}

func packBuffer(events ...[]byte) []byte {
	body := slices.Concat(events...)
	size := uint32(bufferHeaderSize + len(body))
	return perftest.Pack(size, make([]byte, 44), size, make([]byte, 20), body)
}

func wide(text string) []uint16 { return append(utf16.Encode([]rune(text)), 0) }

const kernel = uint64(0xfffff80000000000)

func constructed() []byte {
	const wordSize, lost, frequency = uint32(8), uint32(3), 1_000_000_000
	header := perftest.Pack(make([]byte, 44), wordSize, lost, make([]byte, 204))
	header = perftest.Pack(header, frequency, 0, uint32(performanceCounter), uint32(0))
	pid, tid := uint32(40), uint32(44)
	sample := func(time int, address uint64) []byte { return kernelEvent(hookSample, time, address, tid, uint32(1)) }
	part := func(hook uint16, time, owner int, rest ...uint64) []byte {
		return kernelEvent(hook, time, owner, pid, tid, rest)
	}
	return slices.Concat(
		packBuffer(perftest.Pack([]byte{2, 0, 2, 0xc0}, uint16(32+len(header)), uint16(0), make([]byte, 24), header)),
		packBuffer( // written first, but later in time
			sample(50, 0x1050), part(hookUserKey, 51, 50, 7),
			kernelEvent(hookKeyAtEnd, 90, 7, 0x1050, 0x1060),
			kernelEvent(hookThreadName, 55, pid, tid, wide("Render")),
			sample(60, kernel+6), part(hookStack, 61, 60, kernel+6),
			sample(70, 0x1070),
			kernelEvent(hookImageAtEnd, 91, 0x1000, 0x100, pid, make([]byte, 36), wide(`C:\game.exe`)),
			kernelEvent(hookThreadAtEnd, 92, pid, tid),
			kernelEvent(hookProcessAtEnd, 93, 0, pid, make([]byte, 28), []byte("game.exe\x00"))),
		packBuffer(
			kernelEvent(hookIntervalAtStart, 0, uint32(0), uint32(1250), uint32(0)),
			kernelEvent(hookSample, 5, kernel, uint32(0), uint32(1)),
			sample(10, kernel+1), part(hookKernelKey, 11, 10, 7),
			sample(20, kernel+2), part(hookStack, 21, 20, kernel+2), part(hookUserKey, 30, 20, 7),
			kernelEvent(hookKeyDeleted, 40, 7, kernel+1, kernel+9),
			kernelEvent(hookKeyDeleted, 41, 7, 0x1010, 0x1020)))
}

func listing(t *testing.T, data []byte) (lines []string) {
	reader, err := NewReader(t.Context(), bytes.NewReader(data))
	if err != nil {
		return []string{err.Error()}
	}
	defer reader.Close()
	for batch := new(recording.Batch); reader.Next(batch) == nil; {
		for _, r := range batch.Records {
			var s recording.Stack
			switch change := r.Change.(type) {
			case nil:
				r.Decoder.DecodeStack(r.Payload, &s)
				line := fmt.Sprintf("%d %d %d %x %x cut=%v callers=%v",
					r.Time, r.PID, r.Weight, s.Kernel.AppendNumbers(nil), s.User.AppendNumbers(nil),
					s.PartMissing, s.HasCallers)
				lines = append(lines, strings.ReplaceAll(line, "fffff8000000000", "k"))
			case *recording.Mapping:
				lines = append(lines, change.Path)
			default:
				lines = append(lines, fmt.Sprint(change))
			}
		}
	}
	return append(lines, reader.Info().Warnings...)
}

func TestKeysPartsAndRundowns(t *testing.T) {
	want := []string{
		"&{3}", `C:\game.exe`, "&{game.exe false}",
		"10 40 125000 [k1 k9] [1010 1020] cut=false callers=true",
		"20 40 125000 [k2] [1010 1020] cut=false callers=true",
		"50 40 125000 [] [1050 1060] cut=false callers=true",
		"&{Render false}",
		"60 40 125000 [k6] [] cut=true callers=true",
		"70 40 125000 [] [1070] cut=false callers=false",
	}
	data := constructed()
	if diff := cmp.Diff(want, listing(t, data)); diff != "" {
		t.Error(diff)
	}
	if cut := listing(t, data[:len(data)-9]); !strings.Contains(cut[len(cut)-1], "cut off") || len(cut) < 5 {
		t.Errorf("a cut trace gives %q", cut)
	}
}

func TestImagesThatFollowEachOtherKeepTheirOwnIdentity(t *testing.T) {
	const pid = uint32(41)
	var events [][]byte
	for i, name := range []string{"a", "b"} {
		time := 200 + 100*i
		payload := perftest.Pack(0x5000, pid, make([]byte, 20), name+".pdb")
		classicHeader := perftest.Pack(uint16(48+len(payload)), []byte{0x14, 0xc0, 0x24, 0, 0, 0})
		events = append(events,
			perftest.Pack(classicHeader, 0, time, imageIDProvider, 0, payload),
			kernelEvent(hookImageLoad, time, 0x5000, 0x100, pid, make([]byte, 36), wide(name+".dll")))
	}
	reader, err := NewReader(t.Context(), bytes.NewReader(append(constructed(), packBuffer(events...)...)))
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	got := ""
	for batch := new(recording.Batch); reader.Next(batch) == nil; {
		for _, r := range batch.Records {
			if m, ok := r.Change.(*recording.Mapping); ok && r.PID == int32(pid) {
				got += m.Path + " " + m.Image.PDB + ";"
			}
		}
	}
	if got != "a.dll a.pdb;b.dll b.pdb;" {
		t.Error(got)
	}
}

func TestBuffersThatExpandTooFarAreRefusedWithLittleMemory(t *testing.T) {
	claim := func(filled uint32) []byte {
		const size, compressed = uint32(bufferHeaderSize + 1000), uint16(0x40)
		return perftest.Pack(size, make([]byte, 44), filled, compressed, make([]byte, 18+1000))
	}
	for cause, buffers := range map[string][]byte{
		"expand more than 64 times":  bytes.Repeat(claim(1_000_000), 1000),
		"1 of the trace's 4 buffers": claim(1 << 31),
	} {
		var lines []string
		used := perftest.Allocated(func() { lines = listing(t, append(constructed(), buffers...)) })
		if !strings.Contains(lines[len(lines)-1], cause) || used > 20 {
			t.Errorf("%s: got %q, with %d MiB", cause, lines, used)
		}
	}
}

func FuzzReader(f *testing.F) {
	f.Add(constructed())
	f.Fuzz(func(t *testing.T, data []byte) {
		expand(make([]byte, 4096), data)
		if len(listing(t, data)) == 0 {
			t.Error("no sample, warning or error")
		}
	})
}

// LongTrace has 2,000 different stacks of 20 frames in an image at base, which samples refer to by key.
func LongTrace(samples int, base uint64, image string) []byte {
	const stacks, perBuffer, pid, tid = 2000, 700, uint32(40), uint32(44)
	data := constructed()
	events := [][]byte{kernelEvent(hookImageLoad, 99, base, 0x5000, pid, make([]byte, 36), wide(image))}
	for i := range samples + stacks {
		time := 100 + 2*i
		if i < samples {
			events = append(events,
				kernelEvent(hookSample, time, base, tid, uint32(1)),
				kernelEvent(hookUserKey, time+1, time, pid, tid, i*7919%stacks))
		} else {
			frames := make([]uint64, 20)
			for n := range frames {
				frames[n] = base + 0x1000 + uint64((i-samples)>>(n/2)*31+n)%0x180
			}
			events = append(events, kernelEvent(hookKeyAtEnd, time, i-samples, frames))
		}
		if len(events) >= 2*perBuffer {
			data = append(data, packBuffer(events...)...)
			events = nil
		}
	}
	return append(data, packBuffer(events...)...)
}
