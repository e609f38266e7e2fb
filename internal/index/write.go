package index

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"
)

// write writes the header, the tables and the checksums.
func (b *builder) write(w io.Writer, key Key) error {
	header := key[:]
	size := uint64(headerSize)
	for _, table := range b.tables {
		if uint64(len(table)) > math.MaxUint32 {
			return errors.New("too much debug information for an index")
		}
		header = binary.LittleEndian.AppendUint64(header, size)
		size += uint64(len(table))
	}
	header = binary.LittleEndian.AppendUint64(header, size)
	parts := []io.Reader{bytes.NewReader(header)}
	for _, table := range b.tables {
		parts = append(parts, bytes.NewReader(table))
	}
	return writePages(w, io.MultiReader(parts...), size, &key)
}

// writePages copies size bytes, which are in memory, and then writes the checksum of each page.
func writePages(w io.Writer, contents io.Reader, size uint64, key *Key) error {
	out := bufio.NewWriterSize(w, 1<<20) // Flush reports any failure of a write
	buffer := make([]byte, pageSize)
	var sums []byte
	for at := uint64(0); at < size; at += pageSize {
		page := buffer[:min(size-at, pageSize)]
		_, _ = io.ReadFull(contents, page)
		sums = binary.LittleEndian.AppendUint32(sums, checksum(page, int(at/pageSize), key))
		_, _ = out.Write(page)
	}
	_, _ = out.Write(sums)
	return out.Flush()
}
