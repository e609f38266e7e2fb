package perfdata

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/recording"
)

const firstAttrSize = 64 // PERF_ATTR_SIZE_VER0

// The fields of a sample, PERF_SAMPLE_*.
const (
	sampleIP = 1 << iota
	sampleTID
	sampleTime
	sampleAddr
	sampleRead
	sampleCallchain
	sampleID
	sampleCPU
	samplePeriod
	sampleStreamID
	sampleRaw
	sampleBranchStack
	sampleRegsUser
	sampleStackUser
	sampleDataSource = 1 << 15
	sampleIdentifier = 1 << 16
	sampleFieldCount = 25 // up to PERF_SAMPLE_WEIGHT_STRUCT
)

// Bits of perf_event_attr's flags.
const (
	attrInherit              = 1 << 1
	attrFrequency            = 1 << 10
	attrSampleIDAll          = 1 << 18
	attrExcludeCallchainUser = 1 << 22
	attrUseClockID           = 1 << 25
)

// An attr is a perf_event_attr, with the positions of the fields that it gives to records.
type attr struct {
	kind                                       uint32
	config, period, sampleType, readFormat     uint64
	flags, branchType, regsMask                uint64
	simpleperf, monotonic, fromBPF             bool
	stackSize                                  uint32
	maxStack                                   int
	name                                       string
	event                                      int // in Info.Events, from the first sample on; -1 before
	arch                                       cpu.Arch
	ipAt, tidAt, timeAt, idAt, cpuAt, periodAt int // offsets in a sample; 0 if absent
	addrAt, fixedSize                          int
	// Other records end with a trailer. These count back from the end; 0 if absent.
	trailerSize, trailerTimeAt, trailerIDAt int
}

func parseAttr(raw []byte) *attr {
	var padded [112]byte // fields that an older perf lacks read as zero
	copy(padded[:], raw)
	le := binary.LittleEndian
	a := &attr{
		kind: le.Uint32(padded[0:]), config: le.Uint64(padded[8:]), period: le.Uint64(padded[16:]),
		sampleType: le.Uint64(padded[24:]), readFormat: le.Uint64(padded[32:]), flags: le.Uint64(padded[40:]),
		branchType: le.Uint64(padded[72:]), regsMask: le.Uint64(padded[80:]), stackSize: le.Uint32(padded[88:]),
		maxStack: int(le.Uint16(padded[108:])), event: -1, fixedSize: headerSize,
	}
	next := func(field uint64) (at int) {
		if a.sampleType&field != 0 {
			at, a.fixedSize = a.fixedSize, a.fixedSize+8
		}
		return at
	}
	identifierAt := next(sampleIdentifier)
	a.ipAt, a.tidAt, a.timeAt, a.addrAt, a.idAt = next(sampleIP), next(sampleTID), next(sampleTime), next(sampleAddr), next(sampleID)
	_, a.cpuAt, a.periodAt = next(sampleStreamID), next(sampleCPU), next(samplePeriod)
	if identifierAt != 0 {
		a.idAt = identifierAt
	}
	if a.flags&attrSampleIDAll != 0 {
		from := func(field, later uint64) int {
			return bits.OnesCount64(a.sampleType&field) * 8 * bits.OnesCount64(a.sampleType&(field|later))
		}
		const afterID = sampleStreamID | sampleCPU | sampleIdentifier
		a.trailerSize = 8 * bits.OnesCount64(a.sampleType&(sampleTID|sampleTime|sampleID|afterID))
		a.trailerTimeAt, a.trailerIDAt = from(sampleTime, sampleID|afterID), from(sampleID, afterID)
		if identifierAt != 0 {
			a.trailerIDAt = 8
		}
	}
	const bpfOutput = 10
	a.fromBPF = a.kind == typeSoftware && a.config == bpfOutput
	a.name, a.monotonic = genericName(a.kind, a.config), a.flags&attrUseClockID != 0 && le.Uint32(padded[92:]) == 1
	return a
}

// isStacklooms tells stackloom's own events, even in a file that was cut short. They have a data address, which holds
// the Note. Where perf asks for that address, it asks for the data's source too.
func (a *attr) isStacklooms() bool {
	const wanted = sampleIdentifier | sampleAddr | sampleCallchain
	return a.sampleType&(wanted|sampleDataSource) == wanted && a.monotonic && a.stackSize > 0
}

func (a *attr) setName(name string) {
	if name != "" {
		a.name = name
	}
}

// Event types, PERF_TYPE_*.
const (
	typeHardware   = 0
	typeSoftware   = 1
	typeTracepoint = 2
)

var genericNames = [...][]string{
	typeHardware: strings.Fields(`cycles instructions cache-references cache-misses branches branch-misses
		bus-cycles stalled-cycles-frontend stalled-cycles-backend ref-cycles`),
	typeSoftware: strings.Fields(`cpu-clock task-clock page-faults context-switches cpu-migrations minor-faults
		major-faults alignment-faults emulation-faults dummy bpf-output cgroup-switches`),
}

// genericName serves when the recording's own names are lost with the end of the file.
func genericName(kind uint32, config uint64) string {
	if kind == typeHardware {
		config &= math.MaxUint32 // the high half picks the kind of core
	}
	switch {
	case kind == typeTracepoint:
		return fmt.Sprintf("tracepoint-%d", config)
	case kind <= typeSoftware && config < uint64(len(genericNames[kind])):
		return genericNames[kind][config]
	}
	return fmt.Sprintf("event-%d-%#x", kind, config)
}

// withoutCoreKind turns cpu_atom/cycles:u/ into cycles:u. A hybrid processor counts one event once for each kind of core.
func withoutCoreKind(name string) string {
	parts := strings.Split(name, "/")
	if len(parts) != 3 || !strings.HasPrefix(parts[0], "cpu_") && !strings.HasPrefix(parts[0], "armv") && !strings.HasPrefix(parts[0], "apple_") {
		return name
	}
	if parts[2] == "" {
		return parts[1]
	}
	return parts[1] + ":" + strings.TrimPrefix(parts[2], ":")
}

// An eventTable finds the attr of each record.
type eventTable struct {
	info   *recording.Info
	all    []*attr
	byID   map[uint64]*counter
	listed int // ids so far
	// eventOf gives events of one name one index.
	eventOf map[string]int
}

// A counter is one event on one CPU or thread.
type counter struct {
	*attr
	values map[int32]uint64 // as last read, by tid if each thread counts for itself
}

const (
	maxEvents   = 1 << 15
	maxCounters = 1 << 22 // each was an open file of the recorder
)

func (t *eventTable) add(raw, ids []byte) error {
	if len(t.all) == maxEvents {
		return fmt.Errorf("the recording has more than %d events", maxEvents)
	}
	if err := t.admitIDs(len(ids) / 8); err != nil {
		return err
	}
	a := parseAttr(raw)
	if a.isStacklooms() {
		t.info.Recorder = profile.RecorderStackloom
	}
	t.all = append(t.all, a)
	for c := cursor.New(ids); c.Len() >= 8; {
		t.addID(c.U64(), a)
	}
	return nil
}

// admitIDs counts repeated ids too, as every event of a header may point at the same long list.
func (t *eventTable) admitIDs(count int) error {
	if t.listed += count; t.listed > maxCounters {
		return fmt.Errorf("the recording lists more than %d event ids", maxCounters)
	}
	return nil
}

func (t *eventTable) addID(id uint64, a *attr) {
	if t.byID == nil {
		t.byID = map[uint64]*counter{}
	}
	t.byID[id] = &counter{attr: a}
}

// of returns the attr that lays out a record, or nil. perf makes sure that all events keep their id in the same place.
func (t *eventTable) of(record []byte, isSample bool) *attr {
	if len(t.all) == 0 {
		return nil
	}
	first := t.all[0]
	at := first.idAt
	if !isSample {
		at = len(record) - first.trailerIDAt
	}
	if len(t.all) == 1 || at < headerSize || at+8 > len(record) {
		return first
	}
	id := binary.LittleEndian.Uint64(record[at:])
	if c := t.byID[id]; c != nil {
		return c.attr
	}
	if id == 0 || !isSample { // records that perf makes up have no id
		return first
	}
	return nil
}

// activate gives an attr its event at its first sample, by when a stream has sent its name and the architecture.
func (t *eventTable) activate(a *attr) {
	if t.info.Arch == cpu.Unknown && t.info.Release == "" {
		t.info.Arch = archOfMask(a.regsMask)
	}
	a.arch, a.simpleperf, t.info.Monotonic = t.info.Arch, t.info.Simpleperf, a.monotonic
	if a.simpleperf && a.name == "cycles" {
		a.name = "cpu-cycles"
	}
	event := recording.Event{Name: withoutCoreKind(a.name), Unit: "count", Rank: slices.Index(t.all, a), StackCopy: int(a.stackSize)}
	if a.kind == typeSoftware && a.config <= 1 {
		event.Unit = "nanoseconds"
	} else if a.fromBPF && a.name == offCPUName {
		event.Unit, a.maxStack = "nanoseconds", offCPUFrames
	}
	const contextSwitches = 3
	isEvery := a.flags&attrFrequency == 0 && a.period <= 1
	event.Switch = isEvery && (a.kind == typeSoftware && a.config == contextSwitches || strings.HasPrefix(a.name, "sched:sched_switch"))
	if t.eventOf == nil {
		t.eventOf = map[string]int{}
	}
	var known bool
	if a.event, known = t.eventOf[event.Name]; !known {
		a.event, t.eventOf[event.Name] = len(t.info.Events), len(t.info.Events)
		t.info.Events = append(t.info.Events, event)
	}
}

// archOfMask tells the architecture of a cut recording from the registers that perf asks for on each.
func archOfMask(mask uint64) cpu.Arch {
	switch mask & (1<<33 - 1) {
	case 0xff0fff:
		return cpu.AMD64
	case 0xfff:
		return cpu.X86
	case 1<<33 - 1:
		return cpu.ARM64
	case 0xffff:
		return cpu.ARM
	}
	return cpu.Unknown
}
