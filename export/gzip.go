package export

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"slices"

	"github.com/klauspost/compress/flate"

	"github.com/stackloom/stackloom/internal/workers"
)

// writeGzip renders and compresses parts on all cores. Each ends on a byte boundary,
// so together they are one deflate stream in one gzip member, which every reader takes.
func writeGzip(w io.Writer, parts []func(out []byte) []byte) error {
	const usualPart = 384 << 10
	type state struct {
		plain      []byte
		packed     bytes.Buffer
		compressor *flate.Writer
	}
	if _, err := w.Write([]byte{0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff}); err != nil {
		return err
	}
	var crc, size uint32
	err := workers.Ordered(len(parts), func(i int, s *state) (err error) {
		s.plain = parts[i](slices.Grow(s.plain[:0], usualPart))
		if s.compressor == nil {
			if s.compressor, err = flate.NewWriter(nil, flate.BestSpeed); err != nil {
				return err
			}
		}
		s.compressor.Reset(&s.packed)
		if _, err := s.compressor.Write(s.plain); err != nil {
			return err
		}
		if i == len(parts)-1 {
			return s.compressor.Close()
		}
		return s.compressor.Flush()
	}, func(s *state) error {
		crc, size = crc32.Update(crc, crc32.IEEETable, s.plain), size+uint32(len(s.plain))
		_, err := s.packed.WriteTo(w)
		return err
	})
	if err != nil {
		return err
	}
	return binary.Write(w, binary.LittleEndian, []uint32{crc, size})
}
