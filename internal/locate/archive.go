package locate

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/internal/format/elf"
)

// This file reads the object files that lie inside other files.

// byteRange matches how simpleperf names the symbol files of generated code.
var byteRange = regexp.MustCompile(`^(.*_cache):(\d+)-(\d+)$`)

// read returns the bytes that a path stands for: a file, a stored entry as in
// "app.apk!/lib/x.so", or a range as in "perf.data_jit_app_cache:100-200".
func (s *store) read(path string) ([]byte, error) {
	data, err := s.mapped(path)
	if err == nil && strings.Contains(path, ".ko.") {
		return unpack(filepath.Ext(path), data)
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return data, err
	}
	if archive, entry, ok := strings.Cut(filepath.ToSlash(path), "!/"); ok {
		return s.readEntry(archive, entry)
	}
	if parts := byteRange.FindStringSubmatch(path); parts != nil {
		from, _ := strconv.ParseUint(parts[2], 10, 64)
		to, _ := strconv.ParseUint(parts[3], 10, 64)
		return s.readRange(parts[1], from, to)
	}
	return nil, err
}

func (s *store) readRange(path string, from, to uint64) ([]byte, error) {
	data, err := s.mapped(path)
	if err != nil {
		return nil, err
	}
	part, _ := cursor.Slice(data, from, to-from)
	return part, nil
}

func (s *store) readEntry(path, name string) ([]byte, error) {
	archive, err := s.mapped(path)
	if err != nil {
		return nil, err
	}
	directory, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		return nil, err
	}
	for _, entry := range directory.File {
		if entry.Name != name {
			continue
		}
		if entry.Method != zip.Store {
			return nil, errors.New("it is compressed in its archive, so it cannot be what was mapped")
		}
		at, err := entry.DataOffset()
		data, _ := cursor.Slice(archive, uint64(at), entry.CompressedSize64)
		return data, err
	}
	return nil, errors.New("its archive has no such entry")
}

// A member is a library that is known only by where it starts in an archive.
type member struct {
	archive string
	at      uint64
}

// openInArchive returns the library that a mapping of a bare archive lies in, and where it starts.
// Only entries that start on a page can be mapped, so the archive's directory is not needed.
func (s *store) openInArchive(path string, mapping Part) (*File, uint64, error) {
	const page = 4 << 10
	data, err := s.mapped(path)
	if err != nil {
		return nil, 0, err
	}
	// The loop ends when the offset wraps around below zero.
	for at := mapping.Offset &^ (page - 1); at < uint64(len(data)); at -= page {
		file, err := parse(path, data[at:])
		if err == nil && file.Covers(mapping.Offset-at, mapping.Size) {
			return s.members.Value(member{path, at}, func() *File { return file }), at, nil
		}
	}
	return nil, 0, fmt.Errorf("it holds no library at offset %#x", mapping.Offset)
}

// miniDebugInfo returns the small debug file that a stripped binary may carry, or nil.
func (s *store) miniDebugInfo(image *File) (*File, error) {
	return s.minis.Get(image, func() (*File, error) {
		packed := image.Links().MiniDebugInfo
		if packed == nil {
			return nil, nil
		}
		data, err := unpack(".xz", packed)
		if err != nil {
			return nil, err
		}
		return parse(image.Path, data)
	})
}

// unpack expands MiniDebugInfo, or a compressed kernel module.
func unpack(extension string, data []byte) (_ []byte, err error) {
	var reader io.Reader
	packed := bytes.NewReader(data)
	limit := elf.MaxUnpacked(len(data))
	switch extension {
	case ".xz":
		reader, err = xz.NewReader(packed)
	case ".gz":
		reader, err = gzip.NewReader(packed)
	case ".zst":
		reader, err = zstd.NewReader(packed, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(limit))
	default:
		return data, nil
	}
	if err != nil {
		return nil, err
	}
	plain, err := io.ReadAll(io.LimitReader(reader, int64(limit)+1))
	if uint64(len(plain)) > limit {
		return nil, fmt.Errorf("%d compressed bytes expand to more than the limit of %d MB", len(data), limit>>20)
	}
	return plain, err
}
