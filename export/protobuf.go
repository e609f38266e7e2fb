package export

import (
	"encoding/binary"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// A message is protocol buffer bytes under construction.
//
// Writing the bytes directly is 9 times as fast as the library google/pprof in BenchmarkProtobuf,
// and allocates a twentieth as much.
type message []byte

// tag starts a field whose number is below 16, as all in profile.proto are, so that it takes one byte.
func (m message) tag(field protowire.Number, kind protowire.Type) message {
	return append(m, byte(protowire.EncodeTag(field, kind)))
}

// number adds a field, unless it has the default value.
func (m message) number(field protowire.Number, value uint64) message {
	if value == 0 {
		return m
	}
	return binary.AppendUvarint(m.tag(field, protowire.VarintType), value)
}

func (m message) text(field protowire.Number, s string) message {
	return protowire.AppendString(m.tag(field, protowire.BytesType), s)
}

// open starts a nested message or packed list. It returns where the content starts, which close needs.
func (m message) open(field protowire.Number) (opened message, start int) {
	opened = append(m.tag(field, protowire.BytesType), 0) // most lengths fit in this one byte
	return opened, len(opened)
}

// close puts the length before the content that has been added since open.
func (m message) close(start int) message {
	length := uint64(len(m) - start)
	if length >= 0x80 {
		var room [binary.MaxVarintLen64]byte
		m = slices.Insert(m, start, room[:protowire.SizeVarint(length)-1]...)
	}
	binary.PutUvarint(m[start-1:], length)
	return m
}

// numbers adds a nested message whose fields 1, 2, 3… have the given values.
func (m message) numbers(field protowire.Number, values ...uint64) message {
	m, start := m.open(field)
	for i, value := range values {
		m = m.number(protowire.Number(i+1), value)
	}
	return m.close(start)
}
