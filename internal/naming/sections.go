package naming

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"github.com/stackloom/stackloom/internal/format/dwarf"
	"github.com/stackloom/stackloom/internal/mem"
	"github.com/stackloom/stackloom/internal/object"
	"github.com/stackloom/stackloom/internal/radix"
	"github.com/stackloom/stackloom/internal/workers"
)

// readSections decompresses the sections side by side. .debug_info takes far the
// longest, so the units that are wanted are parsed as they come out.
func (d *debugInfo) readSections(sections dwarf.Sections, pending Pending) (*dwarf.Data, error) {
	sections.LowestCode = d.file.LowestCodeAddress()
	info := d.startSection(".debug_info", &sections.Info)
	defer func() { _ = info.wait() }() // nothing may write to the buffer after a return
	others := []*section{
		d.startSection(".debug_line", &sections.Line),
		d.startSection(".debug_str", &sections.Str),
		d.startSection(".debug_abbrev", &sections.Abbrev),
		d.startSection(".debug_aranges", &sections.Aranges),
		d.startSection(".debug_rnglists", &sections.Rnglists),
		d.startSection(".debug_ranges", &sections.Ranges),
		d.startSection(".debug_line_str", &sections.LineStr),
		d.startSection(".debug_addr", &sections.Addr),
		d.startSection(".debug_str_offsets", &sections.StrOffsets),
	}
	var err error
	for _, other := range others {
		err = cmp.Or(err, other.wait())
	}
	if err != nil {
		return nil, err
	}
	sections.AwaitInfo = func(end uint64) { info.await(end) }
	data := dwarf.New(sections)
	prepareUnits(data, info, pending)
	if err := info.wait(); err != nil {
		return nil, err
	}
	data.AwaitInfo = nil
	return data, nil
}

// prepareUnits parses what the pending addresses need for as long as .debug_info is being decompressed.
// After that, the queries themselves go on faster, on all cores.
func prepareUnits(data *dwarf.Data, info *section, pending Pending) {
	queue := unitQueue{data: data}
	ready, more := info.await(1)
	for more {
		queue.add(pending(queue.added))
		for queue.hasUnitBelow(ready) && !info.hasEnded() {
			queue.prepareFirst()
		}
		ready, more = info.await(ready + 1)
	}
}

// A unitQueue holds addresses in the order in which their units lie in .debug_info.
type unitQueue struct {
	data    *dwarf.Data
	waiting []unitAddress
	added   int
}

type unitAddress struct{ unit, address uint64 }

func (q *unitQueue) add(addresses []uint64) {
	if len(addresses) == 0 {
		return
	}
	q.added += len(addresses)
	q.waiting = slices.Grow(q.waiting, len(addresses))
	for _, address := range addresses {
		if unit, ok := q.data.UnitOf(address); ok {
			q.waiting = append(q.waiting, unitAddress{unit: unit, address: address})
		}
	}
	radix.Sort(q.waiting, func(a *unitAddress) uint64 { return a.unit })
}

func (q *unitQueue) hasUnitBelow(offset uint64) bool {
	return len(q.waiting) > 0 && q.waiting[0].unit < offset
}

// prepareFirst also drops the addresses that follow in the same function.
func (q *unitQueue) prepareFirst() {
	start, end := q.data.Prepare(q.waiting[0].unit, q.waiting[0].address)
	q.waiting = q.waiting[1:]
	for len(q.waiting) > 0 && q.waiting[0].address-start < end-start {
		q.waiting = q.waiting[1:]
	}
}

// A section is contents that may still be on their way.
type section struct {
	mu         sync.Mutex
	changed    sync.Cond
	ready      uint64 // bytes so far
	ended      bool
	err        error
	prefaulter *workers.Task // nil for a small section
}

// startSection points into at the named section, and starts decompressing it if need be.
func (d *debugInfo) startSection(name string, into *[]byte) *section {
	if d.file.Header().Relocatable {
		contents, err := d.file.DWARF(name)
		*into = contents
		return &section{ended: true, err: err}
	}
	packed, err := d.file.PackedDWARF(name)
	if err != nil || !packed.IsCompressed() {
		*into = packed.Stored
		return &section{ended: true, err: err}
	}
	buffer, err := mem.Alloc(packed.BufferSize())
	if err != nil {
		return &section{ended: true, err: err}
	}
	d.reader.finder.Keep(buffer)
	*into = buffer.Data[:packed.Size]
	s := &section{}
	s.changed.L = &s.mu
	if packed.Size > 2*prefaultStep {
		s.prefaulter = workers.Go(func() error {
			s.prefault(buffer)
			return nil
		})
	}
	go s.unpack(d.reader.ctx, packed, buffer.Data)
	return s
}

func (s *section) unpack(ctx context.Context, packed object.Packed, buffer []byte) {
	const step = 512 << 10
	reported := 0
	report := func(done int) error {
		if done-reported >= step {
			reported = done
			s.update(func() { s.ready = uint64(done) })
		}
		return ctx.Err()
	}
	err := workers.Guard(func() error { return packed.Unpack(buffer, report) })
	s.update(func() {
		s.ended = true
		s.err = err
	})
}

const prefaultStep = 8 << 20

// prefault has the kernel clear pages ahead of the decompressor, which cannot use a second core itself.
func (s *section) prefault(buffer *mem.Region) {
	const lead = 3 * prefaultStep
	for at := prefaultStep; at < len(buffer.Data); at += prefaultStep {
		buffer.Prefault(at, at+prefaultStep)
		if _, more := s.await(uint64(max(at-lead, 0))); !more {
			return
		}
	}
}

func (s *section) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	s.changed.Broadcast()
}

// await blocks until end bytes are ready or no more will come.
func (s *section) await(end uint64) (ready uint64, more bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for !s.ended && s.ready < end {
		s.changed.Wait()
	}
	return s.ready, !s.ended
}

func (s *section) hasEnded() bool {
	_, more := s.await(0)
	return !more
}

func (s *section) wait() error {
	s.await(math.MaxUint64)
	if s.prefaulter != nil {
		return cmp.Or(s.err, s.prefaulter.Wait())
	}
	return s.err
}
