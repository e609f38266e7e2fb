package etl

import (
	"bytes"
	"encoding/binary"

	"github.com/stackloom/stackloom/internal/format/cursor"
)

// A hook is the type of a kernel event: its group and opcode. Those named AtStart and AtEnd are rundowns,
// which list what exists when the trace starts or ends.
const (
	hookProcessStart   = 0x0301
	hookProcessEnd     = 0x0302
	hookProcessAtStart = 0x0303
	hookProcessAtEnd   = 0x0304

	hookThreadStart   = 0x0501
	hookThreadEnd     = 0x0502
	hookThreadAtStart = 0x0503
	hookThreadAtEnd   = 0x0504
	hookThreadName    = 0x0548

	hookImageLoad      = 0x030a
	hookImageUnload    = 0x1402
	hookImageAtStart   = 0x1403
	hookImageAtEnd     = 0x1404
	hookImageLoadLater = 0x140a

	hookSample          = 0x0f2e
	hookIntervalSet     = 0x0f48
	hookIntervalAtStart = 0x0f49
	hookIntervalAtEnd   = 0x0f4a

	// A stack is written out in full, or as a key whose addresses follow when it is deleted or the trace ends.
	hookStack      = 0x1820
	hookKeyDeleted = 0x1823
	hookKeyAtEnd   = 0x1824
	hookKernelKey  = 0x1825
	hookUserKey    = 0x1826

	// These two are ours, for events that have the GUID imageIDProvider instead.
	hookImageStamp = 0xff00
	hookImagePDB   = 0xff24
)

var imageIDProvider = []byte{
	0xd7, 0x75, 0xe6, 0xb3, 0x54, 0x25, 0x18, 0x4f, 0x83, 0x0b, 0x27, 0x62, 0x73, 0x25, 0x60, 0xde,
}

// An event is one that matters to a profile.
type event struct {
	time              uint64
	payload           []byte
	hook, cpu         uint16
	wordSize, version uint8
}

func (e *event) read() cursor.Cursor { return cursor.New(e.payload) }

// readAfterWord skips the address that the payload begins with.
func (e *event) readAfterWord() cursor.Cursor { return cursor.At(e.payload, uint64(e.wordSize)) }

const smallestEvent = 16

// A headerLayout is one of the ways in which an event can begin.
type headerLayout struct {
	size, timeAt, wordSize uint8
	isClassic              bool // it has a GUID, and the event's size comes first
}

// headerLayouts is by the third byte of an event. Events with other headers do not matter.
var headerLayouts = [256]headerLayout{
	0x01: {size: 32, timeAt: 16, wordSize: 4}, // system
	0x02: {size: 32, timeAt: 16, wordSize: 8},
	0x03: {size: 24, timeAt: 16, wordSize: 4}, // compact
	0x04: {size: 24, timeAt: 16, wordSize: 8},
	0x10: {size: 16, timeAt: 8, wordSize: 4}, // perfinfo
	0x11: {size: 16, timeAt: 8, wordSize: 8},
	0x0a: {size: 48, timeAt: 16, wordSize: 4, isClassic: true},
	0x14: {size: 48, timeAt: 16, wordSize: 8, isClassic: true},
}

// readEvent returns a size of 0 for what is no event.
func readEvent(data []byte) (e event, size int) {
	const leastHeader = 8
	layout := headerLayouts[data[2]]
	isKnown := layout.size != 0
	headerSize := max(int(layout.size), leastHeader)
	size = int(binary.LittleEndian.Uint16(data))
	if isKnown && !layout.isClassic {
		flags := data[1]
		counters, pebsIndices := int(flags&7), int(flags>>7) // which follow the header
		headerSize += 8 * (counters + pebsIndices)
		size = int(binary.LittleEndian.Uint16(data[4:]))
	}
	if size < headerSize || size > len(data) {
		return event{}, 0
	}
	if !isKnown {
		return event{}, size
	}
	e = event{
		time:     binary.LittleEndian.Uint64(data[layout.timeAt:]),
		payload:  data[headerSize:size],
		wordSize: layout.wordSize,
		version:  data[0],
	}
	if !layout.isClassic {
		e.hook = binary.LittleEndian.Uint16(data[6:])
	} else if guid := data[24:40]; bytes.Equal(guid, imageIDProvider) {
		opcode := data[4]
		e.hook = hookImageStamp | uint16(opcode)
	}
	return e, size
}

func (e *event) matters() bool {
	switch e.hook {
	case hookSample: // the idle thread counts only in an interrupt
		const inDPCOrISR = 3
		c := e.readAfterWord()
		tid := c.U32()
		c.Skip(2) // the count
		flags := c.U8()
		return tid != 0 || flags&inDPCOrISR != 0
	case hookProcessStart, hookProcessEnd, hookProcessAtStart, hookProcessAtEnd,
		hookThreadStart, hookThreadEnd, hookThreadAtStart, hookThreadAtEnd, hookThreadName,
		hookImageLoad, hookImageLoadLater, hookImageUnload, hookImageAtStart, hookImageAtEnd,
		hookIntervalSet, hookIntervalAtStart, hookIntervalAtEnd,
		hookStack, hookKeyDeleted, hookKeyAtEnd, hookKernelKey, hookUserKey,
		hookImageStamp, hookImagePDB:
		return true
	}
	return false
}
