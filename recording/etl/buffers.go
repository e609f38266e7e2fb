package etl

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"github.com/stackloom/stackloom/internal/format/cursor"
)

const (
	bufferHeaderSize  = 72
	maxBufferSize     = 64 << 20 // Windows allows 16 MB
	maxExpansion      = 1024     // of one buffer
	maxTotalExpansion = 64
)

// A buffer is a part of the trace that one processor has filled.
type buffer struct {
	stored  []byte
	events  []event
	damaged bool
}

// splitBuffers returns the whole buffers, and how many bytes follow them.
func splitBuffers(data []byte) (buffers []buffer, rest int) {
	for len(data) >= bufferHeaderSize {
		size := uint64(binary.LittleEndian.Uint32(data))
		if size < bufferHeaderSize || size > min(maxBufferSize, uint64(len(data))) {
			break
		}
		buffers = append(buffers, buffer{stored: data[:size]})
		data = data[size:]
	}
	return buffers, len(bytes.TrimRight(data, "\x00")) // a file of fixed size ends in zeros
}

// header returns the processor, and how many bytes of events there are once they are expanded.
func (b *buffer) header() (cpu uint16, filled uint64, isCompressed bool) {
	const hasProcessorIndex, compressed = 0x20, 0x40
	c := cursor.At(b.stored, 40)
	cpu = c.U16()
	c.Skip(6)
	filled = uint64(c.U32()) - bufferHeaderSize
	flags := c.U16()
	if flags&hasProcessorIndex == 0 {
		cpu &= 0xff
	}
	return cpu, filled, flags&compressed != 0
}

// expandedSize is 0 unless the buffer is compressed, to a size that can be believed.
func (b *buffer) expandedSize() uint64 {
	_, filled, isCompressed := b.header()
	packedSize := uint64(len(b.stored) - bufferHeaderSize)
	if isCompressed && filled <= min(maxBufferSize, maxExpansion*packedSize) {
		return filled
	}
	return 0
}

// decode copies what it keeps, using scratch to expand into.
func (b *buffer) decode(scratch *[]byte) {
	cpu, filled, _ := b.header()
	data := b.stored[bufferHeaderSize:]
	if b.expandedSize() > 0 {
		*scratch = slices.Grow((*scratch)[:0], int(filled))[:filled]
		b.damaged = !expand(*scratch, data)
		data = *scratch
	}
	if b.damaged || filled > uint64(len(data)) {
		b.damaged = true
		return
	}
	b.readEvents(data[:filled], cpu)
	b.copyPayloads()
}

func (b *buffer) readEvents(data []byte, cpu uint16) {
	const padding = math.MaxUint32
	for len(data) >= smallestEvent && binary.LittleEndian.Uint32(data) != padding {
		e, size := readEvent(data)
		if size == 0 {
			b.damaged = true
			return
		}
		e.cpu = cpu
		if e.matters() {
			b.events = append(b.events, e)
		}
		aligned := (size + 7) &^ 7
		data = data[min(aligned, len(data)):]
	}
}

// copyPayloads frees the events from the bytes that they were read from.
func (b *buffer) copyPayloads() {
	size := 0
	for i := range b.events {
		size += len(b.events[i].payload)
	}
	copies := make([]byte, 0, size)
	for i := range b.events {
		start := len(copies)
		copies = append(copies, b.events[i].payload...)
		b.events[i].payload = copies[start:]
	}
}
