package source

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"path/filepath"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/stackloom/stackloom/internal/mem"
	"github.com/stackloom/stackloom/internal/text"
)

const (
	maxSize       = 16 << 20
	byteOrderMark = "\ufeff"
	tabWidth      = 4
)

var errNotSource = errors.New("not evidently source code")

// read returns the bytes of a file that may be shown, and when it was written.
func read(path string) ([]byte, time.Time, error) {
	path, err := resolve(path)
	if err != nil {
		return nil, time.Time{}, err
	}
	kind := kindByPath(path)
	if kind == notSource {
		return nil, time.Time{}, errNotSource
	}
	file, info, err := mem.Open(path)
	if err != nil {
		return nil, time.Time{}, err
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, maxSize)) // what could be read is shown
	if !mayShow(kind, asUTF8(data)) {
		return nil, time.Time{}, errNotSource
	}
	return data, info.ModTime(), nil
}

// resolve returns an absolute path without links, since the name of a link says nothing of what it leads to.
func resolve(path string) (string, error) {
	if path == "" {
		return "", mem.ErrNotRegular
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// asUTF8 drops a byte order mark, and converts the UTF-16 that Visual Studio may save.
func asUTF8(data []byte) []byte {
	wide, isWide := bytes.CutPrefix(data, []byte{0xff, 0xfe})
	if !isWide {
		return bytes.TrimPrefix(data, []byte(byteOrderMark))
	}
	units := make([]uint16, len(wide)/2)
	for i := range units {
		units[i] = binary.LittleEndian.Uint16(wide[2*i:])
	}
	return []byte(string(utf16.Decode(units)))
}

func splitLines(data []byte) (lines []string) {
	for line := range strings.Lines(string(asUTF8(data))) {
		line = strings.TrimRight(line, " \t\f\r\n")
		lines = append(lines, text.Printable(expandTabs(line)))
	}
	return lines
}

func expandTabs(line string) string {
	var expanded strings.Builder
	for {
		before, after, hasTab := strings.Cut(line, "\t")
		expanded.WriteString(before)
		if !hasTab {
			return expanded.String()
		}
		expanded.WriteString(strings.Repeat(" ", tabWidth-utf8.RuneCountInString(before)%tabWidth))
		line = after
	}
}
