package cache

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stackloom/stackloom/internal/testenv"
)

func TestTheLeastRecentlyUsedGoFirst(t *testing.T) {
	t.Setenv("STACKLOOM_CACHE_MB", "1")
	c := Cache{Dir: t.TempDir()}
	store := func(key byte, size int, age time.Duration) {
		c.Store([32]byte{key}, func(w io.Writer) error {
			_, err := w.Write(make([]byte, size))
			return err
		})
		_ = os.Chtimes(c.path([32]byte{key}, entrySuffix), time.Time{}, time.Now().Add(-age))
	}
	has := func(key byte) bool {
		region := c.Open([32]byte{key})
		if region != nil {
			region.Close()
		}
		return region != nil
	}
	store(1, 400<<10, 9*time.Hour)
	store(2, 400<<10, 5*time.Hour)
	has(1)
	store(3, 400<<10, 0)
	store(4, 2<<20, 0)
	got := [...]bool{has(1), has(2), has(3), has(4), c.Wants([32]byte{4})}
	if got != [...]bool{true, false, true, false, false} {
		t.Errorf("got %v", got)
	}
}

func TestWhatAKilledRunLeftGoesInTime(t *testing.T) {
	c := Cache{Dir: t.TempDir()}
	for name, age := range map[string]time.Duration{
		".stackloom-old.tmp": 2 * abandonedAfter,
		".stackloom-new.tmp": 0,
		"mine.tmp":           2 * abandonedAfter,
	} {
		path := testenv.Write(t, filepath.Join(c.Dir, name), nil)
		_ = os.Chtimes(path, time.Time{}, time.Now().Add(-age))
	}
	c.Store([32]byte{}, func(io.Writer) error { return nil })
	if left, _ := fs.Glob(os.DirFS(c.Dir), "*.tmp"); !slices.Equal(left, []string{".stackloom-new.tmp", "mine.tmp"}) {
		t.Errorf("left: %q", left)
	}
}
