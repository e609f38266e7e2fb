package perfdata

import (
	"encoding/binary"
	"errors"
	"io"
	"math/bits"
	"os"
)

// featureNames is the section in which stackloom's recorder keeps the names of the sampled addresses.
// It is the last feature that the header has a bit for, far from those of perf and simpleperf, which skip it.
const featureNames = 255

// AddNames adds a section of names to a finished recording that has none.
// The file is a sound recording after each step, so a failure or a kill costs only the names.
func AddNames(file *os.File, names []byte) error {
	var header fileHeader
	if err := readAt(file, 0, &header); err != nil {
		return err
	}
	count := 0
	for _, word := range header.Features {
		count += bits.OnesCount64(word)
	}
	tableAt := header.Data.end()
	table := make([]section, count)
	if err := readAt(file, tableAt, table); err != nil {
		return err
	}
	end, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}

	// The table's new entry takes the place where the sections begin, so they are moved behind it.
	movedTo := end + int64(binary.Size(section{}))
	moved := make([]byte, end-tableAt-int64(binary.Size(table)))
	movedFrom := end - int64(len(moved))
	if err := readAt(file, movedFrom, moved); err != nil {
		return err
	}
	if _, err := file.WriteAt(append(moved, names...), movedTo); err != nil {
		return errors.Join(err, file.Truncate(end))
	}
	for i := range table {
		table[i].Offset += movedTo - movedFrom
	}
	table = append(table, section{Offset: movedTo + int64(len(moved)), Size: int64(len(names))})
	if err := writeAt(file, tableAt, table); err != nil {
		return err
	}
	header.setFeature(featureNames)
	return writeAt(file, 0, &header)
}

func readAt(file *os.File, offset int64, value any) error {
	return binary.Read(io.NewSectionReader(file, offset, int64(binary.Size(value))), binary.LittleEndian, value)
}

func writeAt(file *os.File, offset int64, value any) error {
	return binary.Write(io.NewOffsetWriter(file, offset), binary.LittleEndian, value)
}
