//go:build linux && (amd64 || arm64)

package recorder

import (
	"cmp"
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

// Every event has these fields, so that all records are laid out alike.
const (
	storedFields = unix.PERF_SAMPLE_IDENTIFIER | unix.PERF_SAMPLE_IP | unix.PERF_SAMPLE_TID | unix.PERF_SAMPLE_TIME |
		unix.PERF_SAMPLE_ADDR | unix.PERF_SAMPLE_CPU | unix.PERF_SAMPLE_PERIOD | unix.PERF_SAMPLE_CALLCHAIN
	sampleTimeAt, sampleAddrAt, sampleChainAt = 32, 40, 64
	timeBeforeEnd                             = 24 // in other records
	largestCopy                               = 65528
)

// An event is what is sampled, or the carrier of the records about processes.
type event struct {
	name string
	attr unix.PerfEventAttr
	ids  []byte
}

func pack(values ...any) (out []byte) {
	for _, value := range values {
		if text, ok := value.(string); ok {
			value = append([]byte(text), make([]byte, 8-len(text)%8)...)
		}
		out, _ = binary.Append(out, binary.LittleEndian, value) // all have fixed sizes
	}
	return out
}

func newEvent(name string, bits, period uint64) (*event, error) {
	e := &event{name: name, attr: unix.PerfEventAttr{
		Size: uint32(binary.Size(unix.PerfEventAttr{})), Sample: period, Clockid: unix.CLOCK_MONOTONIC,
		Bits:        bits | unix.PerfBitInherit | unix.PerfBitSampleIDAll | unix.PerfBitUseClockID | unix.PerfBitWatermark | unix.PerfBitExcludeHv,
		Sample_type: storedFields | unix.PERF_SAMPLE_REGS_USER | unix.PERF_SAMPLE_STACK_USER, Sample_stack_user: largestCopy, Sample_regs_user: 0xff0fff,
	}}
	if runtime.GOARCH == "arm64" {
		e.attr.Sample_regs_user = 1<<33 - 1
	}
	plain, userOnly := strings.CutSuffix(strings.ToLower(name), ":u")
	if userOnly {
		e.attr.Bits |= unix.PerfBitExcludeKernel
	}
	var known bool
	if e.attr.Type, e.attr.Config, known = perfdata.GenericEvent(plain); !known {
		return nil, fmt.Errorf("there is no event %q: try cycles, instructions, cache-misses, cpu-clock or page-faults", name)
	}
	return e, nil
}

// probe tries the event on this thread.
func (e *event) probe() error {
	attr := e.attr
	attr.Bits |= unix.PerfBitDisabled
	fd, err := unix.PerfEventOpen(&attr, 0, -1, -1, unix.PERF_FLAG_FD_CLOEXEC)
	if err != nil {
		return err
	}
	return unix.Close(fd)
}

func setting(name string) string {
	value, _ := os.ReadFile("/proc/sys/kernel/" + name)
	return fmt.Sprintf("kernel.%s is %s", name, strings.TrimSpace(string(value)))
}

func explain(name string, err error) error {
	switch {
	case errors.Is(err, os.ErrPermission):
		return fmt.Errorf("not allowed to record (%s): it takes sysctl kernel.perf_event_paranoid=2 or lower, a process of your own, and in a container CAP_PERFMON", setting("perf_event_paranoid"))
	case errors.Is(err, unix.EINVAL):
		return fmt.Errorf("the kernel refuses %s: try a lower -F (%s)", name, setting("perf_event_max_sample_rate"))
	case errors.Is(err, unix.ENOENT), errors.Is(err, unix.EOPNOTSUPP):
		return fmt.Errorf("this machine cannot sample %s: try -e cpu-clock", name)
	}
	return fmt.Errorf("opening %s: %w", name, err)
}

// chooseEvents returns those that are sampled, and last the one that reports on processes.
func chooseEvents(o *Options) ([]*event, error) {
	var bits, sideBits uint64 = 0, unix.PerfBitMmap | unix.PerfBitMmap2 | unix.PerfBitMmapData | unix.PerfBitComm | unix.PerfBitCommExec | unix.PerfBitTask
	if o.Command != nil {
		bits = unix.PerfBitDisabled | unix.PerfBitEnableOnExec
	}
	side, _ := newEvent("dummy", bits|sideBits, 1)
	if errors.Is(side.probe(), os.ErrPermission) {
		bits, side.attr.Bits = bits|unix.PerfBitExcludeKernel, side.attr.Bits|unix.PerfBitExcludeKernel
		if err := side.probe(); err != nil {
			return nil, explain("events", err)
		}
		o.Warn("only user code is recorded, and sleeps have no stacks (" + setting("perf_event_paranoid") + "): for the kernel too, set it to 1")
	}
	main, err := newEvent(cmp.Or(o.Event, "cycles"), bits|unix.PerfBitFreq, o.Frequency)
	if err != nil {
		return nil, err
	} else if o.Event == "" && main.probe() != nil {
		main, _ = newEvent("cpu-clock", bits|unix.PerfBitFreq, o.Frequency)
	}
	events := []*event{main, side}
	if o.OffCPU {
		main.attr.Bits |= unix.PerfBitContextSwitch
		if switches, _ := newEvent("context-switches", bits, 1); bits&unix.PerfBitExcludeKernel == 0 {
			events = slices.Insert(events, 1, switches)
		}
	}
	return events, nil
}
