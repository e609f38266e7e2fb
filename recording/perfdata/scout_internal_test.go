package perfdata

import (
	"encoding/binary"
	"math/rand/v2"
	"testing"
)

func TestScoutReachesEveryRecordFromAnyOffset(t *testing.T) {
	const sampleSize, count = 8 << 10, 400
	random := rand.New(rand.NewPCG(1, 2))
	var records []byte
	for range count {
		record := make([]byte, sampleSize+recordAlignment*random.IntN(30))
		binary.LittleEndian.PutUint32(record, recordSample)
		binary.LittleEndian.PutUint16(record[6:], uint16(len(record)))
		records = append(records, record...)
	}
	for _, skipped := range []int{recordAlignment, 4096, sampleSize - recordAlignment} {
		if touched, _ := touchHeaders(records[skipped:], sampleSize); touched != count-1 {
			t.Errorf("from byte %d of the first record, %d headers were read, want %d", skipped, touched, count-1)
		}
	}
}

func FuzzScout(f *testing.F) {
	f.Add(append([]byte{recordSample, 0, 0, 0, 0, 0, 8, 0}, make([]byte, 100)...), uint16(0))
	f.Fuzz(func(t *testing.T, stretch []byte, size uint16) {
		if touched, _ := touchHeaders(stretch, 1+int(size)); touched > len(stretch)/headerSize {
			t.Errorf("%d headers were read in %d bytes", touched, len(stretch))
		}
	})
}
