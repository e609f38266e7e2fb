package index

import (
	"encoding/binary"
)

// This file encodes and decodes the blocks of spans.

// longestBlock allows each span its flags, its distance and five changed fields.
const longestBlock = blockSpans * (1 + binary.MaxVarintLen64 + 5*binary.MaxVarintLen32)

type block struct {
	start  uint64
	offset uint32 // in the table of spans
	empty  bool   // it only ends the range before it
}

// A blockEncoder appends spans to a builder, in ascending order.
type blockEncoder struct {
	*builder
	count int // of the spans in the open block

	// The span that was added last.
	last    span
	address uint64
	flagsAt int
}

func (e *blockEncoder) add(address uint64, s span) {
	if e.count > 0 && s == e.last {
		return
	}
	if e.count == blockSpans {
		e.endBlock()
	}
	out := e.tables[tableSpans]
	if e.count == 0 {
		e.blocks = append(e.blocks, block{start: address, offset: uint32(len(out))})
		e.last = span{}
	} else {
		out = binary.AppendUvarint(out, address-e.address)
	}
	e.flagsAt = len(out)
	out = append(out, 0)
	if s.known {
		out[e.flagsAt] = isKnown
	}
	out = e.appendChange(out, hasScope, s.scope-e.last.scope)
	out = e.appendChange(out, hasFile, s.file-e.last.file)
	out = e.appendChange(out, hasLine, s.line-e.last.line)
	out = e.appendChange(out, hasColumn, s.column-e.last.column)
	out = e.appendChange(out, hasDiscriminator, s.discriminator)
	e.tables[tableSpans] = out
	e.address = address
	e.last = s
	e.count++
}

func (e *blockEncoder) appendChange(out []byte, flag uint8, change uint32) []byte {
	if change == 0 {
		return out
	}
	out[e.flagsAt] |= flag
	return binary.AppendVarint(out, int64(int32(change)))
}

func (e *blockEncoder) endBlock() {
	e.tables[tableSpans][e.flagsAt] |= isLast
	e.count = 0
}

// endRange says that there is no answer from an address on.
func (e *blockEncoder) endRange(end uint64) {
	e.endBlock()
	e.add(end, span{})
	e.endBlock()
	e.blocks[len(e.blocks)-1].empty = true
}

// findInBlock returns the span that holds address, in a block whose first span is at start.
func findInBlock(data []byte, start, address uint64) span {
	var flags uint8
	var scope, file, line, column, discriminator uint32
	for at := 0; start <= address && uint(at) < uint(len(data)); {
		flags = data[at]
		at++
		if flags&hasScope != 0 {
			scope, at = addChange(scope, data, at)
		}
		if flags&hasFile != 0 {
			file, at = addChange(file, data, at)
		}
		if flags&hasLine != 0 {
			line, at = addChange(line, data, at)
		}
		if flags&hasColumn != 0 {
			column, at = addChange(column, data, at)
		}
		discriminator = 0
		if flags&hasDiscriminator != 0 {
			discriminator, at = addChange(0, data, at)
		}
		if flags&isLast != 0 {
			break
		}
		var distance uint64
		distance, at = uvarint(data, at)
		start += distance
	}
	return span{flags&isKnown != 0, scope, file, line, column, discriminator}
}

// addChange adds a number of binary.AppendVarint, which has its sign in the lowest bit.
func addChange(field uint32, data []byte, at int) (sum uint32, next int) {
	n, next := uvarint(data, at)
	return field + uint32(n>>1^-(n&1)), next
}

// uvarint stands in for a cursor.Cursor, whose position would be kept in memory rather than in a register.
func uvarint(data []byte, at int) (n uint64, next int) {
	for shift := 0; uint(at) < uint(len(data)); shift += 7 {
		n |= uint64(data[at]&0x7f) << (shift & 63)
		at++
		if data[at-1] < 0x80 {
			break
		}
	}
	return n, at
}
