package perfdata

import (
	"cmp"
	"encoding/binary"
	"math/bits"

	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/recording"
)

// The fields of a counter reading, PERF_FORMAT_*.
const (
	readTimeEnabled = 1 << iota
	readTimeRunning
	readID
	readGroup
	readLost
)

// Markers in a call chain, PERF_CONTEXT_*.
const (
	contextKernel = 1<<64 - 128
	contextUser   = 1<<64 - 512
	firstContext  = 1<<64 - 4095
)

const (
	attrInherit     = 1 << 1
	defaultMaxStack = 127 // kernel.perf_event_max_stack
)

// field returns the word at an offset of a sample, or absent if the offset is 0.
func field(record []byte, at int, absent uint64) uint64 {
	if at == 0 {
		return absent
	}
	return binary.LittleEndian.Uint64(record[at:])
}

// decodeSample reads the fixed fields, and leaves the stack to whoever unwinds it.
func (r *Reader) decodeSample(records []recording.Record, a *attr, record []byte, time int64) []recording.Record {
	if a.event < 0 {
		r.events.activate(a)
	}
	period := a.period
	if a.flags&attrFrequency != 0 {
		period = 1
	}
	ids := field(record, a.tidAt, 1<<64-1)
	records = append(records, recording.Record{
		Time: time, PID: int32(ids), TID: int32(ids >> 32), CPU: int32(field(record, a.cpuAt, 1<<64-1)),
		Event: a.event, Weight: field(record, a.periodAt, period), Payload: record, Decoder: a,
	})
	if a.sampleType&sampleRead != 0 && a.readFormat&readID != 0 {
		records = r.decodeCounters(records, a, record)
	}
	return records
}

// counters returns the readings of a sample, with the size of each and the place of its id.
func (a *attr) counters(c *cursor.Cursor) (readings []byte, size, idAt int) {
	times := 8 * bits.OnesCount64(a.readFormat&(readTimeEnabled|readTimeRunning))
	size = 8 + 8*bits.OnesCount64(a.readFormat&(readID|readLost))
	if a.readFormat&readGroup == 0 {
		return c.Bytes(uint64(size + times)), size + times, 8 + times
	}
	count := c.U64()
	c.Skip(uint64(times))
	return c.Array(count, uint64(size)), size, 8
}

// decodeCounters weighs the last record, and a copy of it for each other event
// of its group, by how far the counters moved, as perf's deliver_sample_value does.
func (r *Reader) decodeCounters(records []recording.Record, a *attr, record []byte) []recording.Record {
	leader := len(records) - 1
	c := cursor.At(record, uint64(a.fixedSize))
	for readings, size, idAt := a.counters(&c); len(readings) > 0; readings = readings[size:] {
		member := r.events.byID[binary.LittleEndian.Uint64(readings[idAt:])]
		if member == nil {
			continue
		}
		moved := member.advance(records[leader].TID, binary.LittleEndian.Uint64(readings))
		if member.attr == a {
			records[leader].Weight = moved
		} else if moved > 0 {
			if member.event < 0 {
				r.events.activate(member.attr)
			}
			derived := records[leader]
			derived.Event, derived.Weight, derived.Derived = member.event, moved, true
			records = append(records, derived)
		}
	}
	return records
}

// advance returns how far the counter has moved since it was last read.
func (c *counter) advance(tid int32, value uint64) uint64 {
	if c.flags&attrInherit == 0 {
		tid = 0
	}
	if c.values == nil {
		c.values = map[int32]uint64{}
	}
	previous := c.values[tid]
	if c.values[tid] = value; value < previous { // a new thread with an old tid
		return value
	}
	return value - previous
}

// DecodeStack implements recording.StackDecoder.
func (a *attr) DecodeStack(record []byte, s *recording.Stack) bool {
	const branchHardwareIndex, branchCounters = 1 << 17, 1 << 19
	s.Kernel, s.User, s.Guest, s.Arch = s.Kernel[:0], s.User[:0], s.Guest[:0], a.arch
	s.Copy, s.HasRegs, s.ShortCopy, s.Limited = nil, false, false, false
	s.HasCallers = a.sampleType&sampleCallchain != 0 && a.flags&attrExcludeCallchainUser == 0 || a.stackSize != 0
	sampled := &s.User
	if h := parseHeader(record); h.isGuest() {
		sampled = &s.Guest
	} else if h.misc&miscModeMask == miscKernel {
		sampled = &s.Kernel
	}

	c := cursor.At(record, uint64(a.fixedSize))
	if a.sampleType&sampleRead != 0 {
		a.counters(&c)
	}
	if a.sampleType&sampleCallchain != 0 {
		a.splitChain(c.Array(c.U64(), 8), s, sampled)
	}
	if len(*sampled) == 0 {
		*sampled = append(*sampled, field(record, a.ipAt, 0))
	}
	if a.sampleType&sampleRaw != 0 {
		c.Skip(uint64(c.U32()))
	}
	if a.sampleType&sampleBranchStack != 0 {
		count := c.U64()
		if a.branchType&branchHardwareIndex != 0 {
			c.Skip(8)
		}
		if c.Array(count, 24); a.branchType&branchCounters != 0 {
			c.Array(count, 8)
		}
	}
	if a.sampleType&sampleRegsUser != 0 && a.sampleType&sampleStackUser != 0 && len(s.Guest) == 0 {
		a.decodeUserState(&c, s)
	}
	return !c.Failed()
}

// splitChain sorts a chain's addresses into the parts that its markers announce.
func (a *attr) splitChain(chain []byte, s *recording.Stack, part *[]uint64) {
	for ; len(chain) >= 8; chain = chain[8:] {
		switch address := binary.LittleEndian.Uint64(chain); {
		case address < firstContext:
			*part = append(*part, address)
		case address == contextKernel:
			part = &s.Kernel
		case address == contextUser:
			part = &s.User
		default:
			part = &s.Guest
		}
	}
	s.Limited = len(s.Kernel)+len(s.User) == cmp.Or(a.maxStack, defaultMaxStack)
}

func (a *attr) decodeUserState(c *cursor.Cursor, s *recording.Stack) {
	const abiNone, abi32 = 0, 1
	abi, arch := c.U64(), a.arch
	if abi == abiNone { // a kernel thread, or a process that has let go of its memory
		return
	}
	if abi == abi32 {
		arch = arch.Narrow()
	}
	s.Regs.Unpack(arch, a.regsMask, c.Bytes(8*uint64(bits.OnesCount64(a.regsMask))))
	if size := c.U64(); size > 0 {
		s.Copy = c.Bytes(size)
		s.Copy = s.Copy[:min(c.U64(), uint64(len(s.Copy)))]
		s.ShortCopy = uint64(len(s.Copy)) < size
	}
	s.HasRegs = !c.Failed() && (len(s.Copy) > 0 || len(s.User) <= 1)
}
