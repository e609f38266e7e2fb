package elf

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"math"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/internal/inflate"
)

// Limits on what a compressed section may expand to. Debug information shrinks to a tenth or so,
// but a small section may be as repetitive as deflate allows.
const (
	maxSectionSize = min(32<<30, math.MaxInt/2)
	smallSection   = 64 << 20
	maxLargeRatio  = 128
)

// MaxUnpacked returns the most that so many compressed bytes of debug information may expand to.
func MaxUnpacked(stored int) uint64 {
	return min(maxSectionSize, max(smallSection, uint64(stored)*maxLargeRatio))
}

// Packed is the contents of a section, which may be compressed.
type Packed struct {
	Stored []byte
	Size   int // after unpacking

	name   string
	method elf.CompressionType
}

// DebugSection returns the section with a name such as .debug_info, under its old GNU name too.
// Before linking, each type unit has a section of the same name:
// in a group or, in gcc's .dwo files, before the main one.
func (f *File) DebugSection(name string) *Section {
	old := ".z" + name[1:]
	for i := len(f.Sections) - 1; i >= 0; i-- {
		s := &f.Sections[i]
		if (s.Name == name || s.Name == old) && s.Type != elf.SHT_NOBITS && s.Flags&elf.SHF_GROUP == 0 {
			return s
		}
	}
	return nil
}

// Packed returns the contents of s, which are empty if s is nil.
func (f *File) Packed(s *Section) (Packed, error) {
	if s == nil {
		return Packed{}, nil
	}
	if s.Flags&elf.SHF_COMPRESSED == 0 {
		return PackedAt(f.Data, s.Name, s.Offset, s.Size)
	}
	raw, err := sectionBytes(f.Data, s.Name, s.Offset, s.Size)
	if err != nil {
		return Packed{}, err
	}
	c := cursor.New(raw)
	method := elf.CompressionType(c.Uint(f.WordSize) & 0xffffffff)
	size := c.Uint(f.WordSize)
	c.Skip(uint64(f.WordSize)) // alignment
	if method != elf.COMPRESS_ZLIB && method != elf.COMPRESS_ZSTD {
		return Packed{}, fmt.Errorf("%s: unknown compression %d", s.Name, method)
	}
	p := Packed{Stored: c.Rest(), name: s.Name, method: method}
	if err := p.setSize(size, len(raw)); err != nil {
		return Packed{}, err
	}
	return p, c.Err(s.Name)
}

// PackedAt returns the contents of a section of which only the name, .zdebug_*, can say that it is compressed.
// GNU tools write such sections into files of other formats too.
func PackedAt(file []byte, name string, offset, size uint64) (Packed, error) {
	raw, err := sectionBytes(file, name, offset, size)
	if err != nil {
		return Packed{}, err
	}
	const magic, headerSize = "ZLIB", 12
	if !strings.HasPrefix(name, ".zdebug") || len(raw) < headerSize || !bytes.HasPrefix(raw, []byte(magic)) {
		return Packed{Stored: raw, Size: len(raw)}, nil
	}
	p := Packed{Stored: raw[headerSize:], name: name, method: elf.COMPRESS_ZLIB}
	if err := p.setSize(binary.BigEndian.Uint64(raw[len(magic):]), len(raw)); err != nil {
		return Packed{}, err
	}
	return p, nil
}

func sectionBytes(file []byte, name string, offset, size uint64) ([]byte, error) {
	raw, ok := cursor.Slice(file, offset, size)
	if !ok {
		return nil, fmt.Errorf("%s: lies beyond the end of the file", name)
	}
	return raw, nil
}

// setSize accepts the size that a section claims to have once it is unpacked, unless that is too much.
func (p *Packed) setSize(claimed uint64, sectionSize int) error {
	if claimed > min(MaxUnpacked(len(p.Stored)), (uint64(len(p.Stored))+64)*inflate.MaxRatio) {
		const format = "%s: %d compressed bytes claim to hold %d, which is over the limit"
		return fmt.Errorf(format, p.name, sectionSize, claimed)
	}
	p.Size = int(claimed)
	return nil
}

// IsCompressed reports whether the contents need Unpack.
func (p Packed) IsCompressed() bool { return p.method != 0 }

// BufferSize is the length that Unpack needs.
func (p Packed) BufferSize() int { return p.Size + inflate.Slack }

// Unpack decompresses into buffer. It calls progress with the number of bytes
// ready, and gives up if that returns an error.
func (p Packed) Unpack(buffer []byte, progress func(done int) error) (err error) {
	if p.method == elf.COMPRESS_ZLIB {
		err = inflate.Zlib(buffer, p.Stored, progress)
	} else {
		err = p.unpackZstd(buffer)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", p.name, err)
	}
	return nil
}

func (p Packed) unpackZstd(buffer []byte) error {
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true))
	if err != nil {
		return err
	}
	defer decoder.Close()
	out, err := decoder.DecodeAll(p.Stored, buffer[:0])
	if err == nil && len(out) != p.Size {
		return fmt.Errorf("holds %d bytes instead of %d", len(out), p.Size)
	}
	copy(buffer, out) // does nothing unless the decoder moved to a buffer of its own
	return err
}

// Contents returns the bytes in one go, on the heap if they had to be decompressed.
func (p Packed) Contents() ([]byte, error) {
	if !p.IsCompressed() {
		return p.Stored, nil
	}
	buffer := make([]byte, p.BufferSize())
	if err := p.Unpack(buffer, func(int) error { return nil }); err != nil {
		return nil, err
	}
	return buffer[:p.Size], nil
}

// Contents returns the bytes of a section in one go, on the heap if they had to be decompressed or relocated.
func (f *File) Contents(s *Section) ([]byte, error) {
	p, err := f.Packed(s)
	if err != nil {
		return nil, err
	}
	contents, err := p.Contents()
	if err != nil || !f.IsRelocatable() || s == nil {
		return contents, err
	}
	return f.relocate(s, contents)
}
