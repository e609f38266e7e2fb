package symbol

import (
	"archive/zip"
	"bytes"
	"debug/elf"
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
	elffile "github.com/stackloom/stackloom/internal/format/elf"
)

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
		if data, err = s.mapped(archive); err != nil {
			return nil, err
		}
		return storedEntry(data, entry)
	}
	if parts := byteRange.FindStringSubmatch(path); parts != nil {
		if data, err = s.mapped(parts[1]); err != nil {
			return nil, err
		}
		from, _ := strconv.ParseUint(parts[2], 10, 64)
		to, _ := strconv.ParseUint(parts[3], 10, 64)
		data, _ = cursor.Slice(data, from, to-from)
	}
	return data, err
}

func storedEntry(archive []byte, name string) ([]byte, error) {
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

// openInArchive returns the library that a mapping of a bare archive lies in, and where it starts.
// Only entries that start on a page can be mapped, so the archive's directory is not needed.
func (s *store) openInArchive(path string, offset, size uint64) (*binary, uint64, error) {
	const page = 4 << 10
	data, err := s.mapped(path)
	if err != nil {
		return nil, 0, err
	}
	for at := offset &^ (page - 1); at < uint64(len(data)); at -= page {
		if bytes.HasPrefix(data[at:], []byte(elf.ELFMAG)) {
			b, err := s.once(fmt.Sprintf("%s@%#x", path, at), func() (*binary, error) { return s.parse(path, data[at:]) })
			if err == nil && b.Covers(offset-at, size) {
				return b, at, nil
			}
		}
	}
	return nil, 0, fmt.Errorf("it holds no library at offset %#x", offset)
}

// unpack expands .gnu_debugdata, or a compressed kernel module.
func unpack(extension string, data []byte) (_ []byte, err error) {
	var reader io.Reader
	limit := elffile.MaxUnpacked(len(data))
	switch extension {
	case ".xz":
		reader, err = xz.NewReader(bytes.NewReader(data))
	case ".gz":
		reader, err = gzip.NewReader(bytes.NewReader(data))
	case ".zst":
		reader, err = zstd.NewReader(bytes.NewReader(data), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(limit))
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

// miniDebugInfo returns the small debug file that a stripped binary may carry, or nil.
func (b *binary) miniDebugInfo() (*binary, error) {
	packed := b.Raw(b.Section(".gnu_debugdata"))
	if packed == nil {
		return nil, nil
	}
	return b.store.once(fmt.Sprintf("%p", b), func() (*binary, error) {
		data, err := unpack(".xz", packed)
		if err != nil {
			return nil, err
		}
		return b.store.parse(b.path, data)
	})
}
