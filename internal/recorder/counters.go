//go:build linux && (amd64 || arm64)

package recorder

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// An opener is perf_event_open. Tests replace it to play other machines.
type opener func(attr *unix.PerfEventAttr, thread, cpu int) (fd int, err error)

func openInKernel(attr *unix.PerfEventAttr, thread, cpu int) (int, error) {
	return unix.PerfEventOpen(attr, thread, cpu, -1, unix.PERF_FLAG_FD_CLOEXEC)
}

// What an opener takes in place of a number.
const thisThread, anyCPU = 0, -1

// probe tries an event on this thread.
func (open opener) probe(e *event, cpu int) error {
	attr := e.attr
	attr.Bits |= unix.PerfBitDisabled
	fd, err := open(&attr, thisThread, cpu)
	if err != nil {
		return err
	}
	return unix.Close(fd)
}

// A slot is an event on one CPU.
type slot struct {
	event *event
	cpu   int
}

// A counter is a slot that was opened on one thread. The threads and processes
// which that thread starts inherit it, and their records carry its id too.
type counter struct {
	slot
	fd int
}

// Each CPU has two rings: a large one for samples, and one that wakes the recorder for
// each mapping, so that the file can be opened while its process still exists.
type ringKey struct {
	cpu         int
	forMappings bool
}

// counters is all that is open in the kernel.
type counters struct {
	open     opener
	slots    []slot
	ringSize int
	byID     map[uint64]counter
	ringOf   map[ringKey]*ring
	rings    rings
}

// openLargest calls attach with ever smaller rings, until they fit the memory that may be locked.
func (cs *counters) openLargest(attach func() error) (err error) {
	const largest, smallest, inAll = 16 << 20, 256 << 10, 512 << 20
	size := largest
	for size > smallest && size*runtime.NumCPU() > inAll {
		size /= 2
	}
	for ; size >= smallest; size /= 2 {
		cs.close()
		cs.ringSize = size
		err = attach()
		if !errors.Is(err, errNoMemory) {
			break
		}
	}
	return err
}

func (cs *counters) close() {
	for _, r := range cs.rings {
		_ = unix.Munmap(r.mapped)
	}
	for _, c := range cs.byID {
		_ = unix.Close(c.fd)
	}
	cs.rings = nil
	cs.byID = map[uint64]counter{}
	cs.ringOf = map[ringKey]*ring{}
}

// attach opens every slot on a thread. The error is ESRCH if the thread has ended.
func (cs *counters) attach(thread int, start startMode) error {
	for _, s := range cs.slots {
		if err := cs.attachSlot(s, thread, start); err != nil {
			return err
		}
	}
	return nil
}

// A startMode is the bits of an event that say when it begins to count.
type startMode uint64

const (
	startNow    startMode = 0
	startAtExec           = startMode(unix.PerfBitDisabled | unix.PerfBitEnableOnExec)
)

// A bufferPlan is the size of a ring, and after how many bytes it wakes the recorder.
type bufferPlan struct {
	size      int
	wakeAfter uint32
}

func sampleBuffer(size int) bufferPlan { return bufferPlan{size: size, wakeAfter: uint32(size / 4)} }

func mappingBuffer(sizeForSamples int) bufferPlan {
	return bufferPlan{size: max(sizeForSamples/16, 128<<10), wakeAfter: 1}
}

func (cs *counters) attachSlot(s slot, thread int, start startMode) error {
	attr := s.event.attr
	attr.Bits |= uint64(start)
	buffer := sampleBuffer(cs.ringSize)
	if s.event.reportsMappings() {
		buffer = mappingBuffer(cs.ringSize)
	}
	attr.Wakeup = buffer.wakeAfter
	fd, err := cs.open(&attr, thread, s.cpu)
	if err != nil {
		return explain(s.event.name, err)
	}
	id, err := unix.IoctlGetInt(fd, unix.PERF_EVENT_IOC_ID)
	if err != nil {
		_ = unix.Close(fd)
		return fmt.Errorf("%s: %w", s.event.name, err)
	}
	cs.byID[uint64(id)] = counter{s, fd}

	key := ringKey{s.cpu, s.event.reportsMappings()}
	if r := cs.ringOf[key]; r != nil {
		return unix.IoctlSetInt(fd, unix.PERF_EVENT_IOC_SET_OUTPUT, r.fd)
	}
	r, err := mapRing(fd, buffer.size)
	if err != nil {
		return err
	}
	cs.ringOf[key] = r
	cs.rings = append(cs.rings, r)
	return nil
}

// listIDs gives each event the ids of its counters so far, for the file's header, and returns the highest.
func (cs *counters) listIDs() (highest uint64) {
	for _, id := range slices.Sorted(maps.Keys(cs.byID)) {
		e := cs.byID[id].event
		e.ids = append(e.ids, id)
		highest = id
	}
	return highest
}

// timeOnCPU returns for how long the recorded threads have run.
func (cs *counters) timeOnCPU() (sum time.Duration) {
	for _, c := range cs.byID {
		if !c.event.reportsMappings() {
			continue
		}
		var countAndTime [16]byte
		if _, err := unix.Read(c.fd, countAndTime[:]); err == nil {
			sum += time.Duration(binary.LittleEndian.Uint64(countAndTime[8:]))
		}
	}
	return sum
}
