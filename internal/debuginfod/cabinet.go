package debuginfod

import (
	"bufio"
	"bytes"
	"compress/flate"
	"encoding/binary"
	"errors"
	"io"
	"math"

	"github.com/stackloom/stackloom/internal/format/cursor"
)

var errDamagedCabinet = errors.New("the compressed file is cut off or damaged")

// Unpacked returns the first file in source if that is a cabinet (MS-CAB), as the
// compressed files of symbol stores are. Otherwise it returns source's own bytes.
func Unpacked(source io.Reader) (io.Reader, error) {
	buffered := bufio.NewReaderSize(source, 128<<10) // more than the largest header
	if magic, err := buffered.Peek(4); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	} else if string(magic) != "MSCF" {
		return buffered, nil
	}
	start, _ := buffered.Peek(buffered.Size())
	c := &cabinet{source: buffered}
	return c, c.readHeader(start)
}

// A cabinet reads the blocks of its first file, which the format limits to 2 GiB.
type cabinet struct {
	source   *bufio.Reader
	isZipped bool
	reserved int    // bytes in each block's header
	left     int    // of the file
	window   []byte // the last 32 KiB, which the next block may refer to
	unread   []byte
}

func (c *cabinet) readHeader(start []byte) error {
	const isContinued, hasReserves, methodMask, mszip = 3, 4, 15, 1
	header := cursor.At(start, 16)
	filesAt := header.U32()
	header.Skip(10)
	flags := header.U16()
	if header.Skip(4); flags&hasReserves != 0 {
		inHeader, _, inBlocks := header.U16(), header.U8(), header.U8()
		header.Skip(uint64(inHeader))
		c.reserved = int(inBlocks)
	}
	blocksAt, _, method := header.U32(), header.U16(), header.U16()&methodMask
	file := cursor.At(start, uint64(filesAt))
	size, offset, folder := file.U32(), file.U32(), file.U16()
	if header.Failed() || file.Failed() || flags&isContinued != 0 || offset != 0 || folder != 0 || size > math.MaxInt32 || blocksAt > uint32(len(start)) {
		return errDamagedCabinet
	}
	if method > mszip {
		return errors.New("the file is compressed with LZX or Quantum, which is not supported: unpack it with expand or cabextract")
	}
	c.left, c.isZipped = int(size), method == mszip
	_, err := c.source.Discard(int(blocksAt))
	return err
}

func (c *cabinet) Read(p []byte) (int, error) {
	if c.left == 0 {
		return 0, io.EOF
	}
	if len(c.unread) == 0 {
		if err := c.readBlock(); err != nil {
			return 0, err
		}
	}
	n := copy(p[:min(len(p), c.left)], c.unread)
	c.unread, c.left = c.unread[n:], c.left-n
	return n, nil
}

func (c *cabinet) readBlock() error {
	const windowSize = 32 << 10
	start, _ := c.source.Peek(8)
	header := cursor.New(start)
	sum, storedSize, size := header.U32(), int(header.U16()), int(header.U16())
	whole, _ := c.source.Peek(8 + c.reserved + storedSize)
	if len(whole) < 8+c.reserved+storedSize || size == 0 || size > windowSize {
		return errDamagedCabinet
	}
	stored := whole[8+c.reserved:]
	if sum != 0 && sum != checksum(stored)^checksum(whole[4:8]) {
		return errDamagedCabinet
	}
	var plain io.Reader = bytes.NewReader(stored)
	if c.isZipped {
		plain = flate.NewReaderDict(bytes.NewReader(bytes.TrimPrefix(stored, []byte("CK"))), c.window)
	}
	c.unread = make([]byte, size)
	if _, err := io.ReadFull(plain, c.unread); err != nil {
		return errDamagedCabinet
	}
	c.window = append(c.window[max(len(c.window)+size-windowSize, 0):], c.unread...)
	_, err := c.source.Discard(len(whole))
	return err
}

// checksum matters because deflate has none. The bytes after the last whole word count in the other order.
func checksum(data []byte) (sum uint32) {
	for ; len(data) >= 4; data = data[4:] {
		sum ^= binary.LittleEndian.Uint32(data)
	}
	var last uint32
	for _, b := range data {
		last = last<<8 | uint32(b)
	}
	return sum ^ last
}
