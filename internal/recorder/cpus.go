//go:build linux && (amd64 || arm64)

package recorder

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// findSlots returns each event on each CPU that can count it.
func findSlots(open opener, events []*event, warn func(string)) ([]slot, error) {
	cpus := listCPUs(open, events[len(events)-1])
	var usable unix.CPUSet // and so online
	_ = unix.SchedGetaffinity(thisThread, &usable)

	var slots []slot
	for _, e := range events {
		before := len(slots)
		var missed []int
		for _, cpu := range cpus {
			err := open.probe(e, cpu)
			switch {
			case err == nil:
				slots = append(slots, slot{e, cpu})
			case !isOffline(err):
				return nil, explain(e.name, err)
			case usable.IsSet(cpu):
				missed = append(missed, cpu)
			}
		}
		if len(slots) == before {
			return nil, explain(e.name, unix.ENOENT)
		}
		if len(missed) > 0 {
			warn(fmt.Sprintf("what runs on the CPUs %v is missed, as they cannot sample %s: try -e cpu-clock",
				missed, e.name))
		}
	}
	return slots, nil
}

// isOffline reports whether an error can mean that. Where cores are of two kinds, neither kind claims an offline one.
func isOffline(err error) bool { return errors.Is(err, unix.ENODEV) || errors.Is(err, unix.ENOENT) }

// listCPUs asks the kernel how many there can be, since a container's /sys may show only some.
func listCPUs(open opener, e *event) (cpus []int) {
	const most = 1 << 13
	possible := 0
	for possible < most && !errors.Is(open.probe(e, possible), unix.EINVAL) {
		possible++
	}
	// A virtual machine may have room for hundreds that are not present. If /sys knows of all, it is the real one.
	present := possible
	if cpusInSys("possible") == possible && cpusInSys("present") > 0 {
		present = cpusInSys("present")
	}
	for cpu := range present {
		cpus = append(cpus, cpu)
	}
	return cpus
}

// cpusInSys returns one more than the last number in a list such as "0-3,8-11", or 0.
func cpusInSys(name string) int {
	list, _ := os.ReadFile("/sys/devices/system/cpu/" + name)
	lastAt := strings.LastIndexAny(string(list), ",-") + 1
	var last int
	if _, err := fmt.Sscan(string(list[lastAt:]), &last); err != nil {
		return 0
	}
	return last + 1
}
