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
	pid         int32
	name, shown string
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
	if p.base = c.Uint(int(e.wordSize)); e.hook != hookImagePDB {
		size = c.Uint(int(e.wordSize))
	}
	if p.pid = int32(c.U32()); isKernel(p.base, e.wordSize) {
		p.pid = 0
	}
	return p, size, c
}

func processOf(e *event) (pid int32, name string) {
	word := uint64(e.wordSize)
	c := cursor.At(e.payload, word)
	pid = int32(c.U32())
	if c.Skip(12); e.version >= 3 {
		c.Skip(word)
	}
	if e.version >= 4 {
		c.Skip(4)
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
	s = &system{map[identity][]*event{}, map[int32]string{0: "Idle"}, map[int32]*thread{0: {}}, map[int32]map[uint64]bool{}, usualInterval}
	seen := map[place]bool{}
	for _, e := range events {
		if e.hook == hookImagePDB || e.hook == hookImageStamp {
			p, _, _ := placeOf(e)
			s.identities[identity{p, e.hook}] = append(s.identities[identity{p, e.hook}], e)
		} else if subject, existed, ok := subjectOf(e); ok && !seen[subject] {
			if seen[subject] = true; existed {
				initial = append(initial, e)
			}
		}
	}
	return s, initial
}

// apply returns the change that an event makes to a process's code, if any.
func (s *system) apply(e *event, initial bool) (pid int32, change recording.Change) {
	c := e.read()
	switch e.hook {
	case hookProcessStart, hookProcessEnd, hookProcessAtStart, hookProcessAtEnd:
		pid, name := processOf(e)
		if s.processes[pid] = name; e.hook == hookProcessStart {
			delete(s.loaded, pid)
			return pid, &recording.Comm{Exec: true}
		}
	case hookThreadStart, hookThreadEnd, hookThreadAtStart, hookThreadAtEnd:
		pid, tid := int32(c.U32()), int32(c.U32())
		if s.threads[tid] == nil || e.hook == hookThreadStart {
			s.threads[tid] = &thread{pid: pid}
		}
		if c.Skip(7*uint64(e.wordSize) + 8); c.More() { // since Windows 10, its name follows
			s.threads[tid].name = cmp.Or(wideText(&c), s.threads[tid].name)
		}
	case hookThreadName:
		if _, t := c.U32(), s.threads[int32(c.U32())]; t != nil {
			t.name = wideText(&c)
		}
	case hookIntervalSet, hookIntervalAtStart, hookIntervalAtEnd:
		const timer, tick = 0, 100
		if source, now, before := c.U32(), c.U32(), c.U32(); source == timer && initial && e.hook == hookIntervalSet {
			s.interval = cmp.Or(tick*uint64(before), s.interval)
		} else if source == timer {
			s.interval = cmp.Or(tick*uint64(now), s.interval)
		}
	case hookImageLoad, hookImageLoadLater, hookImageUnload, hookImageAtStart, hookImageAtEnd:
		return s.image(e, initial || e.hook != hookImageUnload)
	}
	return 0, nil
}

func (s *system) image(e *event, present bool) (pid int32, change recording.Change) {
	p, size, c := placeOf(e)
	if isRundown := e.hook == hookImageAtStart || e.hook == hookImageAtEnd; isRundown && s.loaded[p.pid][p.base] {
		return 0, nil
	}
	_, image := c.U32(), &recording.Image{Windows: true, Timestamp: c.U32()}
	c.Skip(20 + uint64(e.wordSize))
	m := &recording.Mapping{Start: p.base, Size: size, Path: wideText(&c), Code: present, Kernel: isKernel(p.base, e.wordSize), Image: image}
	if c, ok := s.identify(identity{p, hookImageStamp}, e.time); ok {
		image.Timestamp = c.U32()
	}
	if c, ok := s.identify(identity{p, hookImagePDB}, e.time); ok {
		m.BuildID, image.PDB = c.Bytes(pdb.IDSize), string(c.CString())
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
	events, limit := s.identities[id], uint64(nearby+1)
	later := sort.Search(len(events), func(i int) bool { return events[i].time > time })
	for _, e := range events[max(later-1, 0):min(later+1, len(events))] {
		if distance := max(e.time, time) - min(e.time, time); distance < limit {
			_, _, contents = placeOf(e)
			limit, ok = distance, true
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
	if name := cmp.Or(t.name, s.processes[t.pid]); name != t.shown {
		t.shown, renamed = name, name
	}
	return t.pid, renamed
}
