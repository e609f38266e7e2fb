package perfdata

import (
	"bytes"
	"io"
	"testing"

	"github.com/stackloom/stackloom/internal/mem"
	"github.com/stackloom/stackloom/internal/perftest"
)

func TestAStreamInFileModeIsCopiedOnlyAsFarAsItsHeaderSays(t *testing.T) {
	r := perftest.New()
	r.Sample(1, 1, 0x1000)
	whole := r.File()
	for length := range len(whole) + 1 {
		var source io.Reader = bytes.NewReader(whole[:length])
		if length == len(whole) {
			source = io.MultiReader(source, bytes.NewReader(make([]byte, 1<<20)))
		}
		var spill spillFile
		if err := spill.copyFileMode(source); err != nil || spill.file.Size() != int64(length) {
			t.Fatalf("copied %d bytes of %d: %v", spill.file.Size(), length, err)
		}
		if err := spill.close(); err != nil {
			t.Fatal(err)
		}
	}
}

func TestSpilledChunksGiveTheirRoomBack(t *testing.T) {
	const waiting = 3
	var pool chunkPool
	defer pool.close()
	var queue []*chunk
	for i := range byte(3 * maxResident / bufferSize) {
		buffer := pool.newBuffer(bufferSize)
		buffer[mem.Granularity] = i
		queue = append(queue, &chunk{data: buffer, buffer: buffer})
		if err := pool.add(queue[i]); err != nil {
			t.Fatal(err)
		}
		oldest := int(i) - maxResident/bufferSize - waiting
		if oldest < 0 {
			continue
		}
		if c := queue[oldest]; !c.spilled || int(c.data[mem.Granularity]) != oldest {
			t.Fatalf("chunk %d was not spilled, or was overwritten", oldest)
		}
		pool.drop(queue[oldest])
		pool.takeRetired()()
	}
	if size := pool.spill.file.Size(); size > waiting*bufferSize {
		t.Errorf("the file has %d bytes", size)
	}
}
