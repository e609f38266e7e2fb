//go:build linux && (amd64 || arm64)

package recorder

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/stackloom/stackloom/internal/mem"
)

// A ring is the kernel's buffer for one CPU.
type ring struct {
	fd           int
	mapped, data []byte
	head, tail   uint64
	unwrapped    []byte
	hungUp       bool // the thread that it was opened on has ended
}

// Places in the ring's first page.
const headAt, tailAt = 1024, 1032

func (r *ring) refresh() { r.head = mem.Shared(r.mapped[headAt:]).Load() }

// peek returns the next record in place, and its time, or nil.
func (r *ring) peek() (record []byte, time uint64) {
	if r.tail == r.head {
		return nil, 0
	}
	rest := r.data[r.tail%uint64(len(r.data)):]
	if size := sizeOf(rest); size <= len(rest) {
		record = rest[:size]
	} else {
		r.unwrapped = append(append(r.unwrapped[:0], rest...), r.data[:size-len(rest)]...)
		record = r.unwrapped
	}
	if binary.LittleEndian.Uint32(record) == unix.PERF_RECORD_SAMPLE {
		return record, binary.LittleEndian.Uint64(record[sampleTimeAt:])
	}
	return record, binary.LittleEndian.Uint64(record[len(record)-timeBeforeEnd:])
}

func (r *ring) consume(record []byte) {
	r.tail += uint64(len(record))
	mem.Shared(r.mapped[tailAt:]).Store(r.tail)
}

// rings has two for each CPU: a large one for samples, and one that wakes the recorder for
// each mapping, so that the file can be opened while its process still exists.
type rings struct {
	all []*ring
	fds []int
}

func (rs *rings) close() {
	for _, r := range rs.all {
		_ = unix.Munmap(r.mapped)
	}
	for _, fd := range rs.fds {
		_ = unix.Close(fd)
	}
	*rs = rings{}
}

var errNoMemory = errors.New("no memory may be locked for buffers: raise ulimit -l or kernel.perf_event_mlock_kb")

// open makes the rings as large as it may.
func (rs *rings) open(events []*event, threads []int) (err error) {
	const largest, smallest, inAll = 16 << 20, 256 << 10, 512 << 20
	for size := largest; size >= smallest; size /= 2 {
		if size*runtime.NumCPU() <= inAll || size == smallest {
			rs.close()
			if err = rs.openSized(events, threads, size); !errors.Is(err, errNoMemory) {
				break
			}
		}
	}
	return err
}

func (rs *rings) openSized(events []*event, threads []int, size int) error {
	cpus, _ := filepath.Glob("/sys/devices/system/cpu/cpu[0-9]*")
	byCPU := make([][2]*ring, max(len(cpus), runtime.NumCPU()))
	for i, e := range events {
		kind, size := 0, size
		if e.ids, e.attr.Wakeup = nil, uint32(size/4); i == len(events)-1 {
			kind, size, e.attr.Wakeup = 1, max(size/16, 128<<10), 1
		}
		for cpu := range byCPU {
			for _, thread := range threads {
				if err := rs.attach(e, thread, cpu, &byCPU[cpu][kind], size); err != nil {
					return err
				}
			}
		}
	}
	if len(rs.all) == 0 {
		return errors.New("the process has ended")
	}
	return nil
}

func (rs *rings) attach(e *event, thread, cpu int, to **ring, size int) error {
	fd, err := unix.PerfEventOpen(&e.attr, thread, cpu, -1, unix.PERF_FLAG_FD_CLOEXEC)
	if errors.Is(err, unix.ESRCH) || errors.Is(err, unix.ENODEV) { // the thread has ended, or the CPU is off
		return nil
	} else if err != nil {
		return explain(e.name, err)
	}
	id, err := unix.IoctlGetInt(fd, unix.PERF_EVENT_IOC_ID)
	if rs.fds, e.ids = append(rs.fds, fd), append(e.ids, pack(int64(id))...); err != nil {
		return fmt.Errorf("%s: %w", e.name, err)
	} else if *to != nil {
		return unix.IoctlSetInt(fd, unix.PERF_EVENT_IOC_SET_OUTPUT, (*to).fd)
	}
	mapped, err := unix.Mmap(fd, 0, os.Getpagesize()+size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return errNoMemory
	}
	*to = &ring{fd: fd, mapped: mapped, data: mapped[os.Getpagesize():]}
	rs.all = append(rs.all, *to)
	return nil
}

func (rs *rings) wait() {
	const longest = 100 // milliseconds
	var fds []unix.PollFd
	for _, r := range rs.all {
		if !r.hungUp {
			fds = append(fds, unix.PollFd{Fd: int32(r.fd), Events: unix.POLLIN})
		} else {
			fds = append(fds, unix.PollFd{Fd: -1})
		}
	}
	timeout := longest
	if slices.ContainsFunc(rs.all, func(r *ring) bool { return r.hungUp }) { // other threads may still write to it
		timeout = 5
	}
	_, _ = unix.Poll(fds, timeout) // an interruption only ends the wait
	for i, fd := range fds {
		rs.all[i].hungUp = rs.all[i].hungUp || fd.Revents&unix.POLLHUP != 0
	}
}

// drain passes on what has happened so far, in time order.
func (rs *rings) drain(take func(record []byte)) {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now)
	type next struct {
		*ring
		record []byte
		time   uint64
	}
	var waiting []next
	advance := func(r *ring) {
		if record, time := r.peek(); record != nil && time <= uint64(now.Nano()) {
			at, _ := slices.BinarySearchFunc(waiting, time, func(n next, time uint64) int { return cmp.Compare(time, n.time) })
			waiting = slices.Insert(waiting, at, next{r, record, time})
		}
	}
	for _, r := range rs.all {
		r.refresh()
		advance(r)
	}
	for len(waiting) > 0 {
		first := waiting[len(waiting)-1]
		waiting = waiting[:len(waiting)-1]
		take(first.record)
		first.consume(first.record)
		advance(first.ring)
	}
}
