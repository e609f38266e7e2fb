package snapshot

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stackloom/stackloom/internal/testenv"
	"github.com/stackloom/stackloom/unwind"
)

// A part is the frames of a case that can be checked although it lacks a binary.
type part struct {
	first, last int
	reachesEnd  bool
}

var partial = map[string]part{
	"load_bias_ro_rx_x86_64":  {first: 0, last: 7},
	"shared_lib_in_apk_arm64": {first: 2, last: 6, reachesEnd: true},
	"signal_fde_x86_64":       {first: 4, last: 6},
	"signal_load_bias_arm":    {first: 4, last: 5},
}

var placePattern = regexp.MustCompile(`(?m)pc (\w+  \S+(?: \(offset \w+\))?)(?: \(.*?(\+\d+)?\))?$`)

// places returns all of each line but the function's name: aliases are chosen otherwise, and we name PLT stubs.
func places(listing string) (found []string) {
	for _, match := range placePattern.FindAllStringSubmatch(listing, -1) {
		place, distance := match[1], match[2]
		if strings.Contains(match[0], "@plt") {
			distance = ""
		}
		if !strings.Contains(place, "<unknown>") { // bytecode, and junk
			found = append(found, place+distance)
		}
	}
	return found
}

func TestCorpus(t *testing.T) {
	cases, _ := os.ReadDir(testenv.Corpus(t, "unwind-snapshots"))
	for _, c := range cases {
		if c.IsDir() {
			t.Run(c.Name(), func(t *testing.T) { checkCase(t, c.Name()) })
		}
	}
}

func checkCase(t *testing.T, name string) {
	folder := testenv.Corpus(t, "unwind-snapshots", name)
	s, err := Open(t.Context(), folder, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	want := places(string(testenv.Read(t, filepath.Join(folder, "output.txt"))))
	if p, isPartial := partial[name]; isPartial {
		checkPart(t, s, folder, p)
		if !p.reachesEnd {
			return
		}
		want = want[p.first:]
	}
	u := unwind.New()
	frames, _ := u.Unwind(nil, &s.Snapshot)
	listing, _ := s.Format(frames, u.Sites())
	if diff := cmp.Diff(want, places(listing)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// checkPart restarts s at one frame of frames.tsv, and compares pc and sp up to another.
func checkPart(t *testing.T, s *Snapshot, folder string, p part) {
	var want []unwind.Frame
	for line := range strings.Lines(string(testenv.Read(t, filepath.Join(folder, "frames.tsv")))) {
		var index int
		var frame unwind.Frame
		_, err := fmt.Sscanf(line, "%d %x %x", &index, &frame.PC, &frame.SP)
		if err == nil && index >= p.first && index <= p.last {
			want = append(want, frame)
		}
	}
	if len(want) > 2 && want[1].PC == 0 { // after a call through null, libunwindstack forgets to pop the return address
		want[2].SP += 8
	}
	if p.first > 0 {
		layout := s.Regs.Arch.Layout()
		s.Regs.Put(layout.PC, want[0].PC)
		s.Regs.Put(layout.SP, want[0].SP)
		s.Stack = nil
	}
	frames, _ := unwind.New().Unwind(nil, &s.Snapshot)
	if len(frames) < len(want) || !slices.EqualFunc(frames[:len(want)], want, isSameFrame) {
		t.Errorf("got %+v, want %+v", frames, want)
	}
}

// isSameFrame allows for libunwindstack moving back the pc of an interrupted frame.
func isSameFrame(got, want unwind.Frame) bool {
	isMovedBack := got.Origin == unwind.Interrupted && got.PC-want.PC <= 4
	return got.SP == want.SP && (got.PC == want.PC || isMovedBack)
}

func FuzzOpen(f *testing.F) {
	f.Add(
		"\ufeffRIP: 0x10\r\n\r\nrsp:20\r\n",
		"0-1000 r-xp 0 00:00 0   a b.so\r\n",
		[]byte("\x20\x00\x00\x00\x00\x00\x00\x00stack"),
	)
	f.Fuzz(func(t *testing.T, regs, maps string, memory []byte) {
		folder := t.TempDir()
		testenv.Write(t, filepath.Join(folder, "regs.txt"), []byte(regs))
		testenv.Write(t, filepath.Join(folder, "maps.txt"), []byte(strings.ReplaceAll(maps, "..", "")))
		testenv.Write(t, filepath.Join(folder, "stack.data"), memory)
		s, err := Open(t.Context(), folder, nil)
		if err != nil {
			return
		}
		defer s.Close()
		u := unwind.New()
		frames, _ := u.Unwind(nil, &s.Snapshot)
		if listing, _ := s.Format(frames, u.Sites()); !strings.HasPrefix(listing, "  #00 pc ") {
			t.Errorf("no first frame in %q", listing)
		}
	})
}
