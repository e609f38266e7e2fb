package pprofin

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"google.golang.org/protobuf/encoding/protowire"
)

const (
	maxSize = 2 << 30
	// Beyond a free start, each packed byte pays for this many. A profile of deep recursion expands 60 times.
	freeBytes, bytesPerByte = 16 << 20, 250
)

const gzipMagic = "\x1f\x8b"

// Detect reports whether a file that starts so is gzipped, or may be a bare profile.proto.
func Detect(start []byte) bool { return bytes.HasPrefix(start, []byte(gzipMagic)) || isProto(start) }

// isProto has no magic number to go by. It asks for fields of Profile, each of its own wire type,
// and a byte that is not text.
func isProto(start []byte) bool {
	wholeFields := 0
	for rest := start; len(rest) > 0; {
		number, kind := protowire.DecodeTag(uint64(rest[0]))
		if !isProfileField(number, kind) {
			return false
		}
		size := protowire.ConsumeFieldValue(number, kind, rest[1:])
		if size < 0 { // it goes on past start
			break
		}
		wholeFields++
		rest = rest[1+size:]
	}
	return wholeFields > 0 && bytes.ContainsFunc(start, func(r rune) bool { return r < '\t' })
}

// isProfileField reports whether the message Profile has a field of that number and wire type.
func isProfileField(number protowire.Number, kind protowire.Type) bool {
	const firstNumeric, periodType, comments, last = 7, 11, 13, 15
	switch {
	case number < 1 || number > last:
		return false
	case number < firstNumeric || number == periodType:
		return kind == protowire.BytesType
	case number == comments: // packed or not
		return kind == protowire.BytesType || kind == protowire.VarintType
	}
	return kind == protowire.VarintType
}

type countingReader struct {
	io.Reader
	count int64
}

func (c *countingReader) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.count += int64(n)
	return n, err
}

var errOtherGzip = errors.New("a gzip file, but no pprof profile: unpack it, or pipe it in with zcat")

// unpack returns the bytes of profile.proto. It gives up early on what is none.
func unpack(source io.Reader, limit int64) ([]byte, error) {
	packed := &countingReader{Reader: source}
	plain := bufio.NewReader(packed)
	if start, _ := plain.Peek(len(gzipMagic)); string(start) == gzipMagic {
		unpacked, err := gzip.NewReader(plain)
		if err != nil {
			return nil, errOtherGzip
		}
		plain = bufio.NewReader(unpacked)
		start, err := plain.Peek(plain.Size())
		isCutOff := errors.Is(err, io.ErrUnexpectedEOF) // which is reported below
		if !isProto(start) && !isCutOff {
			return nil, errOtherGzip
		}
	}
	return readBounded(plain, packed, limit)
}

// readBounded reads all of plain, which is unpacked from packed, unless it is or expands too much.
func readBounded(plain io.Reader, packed *countingReader, limit int64) ([]byte, error) {
	var data bytes.Buffer
	for {
		_, err := io.CopyN(&data, plain, 1<<20)
		switch size := int64(data.Len()); {
		case size > limit:
			return nil, fmt.Errorf("a pprof file of more than %d MiB", limit>>20)
		case size > freeBytes+bytesPerByte*packed.count:
			return nil, fmt.Errorf("a gzip file that expands more than %d times, as no real profile does", bytesPerByte)
		case errors.Is(err, io.EOF):
			return data.Bytes(), nil
		case err != nil:
			return nil, fmt.Errorf("a gzip or pprof file that is cut off or damaged: %w", err)
		}
	}
}
