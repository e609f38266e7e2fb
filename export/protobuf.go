package export

import (
	"encoding/binary"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// A message is protocol buffer bytes under construction. Its field numbers are all below 16, so a tag is one byte.
type message []byte

func (m message) number(field protowire.Number, v uint64) message {
	if v == 0 {
		return m
	}
	return binary.AppendUvarint(append(m, byte(protowire.EncodeTag(field, protowire.VarintType))), v)
}

func (m message) text(field protowire.Number, s string) message {
	return protowire.AppendString(append(m, byte(protowire.EncodeTag(field, protowire.BytesType))), s)
}

// open starts a nested message or packed list, and returns the mark that close needs.
func (m message) open(field protowire.Number) (message, int) {
	return append(m, byte(protowire.EncodeTag(field, protowire.BytesType)), 0), len(m) + 2
}

func (m message) close(mark int) message {
	length := uint64(len(m) - mark)
	if length >= 0x80 {
		var room [binary.MaxVarintLen64]byte
		m = slices.Insert(m, mark, room[:protowire.SizeVarint(length)-1]...)
	}
	binary.PutUvarint(m[mark-1:], length)
	return m
}

// numbers adds a nested message whose fields 1, 2, 3… have the given values.
func (m message) numbers(field protowire.Number, values ...uint64) message {
	m, mark := m.open(field)
	for i, v := range values {
		m = m.number(protowire.Number(i+1), v)
	}
	return m.close(mark)
}
