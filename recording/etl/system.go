package etl

import (
	"cmp"
	"sort"
	"unicode/utf16"

	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/internal/format/pdb"
	"github.com/stackloom/stackloom/recording"
)

// A system follows the processes, threads and images of a trace.
type system struct {
	identities map[identity][]*event // by time
	processes  map[int32]string
	threads    map[int32]*thread
	loaded     map[int32]map[uint64]bool // by pid and base
	interval   uint64                    // in nanoseconds
}

// A place is where an image lies.
type place struct {
	pid  int32
	base uint64
}

// An identity is a kind of event that tells which build lies at a place.
type identity struct {
	place
	hook uint16
}

type thread struct {
	pid      int32
	name     string
	reported string // the name that its records have so far
}

func wideText(c *cursor.Cursor) string {
	var units []uint16
	for unit := c.U16(); unit != 0; unit = c.U16() {
		units = append(units, unit)
	}
	return string(utf16.Decode(units))
}

// placeOf reads the start of any event about an image.
func placeOf(e *event) (p place, size uint64, rest cursor.Cursor) {
	c := e.read()
	p.base = c.Uint(int(e.wordSize))
	if e.hook != hookImagePDB {
		size = c.Uint(int(e.wordSize))
	}
	p.pid = int32(c.U32())
	if isKernel(p.base, e.wordSize) {
		p.pid = 0
	}
	return p, size, c
}

func processOf(e *event) (pid int32, name string) {
	word := uint64(e.wordSize)
	c := e.readAfterWord()
	pid = int32(c.U32())
	c.Skip(12) // the parent, the session and the exit status
	if e.version >= 3 {
		c.Skip(word) // the page directory
	}
	if e.version >= 4 {
		c.Skip(4) // flags
	}
	if c.U32() != 0 { // the user's security id
		c.Skip(2*word - 4 + 1)
		c.Skip(6 + 4*uint64(c.U8()))
	}
	return pid, string(c.CString())
}

// subjectOf tells what an event is about, and whether it shows that this was there before.
func subjectOf(e *event) (subject place, existed, ok bool) {
	const process, thread, interval = 1, 2, 3 // no image lies at these addresses
	c := e.read()
	switch e.hook {
	case hookProcessStart, hookProcessEnd, hookProcessAtStart, hookProcessAtEnd:
		pid, _ := processOf(e)
		return place{pid, process}, e.hook != hookProcessStart, true
	case hookThreadStart, hookThreadEnd, hookThreadAtStart, hookThreadAtEnd:
		c.Skip(4)
		return place{int32(c.U32()), thread}, e.hook != hookThreadStart, true
	case hookImageLoad, hookImageLoadLater, hookImageUnload, hookImageAtStart, hookImageAtEnd:
		subject, _, _ = placeOf(e)
		return subject, e.hook != hookImageLoad && e.hook != hookImageLoadLater, true
	case hookIntervalSet, hookIntervalAtStart, hookIntervalAtEnd:
		return place{int32(c.U32()), interval}, true, true
	}
	return place{}, false, false
}

// newSystem also returns the events that describe what was there before the trace began.
func newSystem(events []*event) (s *system, initial []*event) {
	const usualInterval = 1_000_000
	s = &system{
		identities: map[identity][]*event{},
		processes:  map[int32]string{0: "Idle"},
		threads:    map[int32]*thread{0: {}},
		loaded:     map[int32]map[uint64]bool{},
		interval:   usualInterval,
	}
	seen := map[place]bool{}
	for _, e := range events {
		if e.hook == hookImagePDB || e.hook == hookImageStamp {
			p, _, _ := placeOf(e)
			id := identity{p, e.hook}
			s.identities[id] = append(s.identities[id], e)
			continue
		}
		subject, existed, ok := subjectOf(e)
		if !ok || seen[subject] {
			continue
		}
		seen[subject] = true
		if existed {
			initial = append(initial, e)
		}
	}
	return s, initial
}

// A phase says as of when an event is applied.
type phase uint8

const (
	beforeTrace phase = iota // for what it shows of the time before it
	duringTrace
)

// apply returns the change that an event makes to a process's code, if any.
func (s *system) apply(e *event, when phase) (pid int32, change recording.Change) {
	switch e.hook {
	case hookProcessStart, hookProcessEnd, hookProcessAtStart, hookProcessAtEnd:
		pid, name := processOf(e)
		s.processes[pid] = name
		if e.hook == hookProcessStart {
			delete(s.loaded, pid)
			return pid, &recording.Comm{Exec: true}
		}
	case hookThreadStart, hookThreadEnd, hookThreadAtStart, hookThreadAtEnd:
		s.noteThread(e)
	case hookThreadName:
		c := cursor.At(e.payload, 4) // after the pid
		if t := s.threads[int32(c.U32())]; t != nil {
			t.name = wideText(&c)
		}
	case hookIntervalSet, hookIntervalAtStart, hookIntervalAtEnd:
		s.noteInterval(e, when)
	case hookImageLoad, hookImageLoadLater, hookImageUnload, hookImageAtStart, hookImageAtEnd:
		present := when == beforeTrace || e.hook != hookImageUnload
		return s.image(e, present)
	}
	return 0, nil
}

func (s *system) noteThread(e *event) {
	c := e.read()
	pid, tid := int32(c.U32()), int32(c.U32())
	if s.threads[tid] == nil || e.hook == hookThreadStart {
		s.threads[tid] = &thread{pid: pid}
	}
	c.Skip(7*uint64(e.wordSize) + 8)
	if c.More() { // since Windows 10, its name follows
		s.threads[tid].name = cmp.Or(wideText(&c), s.threads[tid].name)
	}
}

func (s *system) noteInterval(e *event, when phase) {
	const timer, nanosecondsPerTick = 0, 100
	c := e.read()
	if source := c.U32(); source != timer {
		return
	}
	ticks := c.U32()
	if when == beforeTrace && e.hook == hookIntervalSet {
		ticks = c.U32() // the interval that it replaced
	}
	s.interval = cmp.Or(nanosecondsPerTick*uint64(ticks), s.interval)
}

func (s *system) image(e *event, present bool) (pid int32, change recording.Change) {
	p, size, c := placeOf(e)
	isRundown := e.hook == hookImageAtStart || e.hook == hookImageAtEnd
	if isRundown && s.loaded[p.pid][p.base] {
		return 0, nil
	}
	c.Skip(4) // the checksum
	image := &recording.Image{Windows: true, Timestamp: c.U32()}
	c.Skip(20 + uint64(e.wordSize))
	m := &recording.Mapping{
		Start: p.base, Size: size, Path: wideText(&c),
		Code: present, Kernel: isKernel(p.base, e.wordSize), Image: image,
	}
	if c, ok := s.identify(identity{p, hookImageStamp}, e.time); ok {
		image.Timestamp = c.U32()
	}
	if c, ok := s.identify(identity{p, hookImagePDB}, e.time); ok {
		m.BuildID = c.Bytes(pdb.IDSize)
		image.PDB = string(c.CString())
	}
	if s.loaded[p.pid] == nil {
		s.loaded[p.pid] = map[uint64]bool{}
	}
	s.loaded[p.pid][p.base] = present
	return p.pid, m
}

// identify returns the contents of the identity that was written next to an image's
// event. It takes the nearest, as another image may have had the place at another time.
func (s *system) identify(id identity, time uint64) (contents cursor.Cursor, ok bool) {
	const nearby = 1000
	events := s.identities[id]
	limit := uint64(nearby + 1)
	later := sort.Search(len(events), func(i int) bool { return events[i].time > time })
	for _, e := range events[max(later-1, 0):min(later+1, len(events))] {
		if distance := max(e.time, time) - min(e.time, time); distance < limit {
			_, _, contents = placeOf(e)
			limit = distance
			ok = true
		}
	}
	return contents, ok
}

// thread returns a tid's process, and its name if that has changed since it was last asked for.
func (s *system) thread(tid int32) (pid int32, renamed string) {
	t := s.threads[tid]
	if t == nil {
		return -1, ""
	}
	if name := cmp.Or(t.name, s.processes[t.pid]); name != t.reported {
		t.reported = name
		renamed = name
	}
	return t.pid, renamed
}
