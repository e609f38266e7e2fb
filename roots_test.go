package stackloom_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stackloom/stackloom"
	"github.com/stackloom/stackloom/internal/perftest"
	"github.com/stackloom/stackloom/internal/testenv"
	"github.com/stackloom/stackloom/profile"
)

func TestAChainIsCompleteOnlyIfItsRootIsRecognised(t *testing.T) {
	const generated = 0x1000
	folder := t.TempDir()
	testenv.Write(t, filepath.Join(folder, "perf-1.map"), []byte("1000 100 main\n"))
	r := newPrograms(t)
	r.mapWeave(1, 1)
	r.Mmap(1, 1, generated, 0x1000, generated, "//anon")
	r.mapOther(1, 2)
	inMain := r.weave.At("main") + 1
	cases := []struct {
		name   string
		pid    int32
		caller uint64
		want   profile.Stop
	}{
		{"it reaches main", 1, inMain, profile.Complete},
		{"the same addresses in a missing file", 2, inMain, profile.Unchecked},
		{"a script's function called main", 1, generated + 1, profile.Unchecked},
		{"it ends where no frame pointer is kept", 1, r.dye + 1, profile.NoFramePointer},
	}
	for i, c := range cases {
		r.Sample(2+i, c.pid, perftest.User, r.dye, c.caller)
	}
	p := analyze(t, r.Recording, stackloom.Options{Symbols: []string{folder}})
	for i, c := range cases {
		if got := p.Samples[i].Stop; got != c.want {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}

func TestWindowsStacksAreCompleteOnlyFromTheStartOfAThread(t *testing.T) {
	p := analyzeCorpusTrace(t)
	seen := map[profile.Stop]int{}
	for _, s := range p.Samples {
		var modules string // of the user frames, outermost first
		for id := range p.Stacks.Frames(s.Stack) {
			module := p.Frames[id].Module
			if module != profile.NoModule && p.Modules[module].Kind == profile.Native {
				modules = strings.ToLower(p.ModuleName(module)) + " " + modules
			} else if modules != "" {
				modules = "other " + modules
			}
		}
		want := profile.CutByRecorder
		switch {
		case modules == "", s.Stop == profile.NoCallGraph:
			continue
		case strings.HasPrefix(strings.TrimPrefix(modules, "ntdll.dll "), "ntdll.dll kernel32.dll "),
			strings.HasPrefix(modules, "ntdll.dll kernel32.dll "):
			want = profile.Complete
		case strings.HasPrefix(modules, "ntdll.dll "), strings.HasPrefix(modules, "kernel32.dll "):
			want = profile.Unchecked
		}
		seen[want]++
		if s.Stop != want {
			t.Errorf("%s: got %v, want %v", modules, s.Stop, want)
		}
	}
	if len(seen) != 3 {
		t.Errorf("the trace lacks one of the three kinds: %v", seen)
	}
}
