package perfdata

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/recording"
)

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
	if a.isFromStackloom() {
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
	t.listed += count
	if t.listed > maxCounters {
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
	a.arch = t.info.Arch
	a.simpleperf = t.info.Simpleperf
	t.info.Monotonic = a.monotonic
	if a.simpleperf && a.name == "cycles" {
		a.name = "cpu-cycles"
	}
	if a.isOffCPU() {
		a.maxStack = offCPUFrames
	}
	a.event = t.indexOf(recording.Event{
		Name:       withoutCoreKind(a.name),
		Unit:       a.unit(),
		Rank:       slices.Index(t.all, a),
		StackCopy:  int(a.stackSize),
		Switch:     a.samplesEverySwitch(),
		Sampling:   a.sampling(),
		Tracepoint: a.kind == typeTracepoint,
	})
}

func (a *attr) sampling() profile.Sampling {
	if a.flags&attrFrequency != 0 {
		return profile.Sampling{Frequency: a.period}
	}
	return profile.Sampling{Period: a.period}
}

// indexOf lists an event, unless there is one of its name.
func (t *eventTable) indexOf(event recording.Event) int {
	if index, known := t.eventOf[event.Name]; known {
		return index
	}
	if t.eventOf == nil {
		t.eventOf = map[string]int{}
	}
	index := len(t.info.Events)
	t.eventOf[event.Name] = index
	t.info.Events = append(t.info.Events, event)
	return index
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
