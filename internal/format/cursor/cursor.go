// Package cursor reads little-endian values from a byte slice in place.
package cursor

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
)

// ErrTruncated reports a read past the end of the data.
var ErrTruncated = errors.New("truncated")

// A Cursor is a position in a slice. After a failure every read returns zero and
// More is false, so a decoder checks Err once per record.
type Cursor struct {
	data []byte
	pos  int
	// failedAt is one more than the position of the first failure. Keeping an
	// error value instead would make the readers too big to inline.
	failedAt int
}

// New returns a cursor at the start of data.
func New(data []byte) Cursor { return Cursor{data: data} }

// At returns a cursor at an offset that may come from the input.
func At(data []byte, offset uint64) Cursor {
	c := Cursor{data: data}
	c.Skip(offset)
	return c
}

// Fail ends the cursor as a short read would.
func (c *Cursor) Fail() {
	if c.failedAt == 0 {
		c.failedAt = c.pos + 1
	}
	c.pos = len(c.data)
}

// Failed reports whether a read has failed.
func (c *Cursor) Failed() bool { return c.failedAt != 0 }

// Err returns the first failure, naming what was being read.
func (c *Cursor) Err(what string) error {
	if c.failedAt == 0 {
		return nil
	}
	return fmt.Errorf("%s+%#x: %w", what, c.failedAt-1, ErrTruncated)
}

// Pos returns the offset of the next byte.
func (c *Cursor) Pos() int { return c.pos }

// Len returns the number of unread bytes.
func (c *Cursor) Len() int { return len(c.data) - c.pos }

// More reports whether any byte is unread.
func (c *Cursor) More() bool { return c.pos < len(c.data) }

// Rest returns the unread bytes without consuming them.
func (c *Cursor) Rest() []byte { return c.data[c.pos:] }

// Skip moves n bytes on.
func (c *Cursor) Skip(n uint64) {
	if n > uint64(len(c.data)-c.pos) {
		c.Fail()
		return
	}
	c.pos += int(n)
}

// Bytes consumes n bytes and returns them in place.
func (c *Cursor) Bytes(n uint64) []byte {
	start := c.pos
	if n > uint64(len(c.data)-start) {
		c.Fail()
		return nil
	}
	c.pos += int(n)
	return c.data[start:c.pos]
}

// Array consumes count elements of size bytes each; the product may overflow.
func (c *Cursor) Array(count, size uint64) []byte {
	if count > uint64(c.Len()) {
		c.Fail()
		return nil
	}
	return c.Bytes(count * size)
}

// Sub consumes n bytes and returns a cursor over them that counts the same offsets.
func (c *Cursor) Sub(n uint64) Cursor {
	start := c.pos
	c.Skip(n)
	if c.Failed() {
		return *c
	}
	return Cursor{data: c.data[:c.pos], pos: start}
}

// U8 reads a byte.
func (c *Cursor) U8() uint8 {
	if uint(c.pos) >= uint(len(c.data)) {
		c.Fail()
		return 0
	}
	c.pos++
	return c.data[c.pos-1]
}

// U16 reads two bytes.
func (c *Cursor) U16() uint16 {
	if len(c.data)-c.pos < 2 {
		c.Fail()
		return 0
	}
	c.pos += 2
	return binary.LittleEndian.Uint16(c.data[c.pos-2:])
}

// U32 reads four bytes.
func (c *Cursor) U32() uint32 {
	if len(c.data)-c.pos < 4 {
		c.Fail()
		return 0
	}
	c.pos += 4
	return binary.LittleEndian.Uint32(c.data[c.pos-4:])
}

// U64 reads eight bytes.
func (c *Cursor) U64() uint64 {
	if len(c.data)-c.pos < 8 {
		c.Fail()
		return 0
	}
	c.pos += 8
	return binary.LittleEndian.Uint64(c.data[c.pos-8:])
}

// Uint reads an unsigned value of up to eight bytes.
func (c *Cursor) Uint(size int) uint64 {
	switch size {
	case 4:
		return uint64(c.U32())
	case 8:
		return c.U64()
	}
	var v uint64
	for i, b := range c.Bytes(uint64(size)) {
		v |= uint64(b) << (8 * i)
	}
	return v
}

// ULEB reads an unsigned LEB128 number. Bits beyond 64 are dropped.
func (c *Cursor) ULEB() (v uint64) {
	for shift := uint(0); uint(c.pos) < uint(len(c.data)); shift += 7 {
		b := c.data[c.pos]
		c.pos++
		v |= uint64(b&0x7f) << shift
		if b < 0x80 {
			return v
		}
	}
	c.Fail()
	return 0
}

// SLEB reads a signed LEB128 number.
func (c *Cursor) SLEB() int64 {
	start := c.pos
	v := c.ULEB()
	unused := max(64-7*(c.pos-start), 0)
	return int64(v) << unused >> unused
}

// CString reads up to a NUL byte and returns the bytes before it in place.
func (c *Cursor) CString() []byte {
	rest := c.data[c.pos:]
	n := bytes.IndexByte(rest, 0)
	if n < 0 {
		c.Fail()
		return nil
	}
	c.pos += n + 1
	return rest[:n]
}

// InitialLength reads the length that starts a DWARF unit, and the size of the unit's offsets.
func (c *Cursor) InitialLength() (length uint64, offsetSize int) {
	if short := c.U32(); short != 0xffffffff {
		return uint64(short), 4
	}
	return c.U64(), 8
}

// UntilNUL returns b up to its first NUL byte, or all of it.
func UntilNUL(b []byte) []byte {
	if n := bytes.IndexByte(b, 0); n >= 0 {
		return b[:n]
	}
	return b
}

// StringAt returns the string at an offset of a string table; nil if there is none.
func StringAt(table []byte, offset uint64) []byte {
	if offset >= uint64(len(table)) {
		return nil
	}
	return UntilNUL(table[offset:])
}

// MaxPath limits the names of files and sections. They are copied, and any number of entries may share one's bytes.
const MaxPath = 4096

// PathAt is StringAt for a name that is copied. It gives "" for one beyond MaxPath.
func PathAt(table []byte, offset uint64) string {
	if path := StringAt(table[:min(uint64(len(table)), offset+MaxPath+1)], offset); len(path) <= MaxPath {
		return string(path)
	}
	return ""
}

// Slice returns size bytes at offset, or false if they are not all inside data.
func Slice(data []byte, offset, size uint64) ([]byte, bool) {
	if offset > uint64(len(data)) || size > uint64(len(data))-offset {
		return nil, false
	}
	return data[offset : offset+size : offset+size], true
}
