package perfdata

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/internal/mem"
	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/recording"
)

// NewReader reads a recording from source, which the caller closes. A regular
// file is mapped. Other sources are streamed, unless they hold perf's file mode,
// whose header lies at the end: those go through a temporary file.
func NewReader(source io.Reader) (*Reader, error) {
	return open(func(r *Reader) error {
		if file, ok := source.(*os.File); ok {
			if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
				r.info.Written = info.ModTime()
				return r.mapFile(file, info.Size())
			}
		}
		return r.openStream(source)
	})
}

// OpenDirectory reads what perf record --threads or --kcore writes.
func OpenDirectory(path string) (*Reader, error) {
	return open(func(r *Reader) error {
		file, info, err := mem.Open(filepath.Join(path, "data"))
		if err != nil {
			return fmt.Errorf("a folder, but not one written by perf: %w", err)
		}
		defer file.Close()
		r.info.Written = info.ModTime()
		if err := r.mapFile(file, info.Size()); err != nil {
			return err
		}
		for n := 0; ; n++ {
			part, err := mem.MapPath(filepath.Join(path, "data."+strconv.Itoa(n)))
			if errors.Is(err, os.ErrNotExist) {
				return nil
			}
			if err != nil {
				return err
			}
			r.mapped = append(r.mapped, part)
			r.addPart(part, 0, len(part.Data))
			r.order.ignoreRounds = true // each file covers the whole run
		}
	})
}

func open(start func(*Reader) error) (*Reader, error) {
	r := &Reader{info: recording.Info{Recorder: profile.RecorderPerf}}
	r.info.BuildID = func(path string) []byte {
		stored, _ := r.buildIDs.Load(path)
		id, _ := stored.([]byte)
		return id
	}
	r.events.info = &r.info
	r.info.Embedded = &r.embedded
	if err := workers.Guard(func() error { return start(r) }); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// isPipeMode checks the first bytes of a recording.
func isPipeMode(start []byte) (bool, error) {
	if !bytes.HasPrefix(start, []byte(Magic)) {
		return false, errors.New("not a perf.data file")
	}
	c := cursor.At(start, uint64(len(Magic)))
	return c.U64() == pipeHeaderSize, c.Err("header")
}

func (r *Reader) openStream(source io.Reader) error {
	start := make([]byte, pipeHeaderSize)
	n, err := io.ReadFull(source, start)
	if err != nil && !isEOF(err) {
		return err
	}
	isPipe, err := isPipeMode(start[:n])
	if err != nil {
		return err
	}
	if isPipe {
		r.info.Growing = true
		r.parts = []*stream{{pool: &r.chunks, source: source, start: pipeHeaderSize, offset: pipeHeaderSize}}
		return nil
	}
	spill := &r.chunks.spill
	if err := spill.copyFileMode(io.MultiReader(bytes.NewReader(start), source)); err != nil {
		return err
	}
	return r.mapFile(spill.file.Contents(), spill.file.Size())
}

func (r *Reader) addPart(file *mem.Region, start, end int) {
	r.parts = append(r.parts, &stream{pool: &r.chunks, file: file, start: int64(start), offset: int64(start), end: end})
	r.size += int64(end - start)
}

func (r *Reader) mapFile(file *os.File, size int64) error {
	region, err := mem.Map(file, 0, size)
	if err != nil {
		return err
	}
	r.mapped = append(r.mapped, region)
	isPipe, err := isPipeMode(region.Data)
	if err != nil {
		return err
	}
	if isPipe {
		r.info.Growing = true
		r.addPart(region, pipeHeaderSize, len(region.Data))
		return nil
	}
	return r.readFileHeader(region)
}

func (r *Reader) readFileHeader(file *mem.Region) error {
	c := cursor.At(file.Data, pipeHeaderSize)
	entrySize := c.U64()
	attrsAt, attrsSize := c.U64(), c.U64()
	dataAt, dataSize := c.U64(), c.U64()
	c.Skip(16) // event types, unused since perf 3.11
	features := c.Bytes(32)
	if err := c.Err("header"); err != nil {
		return err
	}
	if err := r.readAttrs(file.Data, attrsAt, attrsSize, entrySize); err != nil {
		return err
	}
	const killed = "the recorder was killed before it finished the file; every whole sample is kept, but %s"
	size := uint64(len(file.Data))
	r.info.CutShort = true
	switch {
	case dataAt < fileHeaderSize || dataAt > size:
		return fmt.Errorf("the header puts the samples at byte %d, outside the file", dataAt)
	case dataSize == 0:
		r.warn(killed, r.lostWithEnd())
		dataSize = size - dataAt
	case dataSize > size-dataAt:
		r.warn("the file is cut short (%d of %d bytes of samples); every whole sample is kept, but %s",
			size-dataAt, dataSize, r.lostWithEnd())
		dataSize = size - dataAt
	case r.info.Recorder == profile.RecorderStackloom && len(bytes.Trim(features, "\x00")) == 0:
		r.warn(killed, r.lostWithEnd()) // stackloom keeps the size up to date, and adds features at the end
	default:
		r.info.CutShort = false
		r.readFeatures(file, dataAt+dataSize, features)
	}
	r.addPart(file, int(dataAt), int(dataAt+dataSize))
	r.parts[len(r.parts)-1].knownCut = len(r.info.Warnings) > 0
	return nil
}

func (r *Reader) readAttrs(file []byte, at, size, entrySize uint64) error {
	const idsSize = 16 // each entry ends with the place of its event's ids
	table, ok := cursor.Slice(file, at, size)
	if !ok || entrySize < firstAttrSize+idsSize || size < entrySize {
		return errors.New("the table of events is cut short or damaged")
	}
	for c := cursor.New(table); uint64(c.Len()) >= entrySize; {
		attr := c.Bytes(entrySize - idsSize)
		ids, _ := cursor.Slice(file, c.U64(), c.U64())
		if err := r.events.add(attr, ids); err != nil {
			return err
		}
	}
	return nil
}

// lostWithEnd says what a file lacks without the description at its end, and what to do.
func (r *Reader) lostWithEnd() string {
	if r.info.Recorder == profile.RecorderStackloom { // its build ids are among the samples
		return "the names that it would carry are missing: analyse it where the binaries that ran are"
	}
	return "build ids are missing: analyse it on the recorded machine, where files are known by their inodes"
}
