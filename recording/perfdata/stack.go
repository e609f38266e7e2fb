package perfdata

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/recording"
)

// Markers in a call chain, PERF_CONTEXT_*.
const (
	contextKernel   = 1<<64 - 128
	contextUser     = 1<<64 - 512
	contextDeferred = 1<<64 - 640
	firstContext    = 1<<64 - 4095
)

// Bits of branch_sample_type.
const (
	branchCallStack     = 1 << 11
	branchHardwareIndex = 1 << 17
	branchCounters      = 1 << 19
)

// The kinds of registers in a sample, PERF_SAMPLE_REGS_ABI_*.
const (
	abiNone = iota
	abi32
	abi64
)

const defaultMaxStack = 127 // kernel.perf_event_max_stack

func (a *attr) reset(s *recording.Stack) {
	s.Kernel, s.User, s.Guest, s.Arch, s.Copy = s.Kernel[:0], s.User[:0], s.Guest[:0], a.arch, nil
	s.HasRegs, s.ShortCopy, s.Limited, s.Adjusted, s.Cookie, s.DeviceError = false, false, false, a.simpleperf, 0, 0
	s.Stop, s.Cut, s.Inferred = 0, false, 0
	s.HasCallers = a.sampleType&sampleCallchain != 0 && a.flags&attrExcludeCallchainUser == 0 || a.sampleType&sampleStackUser != 0
	if s.Source = recording.FramePointers; a.simpleperf && a.sampleType&sampleStackUser != 0 {
		s.Source = recording.Unwound
	}
}

// DecodeStack implements recording.StackDecoder.
func (a *attr) DecodeStack(record []byte, s *recording.Stack) bool {
	a.reset(s)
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
	if ip := field(record, a.ipAt, 0); len(*sampled) == 0 || a.simpleperf && (*sampled)[0] != ip {
		*sampled = slices.Insert(*sampled, 0, ip)
	}
	if a.sampleType&sampleRaw != 0 {
		readSavedChain(c.Bytes(uint64(c.U32())), s)
	}
	if note, ok := parseNote(field(record, a.addrAt, 0)); ok {
		note.describe(s)
	}
	if a.sampleType&sampleBranchStack != 0 {
		a.decodeBranches(&c, s)
	}
	if a.sampleType&sampleRegsUser != 0 && a.sampleType&sampleStackUser != 0 && len(s.Guest) == 0 {
		a.decodeUserState(&c, s, c.U64(), a.regsMask)
	}
	return !c.Failed()
}

// splitChain sorts a chain's addresses into the parts that its markers announce.
func (a *attr) splitChain(chain []byte, s *recording.Stack, part *[]uint64) {
	for ; len(chain) >= 8; chain = chain[8:] {
		switch address := binary.LittleEndian.Uint64(chain); {
		case address < firstContext:
			*part = append(*part, address)
		case part == &s.User && len(s.User) > 0 && address != contextUser:
			return // no marker: code without frame pointers left a small negative number in the kernel's way
		case address == contextKernel:
			part = &s.Kernel
		case address == contextUser:
			part = &s.User
		case address == contextDeferred && len(chain) >= 16:
			chain = chain[8:]
			s.Cookie, s.HasCallers = binary.LittleEndian.Uint64(chain), true
		default:
			part = &s.Guest
		}
	}
	s.Limited = s.Source == recording.FramePointers && len(s.Kernel)+len(s.User) == cmp.Or(a.maxStack, defaultMaxStack)
}

// decodeBranches takes the processor's record of the calls that have not returned for the user part.
func (a *attr) decodeBranches(c *cursor.Cursor, s *recording.Stack) {
	const entrySize = 24 // from, to, flags
	count := c.U64()
	if a.branchType&branchHardwareIndex != 0 {
		c.Skip(8)
	}
	calls := c.Array(count, entrySize)
	if a.branchType&branchCounters != 0 {
		c.Array(count, 8)
	}
	if a.branchType&branchCallStack == 0 || len(calls) == 0 {
		return
	}
	if len(s.User) == 0 { // the last call's target stands in for the place where the kernel was entered
		s.User = append(s.User, binary.LittleEndian.Uint64(calls[8:]))
	}
	for s.User = s.User[:1]; len(calls) > 0; calls = calls[entrySize:] {
		s.User = append(s.User, binary.LittleEndian.Uint64(calls))
	}
	s.Source, s.HasCallers, s.Limited = recording.Branches, true, false
}

func (a *attr) decodeUserState(c *cursor.Cursor, s *recording.Stack, abi, mask uint64) {
	if abi == abiNone { // a kernel thread, or a process that has let go of its memory
		return
	}
	if abi > abi64 { // further bits announce further registers, so the place of the stack is not known
		c.Fail()
		return
	}
	arch := a.arch
	if abi == abi32 {
		arch = arch.Narrow()
	}
	s.Regs.Unpack(arch, mask, c.Bytes(8*uint64(bits.OnesCount64(mask))))
	if size := c.U64(); size > 0 {
		s.Copy = c.Bytes(size)
		if valid := c.U64(); valid > 0 || !a.simpleperf { // for simpleperf, 0 means all
			s.Copy = s.Copy[:min(valid, uint64(len(s.Copy)))]
		}
		s.ShortCopy = uint64(len(s.Copy)) < size
	}
	s.HasRegs = !c.Failed()
}

// A deferredChain decodes a record with the user part of earlier samples.
type deferredChain struct{ *attr }

// DecodeStack implements recording.StackDecoder.
func (d deferredChain) DecodeStack(record []byte, s *recording.Stack) bool {
	d.reset(s)
	c := cursor.At(record, headerSize)
	cookie := c.U64()
	d.splitChain(c.Array(c.U64(), 8), s, &s.User)
	s.Cookie, s.HasCallers = cookie, true
	return !c.Failed()
}
