package symbol

import (
	"cmp"
	"slices"
	"sync"

	"github.com/stackloom/stackloom/internal/format/dwarf"
	"github.com/stackloom/stackloom/internal/mem"
	"github.com/stackloom/stackloom/internal/radix"
	"github.com/stackloom/stackloom/internal/workers"
)

// readDWARF decompresses the sections side by side. .debug_info takes far the
// longest, so the units that are wanted are parsed as they come out.
func (b *binary) readDWARF(sections dwarf.Sections, pending func(n int) []uint64) (*dwarf.Data, error) {
	sections.LowestCode = b.LowestCodeAddress()
	info := b.startSection(".debug_info", &sections.Info)
	defer func() { _ = info.wait() }() // nothing may write to the buffer after a return
	others := []*section{
		b.startSection(".debug_line", &sections.Line), b.startSection(".debug_str", &sections.Str),
		b.startSection(".debug_abbrev", &sections.Abbrev), b.startSection(".debug_aranges", &sections.Aranges),
		b.startSection(".debug_rnglists", &sections.Rnglists), b.startSection(".debug_ranges", &sections.Ranges),
		b.startSection(".debug_line_str", &sections.LineStr), b.startSection(".debug_addr", &sections.Addr),
		b.startSection(".debug_str_offsets", &sections.StrOffsets),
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

func prepareUnits(data *dwarf.Data, info *section, pending func(n int) []uint64) {
	type place struct{ unit, address uint64 }
	var wanted []place // by unit
	asked := 0
	for ready, more := info.await(1); more; ready, more = info.await(ready + 1) {
		fresh := pending(asked)
		wanted = slices.Grow(wanted, len(fresh))
		for _, address := range fresh {
			if unit, ok := data.UnitOf(address); ok {
				wanted = append(wanted, place{unit, address})
			}
		}
		if asked += len(fresh); len(fresh) > 0 {
			radix.Sort(wanted, func(p *place) uint64 { return p.unit })
		}
		// Once all is decompressed, the queries themselves go on faster, on all cores.
		for ; len(wanted) > 0 && wanted[0].unit < ready && more; _, more = info.await(0) {
			start, end := data.Prepare(wanted[0].unit, wanted[0].address)
			for wanted = wanted[1:]; len(wanted) > 0 && wanted[0].address-start < end-start; {
				wanted = wanted[1:]
			}
		}
	}
}

// A section is contents that may still be on their way.
type section struct {
	mu      sync.Mutex
	changed sync.Cond
	ready   uint64
	ended   bool
	err     error
	helper  *workers.Task
}

// startSection points into at the named section, and starts decompressing it if need be.
func (b *binary) startSection(name string, into *[]byte) *section {
	if b.IsRelocatable() {
		contents, err := b.Contents(b.DebugSection(name))
		*into = contents
		return &section{ended: true, err: err}
	}
	packed, err := b.Packed(b.DebugSection(name))
	if err != nil || !packed.IsCompressed() {
		*into = packed.Stored
		return &section{ended: true, err: err}
	}
	buffer, err := mem.Alloc(packed.BufferSize())
	if err != nil {
		return &section{ended: true, err: err}
	}
	b.store.keep(buffer)
	*into = buffer.Data[:packed.Size]
	s := &section{}
	s.changed.L = &s.mu
	if packed.Size > 2*prefaultStep {
		s.helper = workers.Go(func() error { s.prefault(buffer); return nil })
	}
	go func() {
		const step = 512 << 10
		reported := 0
		err := workers.Guard(func() error {
			return packed.Unpack(buffer.Data, func(done int) error {
				if done-reported >= step {
					reported = done
					s.update(func() { s.ready = uint64(done) })
				}
				return b.store.ctx.Err()
			})
		})
		s.update(func() { s.ended, s.err = true, err })
	}()
	return s
}

const prefaultStep = 8 << 20

// prefault has the kernel clear pages ahead of the decompressor, which cannot use a second core itself.
func (s *section) prefault(buffer *mem.Region) {
	for at, more := prefaultStep, true; more && at < len(buffer.Data); at += prefaultStep {
		buffer.Prefault(at, at+prefaultStep)
		_, more = s.await(uint64(max(at-3*prefaultStep, 0)))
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

func (s *section) wait() error {
	if s.await(^uint64(0)); s.helper != nil {
		return cmp.Or(s.err, s.helper.Wait())
	}
	return s.err
}
