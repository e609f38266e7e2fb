package etl

import (
	"cmp"
	"maps"
	"unicode/utf16"

	"github.com/stackloom/stackloom/internal/format/pdb"

	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/recording"
)

// A system follows the processes, threads and images of a trace.
type system struct {
	identities map[place][]*event // by time
	processes  map[int32]string
	threads    map[int32]*thread
	loaded     map[place]bool
	interval   uint64 // in nanoseconds
}

type place struct {
	pid  int32
	base uint64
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
	s = &system{map[place][]*event{}, map[int32]string{0: "Idle"}, map[int32]*thread{0: {}}, map[place]bool{}, usualInterval}
	seen := map[place]bool{}
	for _, e := range events {
		if e.hook == hookImagePDB || e.hook == hookImageStamp {
			p, _, _ := placeOf(e)
			s.identities[p] = append(s.identities[p], e)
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
			maps.DeleteFunc(s.loaded, func(p place, _ bool) bool { return p.pid == pid })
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
	if isRundown := e.hook == hookImageAtStart || e.hook == hookImageAtEnd; isRundown && s.loaded[p] {
		return 0, nil
	}
	_, image := c.U32(), &recording.Image{Windows: true, Timestamp: c.U32()}
	c.Skip(20 + uint64(e.wordSize))
	m := &recording.Mapping{Start: p.base, Size: size, Path: wideText(&c), Code: present, Kernel: isKernel(p.base, e.wordSize), Image: image}
	// Identities are written next to their image's event. Another image may have had the place at another time.
	const nearby = 1000
	for _, identity := range s.identities[p] {
		if _, _, c := placeOf(identity); max(identity.time, e.time)-min(identity.time, e.time) > nearby {
			continue
		} else if identity.hook == hookImageStamp {
			image.Timestamp = c.U32()
		} else {
			m.BuildID, image.PDB = c.Bytes(pdb.IDSize), string(c.CString())
		}
	}
	if s.loaded[p] = true; !present {
		delete(s.loaded, p)
	}
	return p.pid, m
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
