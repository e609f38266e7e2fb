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
	magic, err := buffered.Peek(4)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if string(magic) != "MSCF" {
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
	header.Skip(10) // the version, and the counts of folders and files
	flags := header.U16()
	header.Skip(4) // its place in a set of cabinets
	if flags&hasReserves != 0 {
		reservedInHeader := header.U16()
		header.Skip(1) // the bytes reserved in each folder
		c.reserved = int(header.U8())
		header.Skip(uint64(reservedInHeader))
	}
	blocksAt := header.U32()
	header.Skip(2) // the count of blocks
	method := header.U16() & methodMask
	size, ok := firstFileSize(start, filesAt)
	if !ok || header.Failed() || flags&isContinued != 0 || blocksAt > uint32(len(start)) {
		return errDamagedCabinet
	}
	if method > mszip {
		return errors.New("the file is compressed with LZX or Quantum, which is not supported: " +
			"unpack it with expand or cabextract")
	}
	c.left = size
	c.isZipped = method == mszip
	_, err := c.source.Discard(int(blocksAt))
	return err
}

// firstFileSize fails unless the file's contents come first in the cabinet.
func firstFileSize(start []byte, entryAt uint32) (int, bool) {
	entry := cursor.At(start, uint64(entryAt))
	size := entry.U32()
	offset := entry.U32()
	folder := entry.U16()
	return int(size), !entry.Failed() && offset == 0 && folder == 0 && size <= math.MaxInt32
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
	c.unread = c.unread[n:]
	c.left -= n
	return n, nil
}

func (c *cabinet) readBlock() error {
	const windowSize = 32 << 10
	start, _ := c.source.Peek(8)
	header := cursor.New(start)
	sum := header.U32()
	storedSize := int(header.U16())
	size := int(header.U16())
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
