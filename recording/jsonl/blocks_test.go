package jsonl

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stackloom/stackloom/recording"
)

const sampleLine = `{"type":"sample","pid":1,"tid":2,"ns":%d,"note":"é\n","other":[true,-1.5],"stack":["%#x","0x20"]}`

// stacksIn returns the stacks of all samples, and the warnings.
func stacksIn(t *testing.T, text string) (stacks [][]uint64, warnings []string, err error) {
	reader, err := NewReader(t.Context(), strings.NewReader(text))
	if err != nil {
		return nil, nil, err
	}
	defer reader.Close()
	var batch recording.Batch
	for !errors.Is(reader.Next(&batch), io.EOF) {
		for _, r := range batch.Records {
			var s recording.Stack
			r.Decoder.DecodeStack(r.Payload, &s)
			stacks = append(stacks, s.User.AppendNumbers(nil))
		}
	}
	return stacks, reader.Info().Warnings, nil
}

func TestALastLineThatIsCutIsLeftOut(t *testing.T) {
	line := fmt.Sprintf(sampleLine, 1, 1)
	for length := 1; length < len(line); length++ {
		for _, padding := range []string{"", "\x00\x00"} {
			stacks, warnings, err := stacksIn(t, line+"\n"+line+"\n"+line[:length]+padding)
			if len(stacks) != 2 || !strings.Contains(fmt.Sprint(warnings), "cut short in line 3") {
				t.Errorf("%q: got %v, %v, %v", line[:length], stacks, warnings, err)
			}
		}
	}
	if stacks, warnings, err := stacksIn(t, line+"\n"+line); len(stacks) != 2 || warnings != nil {
		t.Errorf("without the last newline: got %v, %v, %v", stacks, warnings, err)
	}
	for _, text := range []string{line[:20], line + "\n" + line[:20] + "\n" + line, line + "\n{]", line + "\n{}"} {
		if _, _, err := stacksIn(t, text); err == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}

func TestLinesAcrossBlocksKeepTheirStacks(t *testing.T) {
	const lines = 100_000
	leaf := func(i int) uint64 { return uint64(i%2*i + 1) } // every other one repeats
	text := []byte(byteOrderMark)
	for i := range lines {
		text = fmt.Appendf(text, sampleLine+"\r\n", i, leaf(i))
	}
	stacks, _, err := stacksIn(t, string(text))
	if len(stacks) != lines {
		t.Fatalf("%d samples: %v", len(stacks), err)
	}
	for i, stack := range stacks {
		if !slices.Equal(stack, []uint64{leaf(i), 0x20}) {
			t.Fatalf("sample %d has the stack %#x", i, stack)
		}
	}
}

// A heapWatcher notes the live heap when it is read.
type heapWatcher struct{ live uint64 }

func (h *heapWatcher) Read([]byte) (int, error) {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	h.live = stats.HeapAlloc
	return 0, io.EOF
}

func TestAStreamIsNotKept(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2)) // each core has a block
	callees := strings.Repeat(`"0x7f0000001234",`, 999)
	line := `{"type":"sample","pid":1,"tid":2,"ns":3,"stack":[` + callees + `"0x1"]}` + "\n"
	var sources []io.Reader
	for range 4000 {
		sources = append(sources, strings.NewReader(line))
	}
	end := &heapWatcher{}
	reader, err := NewReader(t.Context(), io.MultiReader(append(sources, end)...))
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	if size := uint64(len(sources) * len(line)); end.live > size/3 {
		t.Errorf("%d bytes are in use after reading %d", end.live, size)
	}
}
