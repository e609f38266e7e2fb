// Package inflate decompresses a whole zlib stream into a buffer of known size.
//
// Inflating debug sections bounds the time of a first analysis. Streaming
// decoders pay for a sliding window and for reading bytes through an interface;
// with both ends in memory, neither is needed.
package inflate

import (
	"encoding/binary"
	"errors"
)

// Slack is the room that the output buffer needs beyond the data: matches are
// copied in whole words, and the space left is checked once per symbol group.
const Slack = 512

// MaxRatio is the most that one byte of a deflate stream can expand to.
const MaxRatio = 1032

// Ways in which a stream is refused.
var (
	ErrCorrupt  = errors.New("corrupt zlib data")
	ErrSize     = errors.New("zlib data does not have the announced size")
	ErrChecksum = errors.New("zlib checksum mismatch")
)

const inputMargin = 32 // bytes that the decoder may load beyond its position

type decoder struct {
	src    []byte
	in     int
	bits   uint64
	count  uint // valid low bits of bits
	padded bool // src is now a copy of the stream's tail, followed by zeros

	dst []byte // with Slack
	out int

	lastIn, lastOut int // the last positions at which the margins are whole

	literals  [literalTableSize]uint32
	distances [distanceTableSize]uint32
}

// Zlib inflates src into all but the last Slack bytes of dst, which it must fill exactly.
// After each block it calls progress with the number of bytes done; an error from that ends it.
func Zlib(dst, src []byte, progress func(done int) error) error {
	if len(src) < 6 || src[0]&0x0f != 8 || src[0]>>4 > 7 || src[1]&0x20 != 0 || binary.BigEndian.Uint16(src)%31 != 0 {
		return ErrCorrupt
	}
	d := &decoder{src: src, in: 2, dst: dst}
	sum := uint32(1)
	for last := false; !last; {
		start := d.out
		last = d.read(1) == 1
		if err := d.block(); err != nil {
			return err
		}
		sum = updateAdler(sum, dst[start:d.out]) // while the block is still in the cache
		if err := progress(d.out); err != nil {
			return err
		}
	}
	trailer, ok := d.aligned(4)
	switch {
	case !ok:
		return ErrCorrupt
	case d.out != len(dst)-Slack:
		return ErrSize
	case binary.BigEndian.Uint32(trailer) != sum:
		return ErrChecksum
	}
	return nil
}

func (d *decoder) block() error {
	switch d.read(2) {
	case 0:
		return d.stored()
	case 1:
		d.fixedTables()
	case 2:
		if !d.dynamicTables() {
			return ErrCorrupt
		}
	default:
		return ErrCorrupt
	}
	for {
		end, ok := d.symbols()
		switch {
		case d.out > len(d.dst)-Slack:
			return ErrSize
		case !ok, !end && !d.ensureInput():
			return ErrCorrupt
		case end:
			return nil
		}
	}
}

// ensureInput reports whether inputMargin bytes can be loaded. Near the end it
// switches to a padded copy, so that the one fast loop serves the tail too.
func (d *decoder) ensureInput() bool {
	if d.in+inputMargin <= len(d.src) {
		return true
	}
	if d.padded {
		return false
	}
	keep := min(d.in, 8) // bytes in the bit buffer may be handed back
	d.src = append(append([]byte(nil), d.src[d.in-keep:]...), make([]byte, 2*inputMargin)...)
	d.in, d.padded = keep, true
	return true
}

// fill tops up the bit buffer. Past the end it supplies zeros, which the caller's checks reject.
func (d *decoder) fill() {
	if d.ensureInput() {
		d.bits |= binary.LittleEndian.Uint64(d.src[d.in:]) << d.count
		d.in += int(63-d.count) >> 3
	}
	d.count |= 56
}

func (d *decoder) read(n uint) int {
	if d.count < n {
		d.fill()
	}
	v := d.bits & (1<<n - 1)
	d.bits >>= n
	d.count -= n
	return int(v)
}

// aligned returns the n bytes at the next byte boundary.
func (d *decoder) aligned(n int) ([]byte, bool) {
	d.in -= int(d.count >> 3)
	d.bits, d.count = 0, 0
	end := len(d.src)
	if d.padded {
		end -= 2 * inputMargin
	}
	if n > end-d.in {
		return nil, false
	}
	d.in += n
	return d.src[d.in-n : d.in], true
}

func (d *decoder) stored() error {
	header, ok := d.aligned(4)
	if !ok || binary.LittleEndian.Uint16(header) != ^binary.LittleEndian.Uint16(header[2:]) {
		return ErrCorrupt
	}
	data, ok := d.aligned(int(binary.LittleEndian.Uint16(header)))
	if !ok {
		return ErrCorrupt
	}
	if len(data) > len(d.dst)-Slack-d.out {
		return ErrSize
	}
	d.out += copy(d.dst[d.out:], data)
	return nil
}

func (d *decoder) fixedTables() {
	var lengths [len(literalMeanings) + len(distanceMeanings)]uint8
	for symbol := range lengths {
		switch {
		case symbol >= len(literalMeanings):
			lengths[symbol] = 5
		case symbol < 144 || symbol >= 280:
			lengths[symbol] = 8
		case symbol < 256:
			lengths[symbol] = 9
		default:
			lengths[symbol] = 7
		}
	}
	d.buildTables(lengths[:len(literalMeanings)], lengths[len(literalMeanings):])
}

func (d *decoder) buildTables(literals, distances []uint8) bool {
	return buildTable(d.literals[:], literalBits, literals, literalMeanings[:]) &&
		buildTable(d.distances[:], distanceBits, distances, distanceMeanings[:])
}

func (d *decoder) dynamicTables() bool {
	literals, distances, headers := d.read(5)+257, d.read(5)+1, d.read(4)+4
	var headerLengths [len(headerMeanings)]uint8
	for _, symbol := range []uint8{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}[:headers] {
		headerLengths[symbol] = uint8(d.read(3))
	}
	var table [1 << headerBits]uint32
	if literals > 286 || distances > 30 || !buildTable(table[:], headerBits, headerLengths[:], headerMeanings[:]) {
		return false
	}
	var buffer [286 + 30]uint8
	lengths := buffer[:literals+distances]
	for i := 0; i < len(lengths); {
		if d.count < headerBits {
			d.fill()
		}
		entry := table[d.bits%(1<<headerBits)]
		d.read(uint(entry & 63))
		length, repeat := uint8(entry>>16), 1
		switch {
		case entry&isInvalid != 0, length == 16 && i == 0:
			return false
		case length == 16:
			length, repeat = lengths[i-1], 3+d.read(2)
		case length == 17:
			length, repeat = 0, 3+d.read(3)
		case length == 18:
			length, repeat = 0, 11+d.read(7)
		}
		if repeat > len(lengths)-i {
			return false
		}
		for range repeat {
			lengths[i] = length
			i++
		}
	}
	return d.buildTables(lengths[:literals], lengths[literals:])
}
