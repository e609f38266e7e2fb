//go:build linux && (amd64 || arm64)

package recorder

import (
	"cmp"
	"errors"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/stackloom/stackloom/internal/mem"
	"github.com/stackloom/stackloom/recording/perfdata"
)

// A ring is a buffer that the kernel fills with the records of one CPU.
type ring struct {
	fd           int
	mapped, data []byte
	head, tail   uint64 // bytes written and read so far
	unwrapped    []byte // a copy of the record that runs over the end
	hungUp       bool   // the thread that it was opened on has ended
}

// Places in the ring's first page.
const headAt, tailAt = 1024, 1032

var errNoMemory = errors.New("no memory may be locked for buffers: raise ulimit -l or kernel.perf_event_mlock_kb")

func mapRing(fd, size int) (*ring, error) {
	page := os.Getpagesize()
	mapped, err := unix.Mmap(fd, 0, page+size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, errNoMemory
	}
	return &ring{fd: fd, mapped: mapped, data: mapped[page:]}, nil
}

func (r *ring) refresh() { r.head = mem.Shared(r.mapped[headAt:]).Load() }

// recordAt returns a record that stays valid until the next call.
func (r *ring) recordAt(position uint64) perfdata.Raw {
	rest := r.data[position%uint64(len(r.data)):]
	size := perfdata.RawSize(rest)
	if size <= len(rest) {
		return rest[:size]
	}
	r.unwrapped = append(r.unwrapped[:0], rest...)
	r.unwrapped = append(r.unwrapped, r.data[:size-len(rest)]...)
	return r.unwrapped
}

// release gives the room before a position back to the kernel.
func (r *ring) release(position uint64) {
	r.tail = position
	mem.Shared(r.mapped[tailAt:]).Store(position)
}

// rings are read together, as one stream.
type rings []*ring

// wait returns when a ring wants to be read or another file is ready, or else after a short while.
func (rs rings) wait(other *os.File) {
	timeout := 100 // milliseconds
	fds := make([]unix.PollFd, len(rs), len(rs)+1)
	for i, r := range rs {
		fds[i] = unix.PollFd{Fd: int32(r.fd), Events: unix.POLLIN}
		if r.hungUp { // it wakes no one any more, but other threads may still write to it
			fds[i].Fd = -1
			timeout = 5
		}
	}
	fds = append(fds, unix.PollFd{Fd: int32(other.Fd()), Events: unix.POLLIN})
	_, _ = unix.Poll(fds, timeout) // an interruption only ends the wait
	for i, r := range rs {
		if fds[i].Revents&unix.POLLHUP != 0 {
			r.hungUp = true
		}
	}
}

// discard drops what has happened so far.
func (rs rings) discard() {
	for _, r := range rs {
		r.refresh()
		r.release(r.head)
	}
}

// latest returns the time of the newest record. It stands in for the present,
// because in a time namespace our own clock differs from that of the records.
func (rs rings) latest() (time uint64) {
	for _, r := range rs {
		r.refresh()
		for position := r.tail; position != r.head; {
			record := r.recordAt(position)
			time = max(time, record.Origin().Time)
			position += uint64(len(record))
		}
	}
	return time
}

// drain passes on what has happened so far, in time order.
func (rs rings) drain(take func(record perfdata.Raw)) {
	type next struct {
		ring   *ring
		record perfdata.Raw
		time   uint64
	}
	var waiting []next // the oldest record of each ring, the oldest of all last
	now := rs.latest()
	advance := func(r *ring) {
		if r.tail == r.head {
			return
		}
		record := r.recordAt(r.tail)
		time := record.Origin().Time
		if time > now { // an earlier record may yet arrive in another ring
			return
		}
		at, _ := slices.BinarySearchFunc(waiting, time, func(n next, time uint64) int {
			return cmp.Compare(time, n.time)
		})
		waiting = slices.Insert(waiting, at, next{r, record, time})
	}
	for _, r := range rs {
		r.refresh()
		advance(r)
	}
	for len(waiting) > 0 {
		first := waiting[len(waiting)-1]
		waiting = waiting[:len(waiting)-1]
		take(first.record)
		first.ring.release(first.ring.tail + uint64(len(first.record)))
		advance(first.ring)
	}
}
