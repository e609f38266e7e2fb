package perfdata

import (
	"cmp"
	"encoding/binary"
	"errors"
	"maps"
	"math/bits"
	"os"
	"slices"
	"time"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/profile"
)

// An Event is one that was opened in the kernel.
type Event struct {
	Name string
	Attr []byte   // its perf_event_attr
	IDs  []uint64 // of its counters
}

// A Form says how a Writer stores stacks.
type Form uint8

// The forms.
const (
	ChainsOnly Form = iota // as call chains
	WithCopies             // also with the registers and the copy of the stack, to be unwound again
)

// A Writer writes a recording in file mode. The header always covers just the whole records that have been flushed,
// so that the file can be read after a kill. It belongs to one goroutine, and leaves closing the file to its caller.
type Writer struct {
	file      *os.File
	form      Form
	events    []Event // as they are stored
	registers int     // in each sample that has any
	header    fileHeader
	err       error // the first, after which no more records are written

	beforeRun  *checkpoint // set while a run may yet be dropped
	hasSamples bool
	pending    []byte // records that are still to be flushed
	extensions []extension

	chain, rest []byte // of the latest sample, kept for their room
}

// NewWriter writes all that comes before the records. The events must have SampleFields, and the same registers.
func NewWriter(file *os.File, events []Event, form Form) (*Writer, error) {
	if len(events) == 0 {
		return nil, errors.New("a recording needs an event")
	}
	w := &Writer{file: file, form: form}
	w.registers = bits.OnesCount64(decodeAttr(events[0].Attr).RegsMask)
	var ids, attrs []byte
	for _, e := range events {
		e.Attr = storedAttr(e.Attr, form)
		w.events = append(w.events, e)
		attrs = pack(attrs, e.Attr, section{Offset: int64(fileHeaderSize + len(ids)), Size: int64(8 * len(e.IDs))})
		ids = appendWords(ids, e.IDs...)
	}
	w.header = fileHeader{Magic: [8]byte([]byte(Magic)), Size: fileHeaderSize}
	w.header.AttrSize = int64(len(attrs) / len(events))
	w.header.Attrs = section{Offset: int64(fileHeaderSize + len(ids)), Size: int64(len(attrs))}
	w.header.Data.Offset = w.header.Attrs.end()
	w.writeAt(pack(w.header, ids, attrs), 0)
	return w, w.err
}

// storedAttr returns an event's attr with the fields that its samples have in the file.
func storedAttr(opened []byte, form Form) []byte {
	fields := decodeAttr(opened)
	if form == WithCopies {
		fields.SampleType |= sampleRaw // for the saved chain
	} else {
		fields.SampleType = SampleFields
		fields.RegsMask = 0
	}
	stored := slices.Clone(opened) // a later kernel's has further fields
	copy(stored, pack(fields))
	return stored
}

func (w *Writer) writeAt(data []byte, at int64) {
	_, err := w.file.WriteAt(data, at)
	w.err = cmp.Or(w.err, err)
}

func (w *Writer) writeHeader() { w.writeAt(pack(w.header), 0) }

// Add adds a record that is no sample.
func (w *Writer) Add(record Raw) { w.pending = append(w.pending, record...) }

// AddMapping adds the record of a process's mapping. A build id takes the place of its inode, unless it is empty.
func (w *Writer) AddMapping(record Raw, buildID []byte) {
	if len(buildID) > 0 {
		record = withBuildID(record, buildID)
	}
	w.Add(record)
}

// A Stack is what a recorder has made of a sample.
type Stack struct {
	Kernel, User cpu.Chain
	// Note is nil for a user chain that is just what the kernel found by frame pointers.
	Note *Note
}

// A SampleID stands for a sample until the next Flush. Later samples have higher ones.
type SampleID int

// AddSample adds the kernel's record of a sample, with the given stack in place of its own.
func (w *Writer) AddSample(record Raw, stack Stack) SampleID {
	s := parseRawSample(record)
	userState := s.rest
	s.address = 0
	if stack.Note != nil {
		s.address = stack.Note.address()
	}
	s.chain = appendChainPart(w.chain[:0], contextKernel, stack.Kernel)
	if w.form == WithCopies {
		const largestRecord = 1<<16 - 8
		s.rest = appendSavedChain(w.rest[:0], stack.User)
		s.rest = appendUserState(s.rest, userState, w.registers, largestRecord-s.sizeBeforeRest()-len(s.rest))
	} else {
		s.chain = appendChainPart(s.chain, contextUser, stack.User)
		s.rest = w.rest[:0]
	}
	w.chain, w.rest = s.chain, s.rest
	id := SampleID(len(w.pending))
	w.pending = s.appendTo(w.pending)
	return id
}

// An extension is the callers that were inferred for a pending sample.
type extension struct {
	sample  SampleID
	callers []byte // packed
	stop    profile.Stop
}

// Extend adds inferred callers to a sample in the form ChainsOnly, and gives it another reason to stop.
// Samples are extended in the order in which they were added, and each at most once.
func (w *Writer) Extend(sample SampleID, callers []cpu.ReturnAddress, stop profile.Stop) {
	w.extensions = append(w.extensions, extension{sample: sample, callers: appendWords(nil, callers...), stop: stop})
}

// applyExtensions lays the pending records out anew, as the extended samples grow.
func (w *Writer) applyExtensions() {
	if len(w.extensions) == 0 {
		return
	}
	var records []byte
	done := 0
	for _, e := range w.extensions {
		start := int(e.sample)
		records = append(records, w.pending[done:start]...)
		done = start + RawSize(w.pending[start:])

		s := parseRawSample(w.pending[start:done])
		note, _ := parseNote(s.address)
		note.Stop = e.stop
		note.inferred = uint16(len(e.callers) / 8)
		s.address = note.address()
		w.chain = append(append(w.chain[:0], s.chain...), e.callers...)
		s.chain = w.chain
		records = s.appendTo(records)
	}
	records = append(records, w.pending[done:]...)
	w.pending = records
	w.extensions = nil
}

// Pending returns how many bytes wait for the next Flush.
func (w *Writer) Pending() int { return len(w.pending) }

// Size returns the size of the file up to the end of its records.
func (w *Writer) Size() int64 { return w.header.Data.end() }

// HasSamples reports whether any sample has reached the file.
func (w *Writer) HasSamples() bool { return w.hasSamples }

// Flush writes the pending records as one round, or as many of them as the disk has room for.
// It returns the Writer's first error.
func (w *Writer) Flush() error {
	if len(w.pending) > 0 && w.err == nil {
		w.applyExtensions()
		w.Add(packRecord(recordFinishedRound, 0))
		w.writeAt(w.pending, w.Size())
		w.countWritten()
		if w.beforeRun == nil {
			w.writeHeader()
		}
	}
	w.pending = w.pending[:0]
	w.extensions = nil
	return w.err
}

// countWritten adds to the header those of the pending records that have reached the file whole.
func (w *Writer) countWritten() {
	written := w.pending
	if w.err != nil { // WriteAt does not count the part of a write that came before its failure
		info, err := w.file.Stat()
		if err != nil {
			return
		}
		written = written[:min(max(info.Size()-w.Size(), 0), int64(len(written)))]
	}
	for len(written) >= headerSize {
		h := parseHeader(written)
		if h.size > len(written) {
			return
		}
		w.hasSamples = w.hasSamples || h.kind == recordSample
		w.header.Data.Size += int64(h.size)
		written = written[h.size:]
	}
}

// A Machine is what a recording says of where it was made.
type Machine struct {
	Host, Release, Arch string            // as uname gives them
	KernelBuildIDs      map[string][]byte // by the path of the kernel or a module
	// Start is when recording began, and MonotonicStart what CLOCK_MONOTONIC read then.
	Start          time.Time
	MonotonicStart int64
}

func (m *Machine) packClocks() []byte {
	const monotonic = 1
	return pack(uint32(clockDataVersion), uint32(monotonic), m.Start.UnixNano(), m.MonotonicStart)
}

// Finish flushes, and adds the description of the machine and the events. It returns the Writer's first error.
func (w *Writer) Finish(machine Machine) error {
	if err := w.Flush(); err != nil {
		return err
	}
	features := map[int][]byte{
		featureBuildID:   packKernelBuildIDs(machine.KernelBuildIDs),
		featureHostname:  packString(machine.Host),
		featureOSRelease: packString(machine.Release),
		featureArch:      packString(machine.Arch),
		featureEventDesc: packEvents(w.events),
	}
	if !machine.Start.IsZero() {
		features[featureClockData] = machine.packClocks()
	}
	contentsAt := w.Size() + int64(len(features)*binary.Size(section{}))
	var table, contents []byte
	for _, feature := range slices.Sorted(maps.Keys(features)) {
		w.header.setFeature(feature)
		table = pack(table, section{Offset: contentsAt + int64(len(contents)), Size: int64(len(features[feature]))})
		contents = append(contents, features[feature]...)
	}
	w.writeAt(append(table, contents...), w.Size())
	if w.err == nil {
		w.writeHeader()
	}
	return w.err
}

// packString lays out a string of a feature, which begins with its size.
func packString(text string) []byte {
	padded := pack(text)
	return pack(uint32(len(padded)), padded)
}

func packEvents(events []Event) []byte {
	packed := pack(uint32(len(events)), uint32(len(events[0].Attr)))
	for _, e := range events {
		packed = pack(packed, e.Attr, uint32(len(e.IDs)), packString(e.Name), e.IDs)
	}
	return packed
}

func packKernelBuildIDs(ids map[string][]byte) (packed []byte) {
	const hostMachine int32 = -1 // rather than the pid of a virtual one
	for _, path := range slices.Sorted(maps.Keys(ids)) {
		var field fileIdentity
		if copy(field[:MaxBuildID], ids[path]) > 0 {
			packed = append(packed, packRecord(0, miscKernel, hostMachine, field, path)...)
		}
	}
	return packed
}
