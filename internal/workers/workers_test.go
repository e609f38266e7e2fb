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
	err = Each(len(read), func(i int) error {
		read[i] = region.Data[i<<17]
		return nil
	})
	if !errors.Is(err, ErrFault) {
		t.Errorf("got %v", err)
	}
}

func TestOrderedKeepsOrderAndStopsAtAnError(t *testing.T) {
	var got []int
	full := errors.New("full")
	produce := func(i int, out *int) error {
		*out = i
		return nil
	}
	err := Ordered(100, produce, func(out *int) error {
		got = append(got, *out)
		if *out == 6 {
			return full
		}
		return nil
	})
	if !errors.Is(err, full) || !slices.Equal(got, []int{0, 1, 2, 3, 4, 5, 6}) {
		t.Errorf("got %v, %v", got, err)
	}
}
