package perfdata

import (
	"slices"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/recording"
)

// A Decoder decodes single records, as they come from the kernel. It belongs to one goroutine, and needs no closing.
type Decoder struct{ reader Reader }

// NewDecoder returns a decoder for a kernel of that architecture.
func NewDecoder(arch cpu.Arch) *Decoder {
	d := &Decoder{}
	d.reader.info.Arch, d.reader.events.info = arch, &d.reader.info
	return d
}

// AddEvent takes a perf_event_attr and its ids, 8 bytes each. Events beyond the 32,768th are ignored.
func (d *Decoder) AddEvent(attr, ids []byte) { _ = d.reader.events.add(attr, ids) }

// Decode appends what one whole record stands for, if anything.
func (d *Decoder) Decode(dst []recording.Record, record []byte) []recording.Record {
	if kind := parseHeader(record).kind; isTimed(kind) {
		return d.reader.decode(dst, record, int64(d.reader.timeOf(record, kind)))
	}
	return dst
}

// GenericEvent returns the type and config of one of the kernel's own events, such as "cycles".
func GenericEvent(name string) (kind uint32, config uint64, ok bool) {
	for kind, names := range genericNames {
		if config := slices.Index(names, name); config >= 0 {
			return uint32(kind), uint64(config), true
		}
	}
	return 0, 0, false
}
