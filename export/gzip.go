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

// A part appends a stretch of a file's content. The parts of a file may run at the same time.
type part func(out []byte) []byte

// gzipHeader says: deflate, no name, no time, an unknown system. See RFC 1952.
const gzipHeader = "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff"

// writeGzip renders and compresses parts on all cores. Each ends on a byte boundary,
// so together they are one deflate stream in one gzip member, which every reader takes.
//
// klauspost/compress/gzip compresses on one core only. klauspost/pgzip uses all, and on two cores it is about as
// fast as this in BenchmarkGzip, but it allocates four times as much, which adds 13 MB to a run's peak.
func writeGzip(w io.Writer, parts []part) error {
	if _, err := io.WriteString(w, gzipHeader); err != nil {
		return err
	}
	var trailer struct{ Checksum, Size uint32 } // of the content
	compress := func(i int, c *partCompressor) error {
		if err := c.compress(parts[i]); err != nil {
			return err
		}
		if i == len(parts)-1 {
			return c.deflater.Close()
		}
		return c.deflater.Flush()
	}
	write := func(c *partCompressor) error {
		trailer.Checksum = crc32.Update(trailer.Checksum, crc32.IEEETable, c.plain)
		trailer.Size += uint32(len(c.plain))
		_, err := c.packed.WriteTo(w)
		return err
	}
	if err := workers.Ordered(len(parts), compress, write); err != nil {
		return err
	}
	return binary.Write(w, binary.LittleEndian, trailer)
}

// A partCompressor keeps its buffers from one part to the next.
type partCompressor struct {
	plain    []byte
	packed   bytes.Buffer
	deflater *flate.Writer
}

func (c *partCompressor) compress(render part) (err error) {
	const usualSize = 384 << 10
	c.plain = render(slices.Grow(c.plain[:0], usualSize))
	if c.deflater == nil {
		c.deflater, err = flate.NewWriter(nil, flate.BestSpeed)
		if err != nil {
			return err
		}
	}
	c.deflater.Reset(&c.packed)
	_, err = c.deflater.Write(c.plain)
	return err
}
