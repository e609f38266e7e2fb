package kallsyms

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"maps"
	"slices"

	"github.com/stackloom/stackloom/internal/format/cursor"
)

// binaryMagic changes with the layout, and with anything that Parse decides.
const binaryMagic = "kallsyms map 1\n"

var errDamaged = errors.New("not a kernel symbol map of this version, or damaged")

// MarshalBinary returns a form that loads without parsing. It is for caches: other versions refuse it.
func (m *Map) MarshalBinary() ([]byte, error) {
	le := binary.LittleEndian
	number := func(out []byte, n int) []byte { return binary.AppendUvarint(out, uint64(n)) }
	text := func(out []byte, s string) []byte { return append(number(out, len(s)), s...) }
	out := number(number([]byte(binaryMagic), m.skipped), m.zeroed)
	out = text(text(out, string(m.names)), string(m.tokenText))
	out = appendAll(out, m.bases, le.AppendUint64)
	out = appendAll(out, m.blocks, func(out []byte, b block) []byte { return le.AppendUint32(le.AppendUint32(out, b.symbol), b.name) })
	out = appendAll(out, m.symbols, func(out []byte, h header) []byte { return le.AppendUint16(out, uint16(h)) })
	out = appendAll(out, m.tokenEnds, le.AppendUint32)
	out = appendAll(out, m.modules, func(out []byte, run moduleRun) []byte { return text(number(out, run.symbol), run.name) })
	for _, addresses := range []map[string]uint64{m.landmarks, m.starts} {
		out = appendAll(out, slices.Sorted(maps.Keys(addresses)), func(out []byte, name string) []byte { return le.AppendUint64(text(out, name), addresses[name]) })
	}
	return le.AppendUint32(out, crc32.ChecksumIEEE(out)), nil
}

func appendAll[T any](out []byte, items []T, appendOne func([]byte, T) []byte) []byte {
	out = binary.AppendUvarint(out, uint64(len(items)))
	for _, item := range items {
		out = appendOne(out, item)
	}
	return out
}

// UnmarshalBinary reads what MarshalBinary wrote, and does not keep data. A checksum shows any accidental damage.
func (m *Map) UnmarshalBinary(data []byte) error {
	body := data[:max(len(data)-4, 0)]
	c := cursor.New(body)
	if string(c.Bytes(uint64(len(binaryMagic)))) != binaryMagic || crc32.ChecksumIEEE(body) != binary.LittleEndian.Uint32(data[len(body):]) {
		return errDamaged
	}
	text := func() []byte { return c.Bytes(c.ULEB()) }
	count := func() uint64 { return min(c.ULEB(), uint64(c.Len())) }
	*m = Map{skipped: int(c.ULEB()), zeroed: int(c.ULEB()), names: slices.Clone(text()), tokenText: slices.Clone(text())}
	m.bases = readAll(count(), c.U64)
	m.blocks = readAll(count(), func() block { return block{c.U32(), c.U32()} })
	m.symbols = readAll(count(), func() header { return header(c.U16()) })
	m.tokenEnds = readAll(count(), c.U32)
	m.modules = readAll(count(), func() moduleRun { return moduleRun{int(c.ULEB()), string(text())} })
	for _, addresses := range []*map[string]uint64{&m.landmarks, &m.starts} {
		*addresses = map[string]uint64{}
		for range count() {
			name := string(text())
			(*addresses)[name] = c.U64()
		}
	}
	if c.Failed() {
		return errDamaged
	}
	return nil
}

func readAll[T any](count uint64, readOne func() T) []T {
	items := make([]T, count)
	for i := range items {
		items[i] = readOne()
	}
	return items
}
