package perfdata

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/stackloom/stackloom/cpu"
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

// attrFields is perf_event_attr, as far as PERF_ATTR_SIZE_VER5.
type attrFields struct {
	Type, Size             uint32
	Config, Period         uint64
	SampleType, ReadFormat uint64
	Flags                  uint64
	Wakeup, BreakpointType uint32
	Config1, Config2       uint64
	BranchType, RegsMask   uint64
	StackSize, ClockID     uint32
	InterruptRegsMask      uint64
	AuxWatermark           uint32
	MaxStack, Reserved     uint16
}

// decodeAttr reads the fields that an older perf lacks as zero.
func decodeAttr(raw []byte) (fields attrFields) {
	padded := make([]byte, binary.Size(fields))
	copy(padded, raw)
	_, _ = binary.Decode(padded, binary.LittleEndian, &fields) // fails only for too few bytes
	return fields
}

// An attr describes an event, with the positions of the fields that it gives to records.
type attr struct {
	kind                   uint32
	config, period, flags  uint64
	sampleType, readFormat uint64
	branchType, regsMask   uint64
	stackSize              uint32
	maxStack               int
	name                   string
	monotonic, fromBPF     bool

	// These are set at the first sample.
	event      int // in Info.Events; -1 before
	arch       cpu.Arch
	simpleperf bool

	// Offsets in a sample; 0 if absent.
	ipAt, tidAt, timeAt, addrAt, idAt, cpuAt, periodAt int
	fixedSize                                          int // where the fields of varying size begin
	// Other records end with a trailer. These count back from the end; 0 if absent.
	trailerSize, trailerTimeAt, trailerIDAt int
}

func parseAttr(raw []byte) *attr {
	const clockMonotonic = 1
	fields := decodeAttr(raw)
	a := &attr{
		kind:       fields.Type,
		config:     fields.Config,
		period:     fields.Period,
		flags:      fields.Flags,
		sampleType: fields.SampleType,
		readFormat: fields.ReadFormat,
		branchType: fields.BranchType,
		regsMask:   fields.RegsMask,
		stackSize:  fields.StackSize,
		maxStack:   int(fields.MaxStack),
		name:       genericName(fields.Type, fields.Config),
		monotonic:  fields.Flags&attrUseClockID != 0 && fields.ClockID == clockMonotonic,
		event:      -1,
	}
	a.fromBPF = a.isSoftware(softwareBPFOutput)
	a.placeSampleFields()
	if a.flags&attrSampleIDAll != 0 {
		a.placeTrailerFields()
	}
	return a
}

func (a *attr) has(field uint64) bool { return a.sampleType&field != 0 }

func (a *attr) isSoftware(config uint64) bool { return a.kind == typeSoftware && a.config == config }

func (a *attr) placeSampleFields() {
	a.fixedSize = headerSize
	place := func(field uint64) int {
		if !a.has(field) {
			return 0
		}
		a.fixedSize += 8
		return a.fixedSize - 8
	}
	identifierAt := place(sampleIdentifier)
	a.ipAt = place(sampleIP)
	a.tidAt = place(sampleTID)
	a.timeAt = place(sampleTime)
	a.addrAt = place(sampleAddr)
	a.idAt = cmp.Or(identifierAt, place(sampleID))
	place(sampleStreamID)
	a.cpuAt = place(sampleCPU)
	a.periodAt = place(samplePeriod)
}

// placeTrailerFields goes from the end of the record backwards.
func (a *attr) placeTrailerFields() {
	place := func(field uint64) int {
		if !a.has(field) {
			return 0
		}
		a.trailerSize += 8
		return a.trailerSize
	}
	identifierAt := place(sampleIdentifier)
	place(sampleCPU)
	place(sampleStreamID)
	a.trailerIDAt = cmp.Or(identifierAt, place(sampleID))
	a.trailerTimeAt = place(sampleTime)
	place(sampleTID)
}

// isFromStackloom tells stackloom's own events, even in a file that was cut short. They have a data address, which
// holds the Note. Where perf asks for that address, it asks for the data's source too.
func (a *attr) isFromStackloom() bool {
	const wanted = sampleIdentifier | sampleAddr | sampleCallchain
	return a.sampleType&(wanted|sampleDataSource) == wanted && a.monotonic && a.stackSize > 0
}

func (a *attr) setName(name string) {
	if name != "" {
		a.name = name
	}
}

func (a *attr) isOffCPU() bool { return a.fromBPF && a.name == offCPUName }

func (a *attr) unit() string {
	if a.isSoftware(softwareCPUClock) || a.isSoftware(softwareTaskClock) || a.isOffCPU() {
		return "nanoseconds"
	}
	return "count"
}

func (a *attr) samplesEverySwitch() bool {
	samplesEvery := a.flags&attrFrequency == 0 && a.period <= 1
	isSwitch := a.isSoftware(softwareContextSwitches) || strings.HasPrefix(a.name, "sched:sched_switch")
	return samplesEvery && isSwitch
}

// Event types, PERF_TYPE_*.
const (
	typeHardware   = 0
	typeSoftware   = 1
	typeTracepoint = 2
)

// Software events, PERF_COUNT_SW_*.
const (
	softwareCPUClock        = 0
	softwareTaskClock       = 1
	softwareContextSwitches = 3
	softwareBPFOutput       = 10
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

// coreKinds are how the names of the kinds of core begin.
var coreKinds = []string{"cpu_", "armv", "apple_"}

// withoutCoreKind turns cpu_atom/cycles:u/ into cycles:u.
// A hybrid processor counts one event once for each kind of core.
func withoutCoreKind(name string) string {
	parts := strings.Split(name, "/")
	startsName := func(kind string) bool { return strings.HasPrefix(name, kind) }
	if len(parts) != 3 || !slices.ContainsFunc(coreKinds, startsName) {
		return name
	}
	if parts[2] == "" {
		return parts[1]
	}
	return parts[1] + ":" + strings.TrimPrefix(parts[2], ":")
}
