package perfdata

import (
	"slices"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/recording"
)

// A Decoder decodes single records, as they come from the kernel. It belongs to one goroutine, and needs no closing.
type Decoder struct{ reader Reader }

// NewDecoder returns a decoder for the records of some events, from a kernel of that architecture.
func NewDecoder(arch cpu.Arch, events []Event) (*Decoder, error) {
	d := &Decoder{}
	d.reader.info.Arch = arch
	d.reader.events.info = &d.reader.info
	for _, e := range events {
		if err := d.reader.events.add(e.Attr, appendWords(nil, e.IDs...)); err != nil {
			return nil, err
		}
	}
	return d, nil
}

// Decode appends what one whole record stands for, if anything.
func (d *Decoder) Decode(dst []recording.Record, record Raw) []recording.Record {
	if kind := record.Kind(); isTimed(kind) {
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
