package perfdata

import (
	"encoding/binary"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/format/cursor"
)

// A sampleHead is the SampleFields that come before the call chain.
type sampleHead struct {
	Origin
	ip, address, period uint64
}

const sampleHeadSize = 7 * 8

func readSampleHead(c *cursor.Cursor) (h sampleHead) {
	h.Counter = c.U64()
	h.ip = c.U64()
	h.PID = int32(c.U32())
	h.TID = int32(c.U32())
	h.Time = c.U64()
	h.address = c.U64()
	h.CPU = uint32(c.U64())
	h.period = c.U64()
	return h
}

func (h *sampleHead) appendTo(out []byte) []byte {
	ids := uint64(uint32(h.PID)) | uint64(uint32(h.TID))<<32
	return appendWords(out, h.Counter, h.ip, ids, h.Time, h.address, uint64(h.CPU), h.period)
}

// A rawSample is the record of a sample, taken apart so that it can be stored with another stack.
type rawSample struct {
	sampleHead
	misc  uint16
	chain []byte // packed addresses and markers
	rest  []byte // the fields after the chain
}

func parseRawSample(record Raw) rawSample {
	c := cursor.At(record, headerSize)
	s := rawSample{sampleHead: readSampleHead(&c), misc: parseHeader(record).misc}
	s.chain = c.Array(c.U64(), 8)
	s.rest = c.Rest()
	return s
}

// sizeBeforeRest is the size of the record up to the end of its chain.
func (s *rawSample) sizeBeforeRest() int { return headerSize + sampleHeadSize + 8 + len(s.chain) }

func (s *rawSample) appendTo(out []byte) []byte {
	out = appendHeader(out, header{kind: recordSample, misc: s.misc, size: s.sizeBeforeRest() + len(s.rest)})
	out = s.sampleHead.appendTo(out)
	out = appendWords(out, uint64(len(s.chain)/8))
	out = append(out, s.chain...)
	return append(out, s.rest...)
}

// appendChainPart appends the marker of a context and the addresses in it, if there are any.
func appendChainPart(chain []byte, context uint64, addresses cpu.Chain) []byte {
	const mostFrames = 3000 // so that the record's size fits its field, even after callers are joined on
	if addresses.Len() == 0 {
		return chain
	}
	chain = appendWords(chain, context)
	addresses.Truncate(mostFrames)
	return appendChain(chain, addresses)
}

func appendChain(out []byte, addresses cpu.Chain) []byte {
	out = appendWords(out, addresses.Instructions...)
	return appendWords(out, addresses.Returns...)
}

// appendUserState appends the fields with a sample's registers and its copy of the stack. The kernel fills a record
// to its limit, so whatever was added to it takes its room from the far end of the copy.
func appendUserState(out, state []byte, registers, room int) []byte {
	c := cursor.New(state)
	abi := c.U64()
	out = appendWords(out, abi)
	room -= 8
	if abi != abiNone {
		out = append(out, c.Array(uint64(registers), 8)...)
		room -= 8 * registers
	}
	copied := c.Bytes(c.U64())
	if len(copied) == 0 {
		return appendWords[uint64](out, 0)
	}
	filled := c.U64()
	const twoSizes = 16 // that of the field before the bytes, and how many of them are filled after them
	kept := uint64(min(len(copied), room-twoSizes))
	out = binary.LittleEndian.AppendUint64(out, kept)
	out = append(out, copied[:kept]...)
	return binary.LittleEndian.AppendUint64(out, min(filled, kept))
}
