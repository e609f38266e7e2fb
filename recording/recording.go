// Package recording defines the one stream of records that every kind of input is read into.
//
// Types that say nothing else are plain values: they need no closing, and
// goroutines may share one as long as none changes it.
package recording

import (
	"time"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/profile"
)

// A Reader yields the records of a recording in time order. It belongs to one
// goroutine, but its batches may be used and released on others. Whoever opened it closes it.
type Reader interface {
	// Info describes the recording. A stream may add to it while it is being read.
	Info() *Info
	// Next refills batch. It returns io.EOF, with an empty batch, after the last record.
	Next(batch *Batch) error
	// Close releases the input, and with it every batch.
	Close() error
}

// A Batch is a run of records, whose stacks are still undecoded and borrowed from the input.
type Batch struct {
	Records []Record
	// Release, if set, gives memory back. Call it for each batch, in order, after its last use.
	Release func()
	// Progress is the share of the input read so far, or 0 if its length is unknown.
	Progress float64
}

// Info is what a recording says about itself.
type Info struct {
	Recorder      profile.Recorder
	Arch          cpu.Arch
	Host, Release string // the machine's name and kernel version; empty if not recorded
	Events        []Event
	// BuildID returns the id that the recorder noted for a path, or nil. Any goroutine may call it.
	BuildID    func(path string) []byte
	Embedded   Embedded
	Kallsyms   []byte // the kernel's symbols as text, if the recording holds them
	Names      []byte // the names that stackloom's recorder saved, still encoded; valid until the reader is closed
	Simpleperf bool   // Android's recorder wrote it
	// PointerAuthMask has the bits of an arm64 return address that hold its signature; 0 if not stated.
	PointerAuthMask uint64
	Monotonic       bool // times are those of CLOCK_MONOTONIC
	// Start is when recording began, by the machine's wall clock; zero if not recorded.
	Start time.Time
	// Growing is set if the description comes among the records, so that BuildID learns more as they are read.
	Growing bool
	// LastSample is the time of the last sample, if the recording states it.
	LastSample int64
	// Written is when the recording's file was last changed; zero for a stream.
	Written time.Time
	// CutShort is set if the samples end before the run did, as after a kill.
	CutShort bool
	// OnlySpans is set if it has spans or marks but no samples: it is a log that goes with another recording.
	OnlySpans bool
	// Warnings says what was damaged or missing.
	Warnings []string
}

// An Event is something that was sampled, such as cycles.
type Event struct {
	Name      string
	Unit      string // of weights: "nanoseconds" or "count"
	Rank      int    // its place among the events that the recorder was asked for
	StackCopy int    // bytes of stack asked for with each sample
	Switch    bool   // each sample is a thread leaving the CPU
	Sampling  profile.Sampling
	// Tracepoint is set if each sample is the hit of a tracepoint.
	Tracepoint bool
}

// A Record is a sample, or a change in what samples mean.
type Record struct {
	Time     int64 // nanoseconds on the recording's clock
	PID, TID int32
	Change   Change // nil for a sample

	Event   int // index into Info.Events
	CPU     int32
	Derived bool // a counter that was read along with another event's sample, whose stack it shares
	// Deferred marks what is no sample, but the user part of earlier ones that have its stack's Cookie.
	Deferred bool
	Weight   uint64
	Payload  []byte
	Decoder  StackDecoder
}

// A StackDecoder turns a sample's payload into its stack. Goroutines may share it.
type StackDecoder interface {
	// DecodeStack reuses the slices of stack, and reports whether the payload was whole.
	DecodeStack(payload []byte, stack *Stack) bool
}

// A Stack is what a sample holds of where its thread was.
type Stack struct {
	// Without a call graph, one of the three holds just the sampled address.
	Kernel, User, Guest cpu.Chain
	Arch                cpu.Arch
	// HasCallers is false if the recording did not ask for user call chains or stack copies.
	HasCallers   bool
	AtDepthLimit bool // the chain is as long as the recorder allowed
	PartMissing  bool // a part of it is known to be missing

	Source      ChainSource  // of User
	Cookie      uint64       // if not 0, the user part comes in a deferred record with this number
	Stop        profile.Stop // why a Trusted chain ends
	Inferred    int          // how many of its outermost frames the recorder joined on
	DeviceError int          // why Android's unwinder stopped, if it says

	// If HasRegs is set, the user part can be unwound from Regs and Copy.
	HasRegs   bool
	Regs      cpu.Regs
	Copy      []byte
	ShortCopy bool // the kernel copied less than it had room for
}

// UserPC returns the innermost address in user code, if the sample has one.
func (s *Stack) UserPC() (cpu.InstructionAddress, bool) {
	if s.HasRegs {
		pc, known := s.Regs.Get(s.Regs.Arch.Layout().PC)
		return cpu.InstructionAddress(pc), known
	}
	if len(s.User.Instructions) == 0 {
		return 0, false
	}
	return s.User.Instructions[0], true
}

// A ChainSource is how the recorder collected a chain.
type ChainSource uint8

// The sources of chains.
const (
	FramePointers ChainSource = iota
	Unwound                   // from unwind information, while recording
	Branches                  // from the processor's record of calls
	Trusted                   // by a recorder that knows why it ends, so that the end is not checked
	Continued                 // unwound as far as the copy of the stack went, and then by frame pointers
)

// A Change is one of the types below.
type Change interface{ isChange() }

// A Mapping puts part of a file, or anonymous memory, into the process or the kernel.
type Mapping struct {
	Start, Size, Offset uint64
	Path                string
	Code                bool
	Kernel              bool
	Generated           bool // by a runtime that describes it in the file at Path, by address
	// Listed is set if the mapping existed before recording began, so that it may be a part of what the loader made.
	Listed bool
	// Function names the whole mapping, for code that the kernel generated.
	Function string

	// Image is set if the mapping is a whole binary as it lies in memory.
	Image *Image

	// The file is identified either by the build id that the kernel read, or by its inode.
	BuildID                   []byte
	Device, Inode, Generation uint64
}

// IsVDSO reports whether the mapping is the code that Linux puts into every process.
func (m *Mapping) IsVDSO() bool { return m.Path == "[vdso]" }

// WordSize guesses the size of a pointer in the process from where its vDSO lies.
func (m *Mapping) WordSize() int {
	if m.Start>>32 == 0 {
		return 4
	}
	return 8
}

// An Image is what is known of a binary that is listed as a whole.
// For one of Windows, the mapping's BuildID is the identity of its PDB.
type Image struct {
	Windows   bool
	PDB       string
	Timestamp uint32
}

// A Fork starts a thread, and a process too if the pids differ.
type Fork struct {
	ParentPID, ParentTID int32
	// Listed is set if the thread existed before recording began. Its mappings are then listed too, not inherited.
	Listed bool
}

// A Comm names the thread.
type Comm struct {
	Name string
	Exec bool // the process is replaced by another program
}

// An Exit ends the thread. It may still run for a moment in the kernel.
type Exit struct{}

// A Switch is the thread leaving the CPU, or coming back.
type Switch struct{ Out bool }

// Lost counts records that were dropped because the recorder fell behind.
type Lost struct{ Count uint64 }

// A Throttle is the kernel pausing an event that fires too often.
type Throttle struct{}

// A NextRun begins another run of the recorded command. No process of the run before is recorded any further.
type NextRun struct{}

// A Span is a named stretch of the thread's time, from that of its record up to End, which is not before it.
type Span struct {
	Name string
	End  int64
}

// A Mark is a named moment of the thread.
type Mark struct{ Name string }

func (*Span) isChange()    {}
func (*Mark) isChange()    {}
func (NextRun) isChange()  {}
func (*Mapping) isChange() {}
func (*Fork) isChange()    {}
func (*Comm) isChange()    {}
func (Exit) isChange()     {}
func (*Lost) isChange()    {}
func (Throttle) isChange() {}
func (Switch) isChange()   {}
