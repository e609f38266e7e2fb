package etl

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/stackloom/stackloom/internal/format/cursor"
)

const (
	bufferHeaderSize  = 72
	maxBufferSize     = 64 << 20 // Windows allows 16 MB
	maxExpansion      = 1024     // of one buffer
	maxTotalExpansion = 64
)

// Hooks are a kernel event's group and opcode. The last two are ours, for events that have a GUID instead.
const (
	hookProcessStart, hookProcessEnd, hookProcessAtStart, hookProcessAtEnd = 0x0301, 0x0302, 0x0303, 0x0304
	hookThreadStart, hookThreadEnd, hookThreadAtStart, hookThreadAtEnd     = 0x0501, 0x0502, 0x0503, 0x0504
	hookImageLoad, hookImageUnload, hookImageAtStart, hookImageAtEnd       = 0x030a, 0x1402, 0x1403, 0x1404
	hookThreadName, hookImageLoadLater                                     = 0x0548, 0x140a
	hookSample, hookIntervalSet, hookIntervalAtStart, hookIntervalAtEnd    = 0x0f2e, 0x0f48, 0x0f49, 0x0f4a
	hookStack, hookKeyDeleted, hookKeyAtEnd, hookKernelKey, hookUserKey    = 0x1820, 0x1823, 0x1824, 0x1825, 0x1826
	hookImageStamp, hookImagePDB                                           = 0xff00, 0xff24
)

var imageIDProvider = []byte{0xd7, 0x75, 0xe6, 0xb3, 0x54, 0x25, 0x18, 0x4f, 0x83, 0x0b, 0x27, 0x62, 0x73, 0x25, 0x60, 0xde}

// An event is one that matters to a profile.
type event struct {
	time              uint64
	payload           []byte
	hook, cpu         uint16
	wordSize, version uint8
}

func (e *event) read() cursor.Cursor { return cursor.New(e.payload) }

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
		buffers, data = append(buffers, buffer{stored: data[:size]}), data[size:]
	}
	return buffers, len(bytes.TrimRight(data, "\x00")) // a file of fixed size ends in zeros
}

// header returns the processor, and how many bytes of events there are once they are expanded.
func (b *buffer) header() (cpu uint16, filled uint64, isCompressed bool) {
	const hasProcessorIndex, compressed = 0x20, 0x40
	c := cursor.At(b.stored, 40)
	cpu = c.U16()
	c.Skip(6)
	filled, flags := uint64(c.U32())-bufferHeaderSize, c.U16()
	if flags&hasProcessorIndex == 0 {
		cpu &= 0xff
	}
	return cpu, filled, flags&compressed != 0
}

// expandedSize is 0 unless the buffer is compressed, to a size that can be believed.
func (b *buffer) expandedSize() uint64 {
	if _, filled, isCompressed := b.header(); isCompressed && filled <= min(maxBufferSize, maxExpansion*uint64(len(b.stored)-bufferHeaderSize)) {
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
		data, b.damaged = *scratch, !expand(*scratch, data)
	}
	if b.damaged = b.damaged || filled > uint64(len(data)); b.damaged {
		return
	}
	kept := 0
	for data = data[:filled]; len(data) >= 16 && binary.LittleEndian.Uint32(data) != 1<<32-1; {
		e, size := readEvent(data)
		if b.damaged = size == 0; b.damaged {
			break
		}
		if e.cpu, data = cpu, data[min((size+7)&^7, len(data)):]; matters(&e) {
			b.events, kept = append(b.events, e), kept+len(e.payload)
		}
	}
	copies := make([]byte, 0, kept)
	for i := range b.events {
		copies = append(copies, b.events[i].payload...)
		b.events[i].payload = copies[len(copies)-len(b.events[i].payload):]
	}
}

// readEvent returns a size of 0 for what is no event.
func readEvent(data []byte) (e event, size int) {
	first, second := int(binary.LittleEndian.Uint16(data)), int(binary.LittleEndian.Uint16(data[4:]))
	var headerSize, timeAt int
	switch kind := data[2]; kind {
	case 0x01, 0x02: // system
		size, headerSize, timeAt = second, 32, 16
	case 0x03, 0x04: // compact
		size, headerSize, timeAt = second, 24, 16
	case 0x10, 0x11: // perfinfo
		size, headerSize, timeAt = second, 16, 8
	case 0x0a, 0x14: // classic
		size, headerSize, timeAt = first, 48, 16
	default:
		size, headerSize = first, 8
	}
	if headerSize <= 32 && timeAt != 0 { // counters and a PEBS index may follow
		headerSize += 8 * (first>>8&7 + first>>15)
	}
	if size < headerSize || size > len(data) {
		return e, 0
	}
	if timeAt == 0 {
		return e, size
	}
	e = event{time: binary.LittleEndian.Uint64(data[timeAt:]), payload: data[headerSize:size], hook: binary.LittleEndian.Uint16(data[6:]), wordSize: 8, version: data[0]}
	if kind := data[2]; kind == 0x01 || kind == 0x03 || kind == 0x10 || kind == 0x0a {
		e.wordSize = 4
	}
	if kind := data[2]; kind == 0x0a || kind == 0x14 {
		if e.hook = 0; bytes.Equal(data[24:40], imageIDProvider) {
			e.hook = hookImageStamp | uint16(data[4])
		}
	}
	return e, size
}

func matters(e *event) bool {
	switch e.hook {
	case hookSample: // the idle thread counts only in an interrupt
		const inDPCOrISR = 3
		c := cursor.At(e.payload, uint64(e.wordSize))
		tid, _, flags := c.U32(), c.U16(), c.U8()
		return tid != 0 || flags&inDPCOrISR != 0
	case hookProcessStart, hookProcessEnd, hookProcessAtStart, hookProcessAtEnd, hookThreadStart, hookThreadEnd, hookThreadAtStart, hookThreadAtEnd,
		hookImageLoad, hookImageLoadLater, hookImageUnload, hookImageAtStart, hookImageAtEnd, hookThreadName, hookIntervalSet, hookIntervalAtStart, hookIntervalAtEnd,
		hookStack, hookKeyDeleted, hookKeyAtEnd, hookKernelKey, hookUserKey, hookImageStamp, hookImagePDB:
		return true
	}
	return false
}
