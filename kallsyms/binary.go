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
	out := []byte(binaryMagic)
	out = appendNumber(out, m.skipped)
	out = appendNumber(out, m.zeroed)
	out = appendText(out, m.names)
	out = appendText(out, m.tokenText)
	out = appendAll(out, m.bases, binary.LittleEndian.AppendUint64)
	out = appendAll(out, m.blocks, appendBlock)
	out = appendAll(out, m.symbols, appendHeader)
	out = appendAll(out, m.tokenEnds, binary.LittleEndian.AppendUint32)
	out = appendAll(out, m.modules, appendModuleRun)
	out = appendAddresses(out, m.landmarks)
	out = appendAddresses(out, m.starts)
	return binary.LittleEndian.AppendUint32(out, crc32.ChecksumIEEE(out)), nil
}

func appendNumber(out []byte, n int) []byte { return binary.AppendUvarint(out, uint64(n)) }

func appendText[T string | []byte](out []byte, text T) []byte {
	out = appendNumber(out, len(text))
	return append(out, text...)
}

func appendBlock(out []byte, b block) []byte {
	out = binary.LittleEndian.AppendUint32(out, b.symbol)
	return binary.LittleEndian.AppendUint32(out, b.name)
}

func appendHeader(out []byte, h header) []byte {
	return binary.LittleEndian.AppendUint16(out, uint16(h))
}

func appendModuleRun(out []byte, run moduleRun) []byte {
	out = appendNumber(out, run.symbol)
	return appendText(out, run.name)
}

func appendAddresses(out []byte, addresses map[string]uint64) []byte {
	out = appendNumber(out, len(addresses))
	for _, name := range slices.Sorted(maps.Keys(addresses)) {
		out = appendText(out, name)
		out = binary.LittleEndian.AppendUint64(out, addresses[name])
	}
	return out
}

func appendAll[T any](out []byte, items []T, appendOne func([]byte, T) []byte) []byte {
	out = appendNumber(out, len(items))
	for _, item := range items {
		out = appendOne(out, item)
	}
	return out
}

// UnmarshalBinary reads what MarshalBinary wrote, and does not keep data. A checksum shows any accidental damage.
func (m *Map) UnmarshalBinary(data []byte) error {
	body := data[:max(len(data)-crc32.Size, 0)]
	c := cursor.New(body)
	if string(c.Bytes(uint64(len(binaryMagic)))) != binaryMagic {
		return errDamaged
	}
	if crc32.ChecksumIEEE(body) != binary.LittleEndian.Uint32(data[len(body):]) {
		return errDamaged
	}
	m.skipped = int(c.ULEB())
	m.zeroed = int(c.ULEB())
	m.names = slices.Clone(readText(&c))
	m.tokenText = slices.Clone(readText(&c))
	m.bases = readAll(&c, c.U64)
	m.blocks = readAll(&c, func() block { return block{symbol: c.U32(), name: c.U32()} })
	m.symbols = readAll(&c, func() header { return header(c.U16()) })
	m.tokenEnds = readAll(&c, c.U32)
	m.modules = readAll(&c, func() moduleRun { return moduleRun{symbol: int(c.ULEB()), name: string(readText(&c))} })
	m.landmarks = readAddresses(&c)
	m.starts = readAddresses(&c)
	if c.Failed() {
		return errDamaged
	}
	return nil
}

func readText(c *cursor.Cursor) []byte { return c.Bytes(c.ULEB()) }

// readCount gives no more than the bytes that are left, so that damage cannot ask for much memory.
func readCount(c *cursor.Cursor) uint64 { return min(c.ULEB(), uint64(c.Len())) }

func readAddresses(c *cursor.Cursor) map[string]uint64 {
	addresses := map[string]uint64{}
	for range readCount(c) {
		name := string(readText(c))
		addresses[name] = c.U64()
	}
	return addresses
}

func readAll[T any](c *cursor.Cursor, readOne func() T) []T {
	items := make([]T, readCount(c))
	for i := range items {
		items[i] = readOne()
	}
	return items
}
