//go:build linux && (amd64 || arm64)

package recorder

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/stackloom/stackloom/recording/perfdata"
)

// Sets of an event's bits.
const (
	commonBits = unix.PerfBitInherit | unix.PerfBitSampleIDAll | unix.PerfBitUseClockID | unix.PerfBitWatermark |
		unix.PerfBitExcludeHv
	processBits = unix.PerfBitMmap | unix.PerfBitMmap2 | unix.PerfBitMmapData | unix.PerfBitComm |
		unix.PerfBitCommExec | unix.PerfBitTask
	userOnlyBits = unix.PerfBitExcludeKernel | unix.PerfBitExcludeCallchainKernel // newer kernels insist on both
)

// An event is what is sampled, or the carrier of the records about processes.
type event struct {
	name string
	attr unix.PerfEventAttr
	ids  []uint64 // of the counters that the file's header lists

	sampled bool // at least once
}

func (e *event) reportsMappings() bool { return e.attr.Bits&unix.PerfBitMmap != 0 }

func (e *event) samplesKernel() bool {
	return e.attr.Bits&unix.PerfBitExcludeKernel == 0 && !e.reportsMappings()
}

// describeEvents returns the events as the file and the decoder take them.
func describeEvents(events []*event) (described []perfdata.Event) {
	for _, e := range events {
		attr, _ := binary.Append(nil, binary.LittleEndian, e.attr) // fails only for a type without a fixed size
		described = append(described, perfdata.Event{Name: e.name, Attr: attr, IDs: e.ids})
	}
	return described
}

func newEvent(name string, bits, period uint64) (*event, error) {
	plain, userOnly := strings.CutSuffix(strings.ToLower(name), ":u")
	if userOnly {
		bits |= userOnlyBits
	} else if bits&userOnlyBits != 0 {
		name += ":u" // so that nothing takes it for an event that includes the kernel
	}
	kind, config, known := perfdata.GenericEvent(plain)
	if !known {
		const examples = "cycles, instructions, cache-misses, cpu-clock or page-faults"
		return nil, fmt.Errorf("there is no event %q: try %s", name, examples)
	}
	const largestCopy = 65528
	var registers uint64 = 0xff0fff
	if runtime.GOARCH == "arm64" {
		registers = 1<<33 - 1
	}
	return &event{name: name, attr: unix.PerfEventAttr{
		Size:              uint32(binary.Size(unix.PerfEventAttr{})),
		Type:              kind,
		Config:            config,
		Sample:            period,
		Clockid:           unix.CLOCK_MONOTONIC,
		Bits:              bits | commonBits,
		Sample_type:       perfdata.SampleFields | unix.PERF_SAMPLE_REGS_USER | unix.PERF_SAMPLE_STACK_USER,
		Sample_stack_user: largestCopy,
		Sample_regs_user:  registers,
	}}, nil
}

func setting(name string) string {
	value, _ := os.ReadFile("/proc/sys/kernel/" + name)
	return fmt.Sprintf("kernel.%s is %s", name, strings.TrimSpace(string(value)))
}

// explain adds the remedy to an error of perf_event_open.
func explain(name string, err error) error {
	switch {
	case errors.Is(err, os.ErrPermission):
		const needs = "sysctl kernel.perf_event_paranoid=2 or lower, a process of your own, " +
			"and in a container CAP_PERFMON"
		return fmt.Errorf("not allowed to record (%w; %s): it takes %s", err, setting("perf_event_paranoid"), needs)
	case errors.Is(err, unix.EINVAL):
		return fmt.Errorf("the kernel refuses %s: try a lower -F (%s)", name, setting("perf_event_max_sample_rate"))
	case errors.Is(err, unix.ENOENT), errors.Is(err, unix.EOPNOTSUPP):
		return fmt.Errorf("this machine cannot sample %s: try -e cpu-clock", name)
	case errors.Is(err, unix.EMFILE):
		return errors.New("too many open files, as each thread takes one for each event and CPU: raise ulimit -n")
	}
	return fmt.Errorf("opening %s: %w", name, err)
}

// chooseEvents returns those that are sampled, and last the one that reports on processes.
func chooseEvents(open opener, o *Options) ([]*event, error) {
	var bits uint64
	processes, _ := newEvent("dummy", processBits, 1)
	processes.attr.Read_format = unix.PERF_FORMAT_TOTAL_TIME_RUNNING
	err := open.probe(processes, anyCPU)
	if errors.Is(err, os.ErrPermission) {
		bits = userOnlyBits
		processes.attr.Bits |= bits
		err = open.probe(processes, anyCPU)
	}
	if err != nil {
		return nil, explain("events", err)
	}
	events, err := sampledEvents(open, o, bits)
	if err != nil {
		return nil, err
	}
	if bits == userOnlyBits {
		o.Warn("only user code is recorded, and sleeps have no stacks (" + setting("perf_event_paranoid") +
			"): for the kernel too, set it to 1")
	}
	if o.OffCPU {
		events[0].attr.Bits |= unix.PerfBitContextSwitch
	}
	if o.OffCPU && bits != userOnlyBits {
		switches, _ := newEvent("context-switches", bits, 1)
		events = append(events, switches)
	}
	return append(events, processes), nil
}

// sampledEvents returns those that were asked for, each once, or else the best that the machine has.
func sampledEvents(open opener, o *Options, bits uint64) (events []*event, err error) {
	bits |= unix.PerfBitFreq
	for _, name := range o.Events {
		e, err := newEvent(name, bits, o.Frequency)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(events, func(other *event) bool { return other.attr == e.attr }) {
			events = append(events, e)
		}
	}
	if len(events) > 0 {
		return events, nil
	}
	best, _ := newEvent("cycles", bits, o.Frequency)
	if open.probe(best, anyCPU) != nil {
		best, _ = newEvent("cpu-clock", bits, o.Frequency)
	}
	return []*event{best}, nil
}
