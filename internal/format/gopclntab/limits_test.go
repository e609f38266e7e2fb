package gopclntab

import (
	"bytes"
	"sync/atomic"
	"testing"

	"github.com/stackloom/stackloom/internal/perftest"
)

func TestOneListForAllFunctionsIsNotKeptForAll(t *testing.T) {
	const functions, lines = 100, 1000
	table := &Table{
		quantum: 1,
		values:  append([]byte{0}, bytes.Repeat([]byte{2, 1}, lines)...),
		decoded: make([]atomic.Pointer[positions], functions),
	}
	record := perftest.Pack([recordSize120 / 4]uint32{fieldLine / 4: 1})
	kept := 0
	for i := range functions {
		f := Function{End: lines, table: table, index: i, record: record}
		if frames, err := f.Frames(nil, 7); err != nil || frames[0].Line != 7 {
			t.Fatalf("got %v, %v", frames, err)
		}
		if table.decoded[i].Load() != nil {
			kept++
		}
	}
	if kept != 2*maxKeptRuns {
		t.Errorf("kept %d", kept)
	}
}
