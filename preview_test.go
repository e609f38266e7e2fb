package stackloom_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stackloom/stackloom"
	"github.com/stackloom/stackloom/export"
	"github.com/stackloom/stackloom/internal/perftest"
	"github.com/stackloom/stackloom/internal/testenv"
	"github.com/stackloom/stackloom/profile"
)

// The server answers only once the preview is out, and the preview is used while the analysis goes on,
// as the viewer does. So the race detector sees whatever the two profiles share.
func TestAPreviewIsTheCalleesOwn(t *testing.T) {
	weave := testenv.Load(t, testenv.Path("internal/demo/weave"))
	previewed := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-previewed:
			_, _ = w.Write(weave.Data)
		case <-r.Context().Done():
		}
	}))
	defer server.Close()
	t.Setenv("DEBUGINFOD_URLS", server.URL)
	t.Setenv("DEBUGINFOD_CACHE_PATH", t.TempDir())
	t.Setenv("DEBUGINFOD_TIMEOUT", "20")

	// Under other names, its debug sections are as good as gone.
	withoutDWARF := bytes.ReplaceAll(weave.Data, []byte(".debug_"), []byte(".other_"))
	stripped := testenv.Write(t, filepath.Join(t.TempDir(), "weave"), withoutDWARF)
	const samples = 1000
	r := perftest.New()
	r.BuildIDs[stripped] = weave.ID
	r.Comm(1, 1, 1, "app")
	r.Mmap(2, 1, weave.Start, weave.Size, weave.Offset, stripped)
	for range samples {
		r.Sample(3, 1, perftest.User, weave.At("dye"))
	}

	var early *profile.Profile
	var using sync.WaitGroup
	options := stackloom.Options{NoCache: true, NoInline: true}
	options.Preview = func(p *profile.Profile) {
		early = p
		using.Go(func() { useAndChange(t, p) })
		close(previewed)
	}
	final, err := stackloom.Analyze(t.Context(), stackloom.Stream("test", bytes.NewReader(r.File())), options)
	if err != nil {
		t.Fatal(err)
	}
	useAndChange(t, final)
	using.Wait()
	if early == nil || len(early.Samples) != samples || len(final.Samples) != samples {
		t.Fatalf("want %d samples in both; there was a preview: %v", samples, early != nil)
	}
	if names := early.Names(early.Samples[0].Stack); slices.Contains(names, "dye") {
		t.Errorf("the preview has names that came after it: %v", names)
	}
	if names := final.Names(final.Samples[0].Stack); !slices.Contains(names, "dye") {
		t.Errorf("the final names are %v, want dye", names)
	}
}

// useAndChange reads a whole profile, and writes to each of its tables.
func useAndChange(t *testing.T, p *profile.Profile) {
	if err := export.PprofWithTimes(io.Discard, p, profile.Measure{}); err != nil {
		t.Error(err)
	}
	p.Events[0].Name = strings.ToUpper(p.Events[0].Name)
	p.Threads[0].Name = "changed"
	p.Modules[0].Reason = "changed"
	p.Samples[0].Weight++
	p.Frames[0].Address++
	p.Stacks.Push(p.Samples[0].Stack, 0)
}
