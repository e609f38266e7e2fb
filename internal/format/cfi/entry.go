package cfi

import (
	"cmp"
	"fmt"

	"github.com/stackloom/stackloom/internal/format/cursor"
)

// Pointer encodings, DW_EH_PE_*. The low half of the byte is the number's form, the high half what it counts from.
const (
	peFormMask  = 0x0f
	peWord      = 0x00
	peULEB      = 0x01
	peUnsigned2 = 0x02
	peUnsigned4 = 0x03
	peUnsigned8 = 0x04
	peSLEB      = 0x09
	peSigned2   = 0x0a
	peSigned4   = 0x0b
	peSigned8   = 0x0c

	peBaseMask     = 0x70
	pePCRelative   = 0x10
	peDataRelative = 0x30
	peAligned      = 0x50

	peOmit = 0xff
)

// maxCommonSize limits a CIE, which is read again for each of its descriptions. Real ones have under 100 bytes.
const maxCommonSize = 4096

// readPointer reads from a cursor over a section that is loaded at base.
func readPointer(c *cursor.Cursor, encoding uint8, base uint64, wordSize int) uint64 {
	if encoding == peOmit {
		return 0
	}
	var v uint64
	switch encoding & peBaseMask {
	case pePCRelative:
		v = base + uint64(c.Pos())
	case peDataRelative:
		v = base
	case peAligned:
		c.Skip(-(base + uint64(c.Pos())) & uint64(wordSize-1))
	}
	switch encoding & peFormMask {
	case peWord:
		v += c.Uint(wordSize)
	case peULEB:
		v += c.ULEB()
	case peUnsigned2:
		v += uint64(c.U16())
	case peUnsigned4:
		v += uint64(c.U32())
	case peUnsigned8, peSigned8:
		v += c.U64()
	case peSLEB:
		v += uint64(c.SLEB())
	case peSigned2:
		v += uint64(int16(c.U16()))
	case peSigned4:
		v += uint64(int32(c.U32()))
	default:
		c.Fail()
	}
	return v
}

// common is a CIE, a common information entry: what a group of descriptions shares.
type common struct {
	offset        uint64
	valid         bool
	codeAlign     uint64
	dataAlign     int64
	returnColumn  uint64
	encoding      uint8
	addressSize   int
	hasAugmentLen bool
	signal        bool
	initial       cursor.Cursor
}

// description is an FDE, a frame description entry: the unwind program of one function.
type description struct {
	cie        common
	start, end uint64
	program    cursor.Cursor
}

func (d *description) covers(pc uint64) bool { return pc >= d.start && pc < d.end }

func (d *description) isEmpty() bool { return d.start == d.end }

// open reads the header of an entry. For an FDE it returns the offset of its CIE.
func (t *Table) open(offset uint64) (body cursor.Cursor, cie uint64, isCIE bool) {
	c := cursor.At(t.Data, offset)
	length, offsetSize := c.InitialLength()
	body = c.Sub(length)
	if t.isEH {
		at := uint64(body.Pos())
		back := uint64(body.U32())
		return body, at - back, back == 0
	}
	cie = body.Uint(offsetSize)
	return body, cie, cie == ^uint64(0)>>(64-8*offsetSize)
}

func (t *Table) readAddress(c *cursor.Cursor, cie *common) uint64 {
	return t.wrap(readPointer(c, cie.encoding, t.Address, cie.addressSize))
}

func (t *Table) parse(offset uint64, d *description) error {
	c, cie, isCIE := t.open(offset)
	if isCIE || c.Failed() {
		return cmp.Or(c.Err(t.name), ErrNoEntry)
	}
	if !d.cie.valid || d.cie.offset != cie {
		if err := t.parseCommon(cie, &d.cie); err != nil {
			return err
		}
	}
	d.start = t.readAddress(&c, &d.cie)
	d.end = d.start + readPointer(&c, d.cie.encoding&peFormMask, 0, d.cie.addressSize)
	if d.cie.hasAugmentLen {
		c.Skip(c.ULEB())
	}
	d.program = c
	return c.Err(t.name)
}

func (t *Table) parseCommon(offset uint64, cie *common) error {
	c, _, isCIE := t.open(offset)
	*cie = common{offset: offset, addressSize: t.wordSize}
	if c.Len() > maxCommonSize {
		return fmt.Errorf("%s+%#x: a CIE of %d bytes: %w", t.name, offset, c.Len(), ErrUnsupported)
	}
	version := c.U8()
	augmentation := c.CString()
	if !isCIE || version == 0 || version > 5 {
		return fmt.Errorf("%s+%#x: not a CIE", t.name, offset)
	}
	if version >= 4 {
		cie.addressSize = int(c.U8())
		segmentSize := c.U8()
		if segmentSize != 0 || cie.addressSize != 4 && cie.addressSize != 8 {
			return fmt.Errorf("%s+%#x: address or segment size: %w", t.name, offset, ErrUnsupported)
		}
	}
	cie.codeAlign = c.ULEB()
	cie.dataAlign = c.SLEB()
	if version == 1 {
		cie.returnColumn = uint64(c.U8())
	} else {
		cie.returnColumn = c.ULEB()
	}
	if !cie.augment(augmentation, &c) {
		return fmt.Errorf("%s+%#x: augmentation %q: %w", t.name, offset, augmentation, ErrUnsupported)
	}
	cie.initial = c
	cie.valid = !c.Failed()
	return c.Err(t.name)
}

// augment reads the data that the letters announce, and reports whether the descriptions can then be read.
func (cie *common) augment(letters []byte, c *cursor.Cursor) bool {
	var data cursor.Cursor
	lost := false // an unknown letter may have had data of any size
	for _, letter := range letters {
		switch letter {
		case 'z':
			cie.hasAugmentLen = true
			data = c.Sub(c.ULEB())
		case 'R':
			cie.encoding = data.U8()
			// Other encodings count from addresses that the section does not tell, or are indirect.
			if lost || cie.encoding&^peFormMask > pePCRelative {
				return false
			}
		case 'L':
			data.Skip(1)
		case 'P':
			readPointer(&data, data.U8(), 0, cie.addressSize)
		case 'S':
			cie.signal = true
		case 'B', 'G': // arm64's second signing key, and its tagged stacks
		default:
			lost = true
		}
	}
	return !data.Failed() && (cie.hasAugmentLen || !lost)
}
