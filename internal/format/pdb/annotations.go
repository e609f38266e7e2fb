package pdb

import (
	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/internal/interval"
)

// A site's annotations are a small program that says which code belongs to the site, and to which line.

// The operations of annotations.
const (
	annotationEnd = iota
	annotationSetOffset
	annotationChunk
	annotationAdvance
	annotationLength
	annotationFile
	annotationLine
	annotationLineEnd
	annotationRangeKind
	annotationColumn
	annotationColumnEndDelta
	annotationAdvanceAndLine
	annotationLengthAndAdvance
	annotationColumnEnd
)

// An annotator runs a site's annotations.
type annotator struct {
	spans  []interval.Entry[span]
	next   span // what the next span will say
	chunk  chunk
	offset uint32 // in the chunk
	open   bool   // whether the last span still lacks its end
}

// run stops at the first operation that it cannot read.
func (a *annotator) run(c *cursor.Cursor, chunks []chunk) {
	for c.More() {
		op := compressed(c)
		n := compressed(c)
		if c.Failed() || op == annotationEnd || op > annotationColumnEnd {
			return
		}
		switch op {
		case annotationSetOffset:
			a.offset = n
		case annotationChunk:
			if uint64(n) >= uint64(len(chunks)) {
				return
			}
			a.chunk = chunks[n]
			a.offset = 0
			a.open = false
		case annotationAdvance:
			a.advance(n)
		case annotationLength:
			a.setLength(n)
			a.offset += n
		case annotationFile:
			a.next.file = n
		case annotationLine:
			a.next.line += signed(n)
		case annotationColumn:
			a.next.column = n
		case annotationAdvanceAndLine:
			a.next.line += signed(n >> 4)
			a.advance(n & 15)
		case annotationLengthAndAdvance:
			a.advance(compressed(c))
			a.setLength(n)
		}
	}
}

// advance starts a span, which lasts until the next unless it is given a length.
func (a *annotator) advance(by uint32) {
	a.offset += by
	start := a.chunk.start + uint64(a.offset)
	if a.open {
		a.spans[len(a.spans)-1].End = start
	}
	a.spans = append(a.spans, interval.Entry[span]{Start: start, End: a.chunk.end, Value: a.next})
	a.open = true
}

func (a *annotator) setLength(length uint32) {
	if a.open {
		last := &a.spans[len(a.spans)-1]
		last.End = last.Start + uint64(length)
		a.open = false
	}
}

// compressed reads a big-endian number of one, two or four bytes, whose top bits give its size.
func compressed(c *cursor.Cursor) uint32 {
	switch first := uint32(c.U8()); {
	case first < 0x80:
		return first
	case first < 0xc0:
		return first&0x3f<<8 | uint32(c.U8())
	default:
		return first&0x1f<<24 | uint32(c.U8())<<16 | uint32(c.U8())<<8 | uint32(c.U8())
	}
}

// signed decodes a number that has its sign in the lowest bit.
func signed(n uint32) uint32 {
	if n&1 != 0 {
		return -(n >> 1)
	}
	return n >> 1
}
