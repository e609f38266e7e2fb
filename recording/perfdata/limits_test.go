package perfdata_test

import (
	"bytes"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stackloom/stackloom/internal/perftest"
	"github.com/stackloom/stackloom/recording"
	"github.com/stackloom/stackloom/recording/perfdata"
)

// runOf returns a compressed record that expands to 2 GB of one byte, in the run-length blocks of RFC 8878.
func runOf(value byte) []byte {
	const compressed, blockSize, runLength = 81, 128 << 10, 1 << 1
	block := perftest.Pack(perftest.Pack(uint32(blockSize<<3 | runLength))[:3], value)
	return perftest.Record(compressed, 0, []byte("\x28\xb5\x2f\xfd\x00\x38"), bytes.Repeat(block, 16_000))
}

func TestInputPastALimitIsRefusedWithLittleMemory(t *testing.T) {
	const fileHeaderSize, idsAt, kallsyms = 104, 104 + 8 + 128, 32769
	pipe := func(records ...[]byte) io.Reader {
		return bytes.NewReader(slices.Concat(perftest.New().Pipe(), slices.Concat(records...)))
	}
	tiny := perftest.New()
	tiny.Records = [][]byte{bytes.Repeat(perftest.Record(1234, 0), 2<<20)}
	manyIDs := append(perftest.New().File(), make([]byte, 33<<20)...)
	copy(manyIDs[idsAt:], perftest.Pack(fileHeaderSize, 33<<20))
	attr := perftest.Record(64, 0, make([]byte, 64))

	for cause, source := range map[string]io.Reader{
		"expand more than 8192 times":    pipe(runOf(1)), // which reads as records of 16 MB
		"more than 16 records to a byte": pipe(tiny.Compress(81, 1<<20).Records...),
		"window size exceeded":           pipe(perftest.Record(81, 0, []byte("\x28\xb5\x2f\xfd\x00\x98\x00\x00\x00"))),
		"more than 32768 events":         pipe(bytes.Repeat(attr, 1<<15)),
		"more than 4194304 event ids":    asFile(t, manyIDs),
		"in the middle of a record":      pipe(perftest.Record(kallsyms, 0x0fff), make([]byte, 2<<20)),
		"is damaged":                     pipe(perftest.Record(kallsyms, 0x1001)),
	} {
		var outcome string
		used := perftest.Allocated(func() {
			reader, err := perfdata.NewReader(source)
			if err == nil {
				err = each(reader, func(*recording.Record, *recording.Stack) {})
				outcome = fmt.Sprint(reader.Info().Warnings)
			}
			outcome += fmt.Sprint(err)
		})
		if !strings.Contains(outcome, cause) || used > 300 {
			t.Errorf("%s: got %s, with %d MiB", cause, outcome, used)
		}
	}
}

// A heapWatcher notes the live heap when its source ends.
type heapWatcher struct{ live uint64 }

func (h *heapWatcher) Read([]byte) (int, error) {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	h.live = stats.HeapAlloc >> 20
	return 0, io.EOF
}

func TestSkippedTraceDataIsNotKept(t *testing.T) {
	const auxtrace, pieces = 71, 200
	piece := make([]byte, 1<<20)
	end := &heapWatcher{}
	announcement := perftest.Record(auxtrace, 0, pieces<<20, make([]byte, 32))
	sources := []io.Reader{bytes.NewReader(perftest.New().Pipe()), bytes.NewReader(announcement)}
	for range pieces {
		sources = append(sources, bytes.NewReader(piece))
	}
	samples(t, io.MultiReader(append(sources, end)...))
	if end.live > pieces/2 {
		t.Errorf("%d MiB are in use at the end", end.live)
	}
}
