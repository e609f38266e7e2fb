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

// The cases that lack a binary are checked from a later frame, or up to the one in it.
var partial = map[string][2]int{
	"load_bias_ro_rx_x86_64": {0, 7}, "shared_lib_in_apk_arm64": {2, 6}, "signal_fde_x86_64": {4, 6}, "signal_load_bias_arm": {4, 5},
}

func TestCorpus(t *testing.T) {
	cases, _ := os.ReadDir(testenv.Corpus(t, "unwind-snapshots"))
	// Aliases are chosen otherwise, and we name PLT stubs: all but the name is compared.
	place := regexp.MustCompile(`(?m)pc (\w+  \S+(?: \(offset \w+\))?)(?: \(.*?(\+\d+)?\))?$`)
	places := func(listing string) (found []string) {
		for _, match := range place.FindAllStringSubmatch(listing, -1) {
			if strings.Contains(match[0], "@plt") {
				match[2] = ""
			}
			if !strings.Contains(match[1], "<unknown>") { // bytecode, and junk
				found = append(found, match[1]+match[2])
			}
		}
		return found
	}
	for _, c := range slices.DeleteFunc(cases, func(c os.DirEntry) bool { return !c.IsDir() }) {
		t.Run(c.Name(), func(t *testing.T) {
			folder := testenv.Corpus(t, "unwind-snapshots", c.Name())
			s, err := Open(t.Context(), folder, nil)
			if err != nil {
				t.Fatal(err)
			}
			defer s.Close()
			u, want := unwind.New(), places(string(testenv.Read(t, filepath.Join(folder, "output.txt"))))
			bounds, isPartial := partial[c.Name()]
			if isPartial {
				checkPart(t, s, folder, bounds[0], bounds[1])
				if want = want[bounds[0]:]; c.Name() != "shared_lib_in_apk_arm64" {
					return
				}
			}
			frames, _ := u.Unwind(nil, &s.Snapshot)
			listing, _ := s.Format(frames, u.Sites())
			if diff := cmp.Diff(want, places(listing)); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

// checkPart restarts s at one frame of frames.tsv, and compares pc and sp up to another.
func checkPart(t *testing.T, s *Snapshot, folder string, from, to int) {
	var want [][2]uint64
	for line := range strings.Lines(string(testenv.Read(t, filepath.Join(folder, "frames.tsv")))) {
		var index int
		var pc, sp uint64
		if _, err := fmt.Sscanf(line, "%d %x %x", &index, &pc, &sp); err == nil && index >= from && index <= to {
			want = append(want, [2]uint64{pc, sp})
		}
	}
	if len(want) > 2 && want[1][0] == 0 { // after a call through null, libunwindstack forgets to pop the return address
		want[2][1] += 8
	}
	if layout := s.Regs.Arch.Layout(); from > 0 {
		s.Regs.Values[layout.PC], s.Regs.Values[layout.SP], s.Stack = want[0][0], want[0][1], nil
	}
	frames, _ := unwind.New().Unwind(nil, &s.Snapshot)
	if len(frames) < len(want) || !slices.EqualFunc(frames[:len(want)], want, func(got unwind.Frame, want [2]uint64) bool {
		return got.SP == want[1] && (got.PC == want[0] || got.Origin == unwind.Interrupted && got.PC-want[0] <= 4)
	}) {
		t.Errorf("got %+v, want %x", frames, want)
	}
}

func FuzzOpen(f *testing.F) {
	f.Add("\ufeffRIP: 0x10\r\n\r\nrsp:20\r\n", "0-1000 r-xp 0 00:00 0   a b.so\r\n", []byte("\x20\x00\x00\x00\x00\x00\x00\x00stack"))
	f.Fuzz(func(t *testing.T, regs, maps string, memory []byte) {
		folder := t.TempDir()
		for name, data := range map[string][]byte{"regs.txt": []byte(regs), "maps.txt": []byte(strings.ReplaceAll(maps, "..", "")), "stack.data": memory} {
			testenv.Write(t, filepath.Join(folder, name), data)
		}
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
