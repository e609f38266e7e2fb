package index

import (
	"encoding/binary"
	"sort"

	"github.com/stackloom/stackloom/internal/format/debuginfo"
)

// Lookup appends the frames at address to dst, innermost first, and returns the start of the function's range.
func (x *Index) Lookup(
	dst []debuginfo.Frame, address uint64, declarations bool,
) (frames []debuginfo.Frame, start uint64, err error) {
	frames = dst
	if s := x.find(address); s.known {
		frames, start = x.appendFrames(frames, s, declarations)
	}
	if x.damaged.Load() {
		return dst, 0, ErrDamaged
	}
	return frames, start, nil
}

func (x *Index) find(address uint64) span {
	// The search reads unchecked; it is enough to check the two entries that it ends between.
	starts := x.data[x.bounds[tableStarts]:x.bounds[tableStarts+1]]
	count := len(starts) / 8
	after := sort.Search(count, func(i int) bool { return binary.LittleEndian.Uint64(starts[8*i:]) > address })
	if after < count {
		x.read(tableStarts, 8*uint64(after), 8)
	}
	if after == 0 {
		return span{}
	}
	block := uint64(after - 1)
	start := binary.LittleEndian.Uint64(x.read(tableStarts, 8*block, 8))
	offset := uint64(word(x.read(tableOffsets, 4*block, 4), 0))
	rest := x.size(tableSpans) - min(offset, x.size(tableSpans))
	return findInBlock(x.read(tableSpans, offset, min(longestBlock, rest)), start, address)
}

func (x *Index) appendFrames(dst []debuginfo.Frame, s span, declarations bool) (_ []debuginfo.Frame, start uint64) {
	dst, frame := debuginfo.AppendFrame(dst)
	frame.File = x.path(s.file)
	frame.Line = s.line
	frame.Column = s.column
	frame.Discriminator = s.discriminator
	for scope := s.scope; scope != 0; {
		record := x.read(tableScopes, scopeSize*uint64(scope), scopeSize)
		x.describe(word(record, scopeFunction), frame, declarations)
		parent := word(record, scopeParent)
		if parent == 0 || parent >= scope { // parents come first, so a sound index cannot loop
			return dst, binary.LittleEndian.Uint64(record[4*(scopeParent+1):])
		}
		dst, frame = debuginfo.AppendFrame(dst)
		frame.File = x.path(word(record, scopeCallFile))
		frame.Line = word(record, scopeCallLine)
		frame.Column = word(record, scopeCallColumn)
		scope = parent
	}
	return dst, 0
}

// describe gives a frame the identity of a function.
func (x *Index) describe(function uint32, frame *debuginfo.Frame, declarations bool) {
	record := x.read(tableFunctions, functionSize*uint64(function), functionSize)
	frame.Name = x.text(word(record, functionName))
	if declarations {
		frame.DeclFile = x.path(word(record, functionDeclFile))
		frame.DeclLine = word(record, functionDeclLine)
	}
	if name := word(record, functionOriginName); name != emptyString {
		frame.Origin.Name = x.text(name)
	}
	if file := word(record, functionOriginFile); file != noFile {
		frame.Origin.File = x.path(file)
	}
	frame.Origin.Line = word(record, functionOriginLine)
}
