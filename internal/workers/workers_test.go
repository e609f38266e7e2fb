package workers

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/stackloom/stackloom/internal/mem"
	"github.com/stackloom/stackloom/internal/testenv"
)

func TestAShrinkingFileIsAnError(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a mapped file cannot shrink")
	}
	path := testenv.Write(t, filepath.Join(t.TempDir(), "file"), make([]byte, 1<<20))
	region, err := mem.MapPath(path)
	if err := errors.Join(err, os.Truncate(path, 0)); err != nil {
		t.Fatal(err)
	}
	defer region.Close()
	read := make([]byte, 4)
	if err := Each(len(read), func(i int) error { read[i] = region.Data[i<<17]; return nil }); !errors.Is(err, ErrFault) {
		t.Errorf("got %v", err)
	}
}

func TestOrderedKeepsOrderAndStopsAtAnError(t *testing.T) {
	var got []int
	full := errors.New("full")
	err := Ordered(100, func(i int, out *int) error { *out = i; return nil }, func(out *int) error {
		if got = append(got, *out); *out == 6 {
			return full
		}
		return nil
	})
	if !errors.Is(err, full) || !slices.Equal(got, []int{0, 1, 2, 3, 4, 5, 6}) {
		t.Errorf("got %v, %v", got, err)
	}
}
