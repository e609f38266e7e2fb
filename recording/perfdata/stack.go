package perfdata

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/stackloom/stackloom/cpu"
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

// reset makes s an empty stack of this event. It leaves Regs, which count only with HasRegs.
func (a *attr) reset(s *recording.Stack) {
	s.Kernel.Truncate(0)
	s.User.Truncate(0)
	s.Guest.Truncate(0)
	s.Arch = a.arch
	hasUserChain := a.has(sampleCallchain) && a.flags&attrExcludeCallchainUser == 0
	s.HasCallers = hasUserChain || a.has(sampleStackUser)
	s.AtDepthLimit = false
	s.PartMissing = false

	s.Source = recording.FramePointers
	if a.simpleperf && a.has(sampleStackUser) {
		s.Source = recording.Unwound
	}
	s.Cookie = 0
	s.Stop = 0
	s.Inferred = 0
	s.DeviceError = 0

	s.HasRegs = false
	s.Copy = nil
	s.ShortCopy = false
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
	if a.has(sampleRead) {
		a.counters(&c)
	}
	if a.has(sampleCallchain) {
		a.splitChain(c.Array(c.U64(), 8), s, sampled)
	}
	ip := cpu.InstructionAddress(field(record, a.ipAt, 0))
	if sampled.Len() == 0 || a.simpleperf && sampled.Instructions[0] != ip {
		sampled.Instructions = slices.Insert(sampled.Instructions, 0, ip)
	}
	if a.has(sampleRaw) {
		readSavedChain(c.Bytes(uint64(c.U32())), s)
	}
	if note, ok := parseNote(field(record, a.addrAt, 0)); ok {
		note.describe(s)
	}
	if a.has(sampleBranchStack) {
		a.decodeBranches(&c, s)
	}
	if a.has(sampleRegsUser) && a.has(sampleStackUser) && s.Guest.Len() == 0 {
		a.decodeUserState(&c, s, c.U64(), a.regsMask)
	}
	return !c.Failed()
}

// splitChain sorts a chain's addresses into the parts that its markers announce.
func (a *attr) splitChain(chain []byte, s *recording.Stack, part *cpu.Chain) {
	for len(chain) >= 8 {
		address := binary.LittleEndian.Uint64(chain)
		chain = chain[8:]
		switch {
		case address < firstContext && a.simpleperf: // it has moved the callers into their calls
			part.Instructions = append(part.Instructions, cpu.InstructionAddress(address))
		case address < firstContext:
			part.Add(address)
			part.Returns, chain = appendUpToMarker(part.Returns, chain)
		case part == &s.User && s.User.Len() > 0 && address != contextUser:
			return // no marker: code without frame pointers left a small negative number in the kernel's way
		case address == contextKernel:
			part = &s.Kernel
		case address == contextUser:
			part = &s.User
		case address == contextDeferred && len(chain) >= 8:
			s.Cookie = binary.LittleEndian.Uint64(chain)
			chain = chain[8:]
			s.HasCallers = true
		default:
			part = &s.Guest
		}
	}
	depth := s.Kernel.Len() + s.User.Len()
	s.AtDepthLimit = s.Source == recording.FramePointers && depth == cmp.Or(a.maxStack, defaultMaxStack)
}

// appendUpToMarker appends the return addresses that a chain starts with, and returns the rest of it too.
func appendUpToMarker(returns []cpu.ReturnAddress, chain []byte) ([]cpu.ReturnAddress, []byte) {
	at := 0
	for ; at+8 <= len(chain); at += 8 {
		address := binary.LittleEndian.Uint64(chain[at : at+8])
		if address >= firstContext {
			break
		}
		returns = append(returns, cpu.ReturnAddress(address))
	}
	return returns, chain[at:]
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
	if s.User.Len() == 0 { // the last call's target stands in for the place where the kernel was entered
		s.User.Add(binary.LittleEndian.Uint64(calls[8:]))
	}
	s.User.Truncate(1)
	for ; len(calls) > 0; calls = calls[entrySize:] {
		call := cpu.InstructionAddress(binary.LittleEndian.Uint64(calls))
		s.User.Instructions = append(s.User.Instructions, call)
	}
	s.Source = recording.Branches
	s.HasCallers = true
	s.AtDepthLimit = false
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
	s.Cookie = cookie
	s.HasCallers = true
	return !c.Failed()
}
