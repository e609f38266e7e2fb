package pdb

import (
	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/internal/format/debuginfo"
	"github.com/stackloom/stackloom/internal/interval"
)

// inlines is all that was inlined into one procedure.
type inlines struct {
	sites []site
	spans interval.Index[span]
	err   error
}

// A site is one inlined call. A site comes after the one that contains it.
type site struct {
	function uint32
	parent   int32 // or noSite
}

const noSite = -1

// A span is code of a site, or of sites within it, and its place in the site's function.
type span struct {
	site int32
	position
}

// The operations of a site's annotations.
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

func (m *module) inlinesOf(p *procedure) *inlines {
	p.once.Do(func() {
		var spans []interval.Entry[span]
		for _, scope := range p.chunks {
			data, _ := cursor.Slice(m.symbols, scope.from, scope.to-scope.from)
			current, depth := int32(noSite), 0
			for c := cursor.New(data); c.More() && p.inlines.err == nil; {
				switch kind, body := nextRecord(&c); {
				case kind == symbolInline, kind == symbolInlineCounted:
					body.Skip(8)
					s := site{body.U32(), current}
					if current, p.inlines.sites = int32(len(p.inlines.sites)), append(p.inlines.sites, s); kind == symbolInlineCounted {
						body.Skip(4)
					}
					start, known := m.inlinees()[s.function]
					first := len(spans)
					spans = appendSpans(spans, body, span{current, start}, scope, p.chunks)
					for i := first; !known && i < len(spans); i++ { // annotations only tell how far the line has moved
						spans[i].Value.position = nowhere
					}
					if depth++; depth > debuginfo.MaxNesting {
						p.inlines.err = debuginfo.ErrNesting
					}
				case kind == symbolInlineEnd && current != noSite:
					current, depth = p.inlines.sites[current].parent, depth-1
				}
			}
		}
		p.inlines.spans = interval.NewIndex(spans)
	})
	return &p.inlines
}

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

func signed(n uint32) uint32 {
	if n&1 != 0 {
		return -(n >> 1)
	}
	return n >> 1
}

// appendSpans runs a site's annotations. Each advance starts a span, which lasts until the next unless it is given a length.
func appendSpans(spans []interval.Entry[span], c cursor.Cursor, state span, in chunk, chunks []chunk) []interval.Entry[span] {
	var offset uint32
	open := false
	advance := func(by uint32) {
		offset += by
		start := in.start + uint64(offset)
		if open {
			spans[len(spans)-1].End = start
		}
		spans, open = append(spans, interval.Entry[span]{Start: start, End: in.end, Value: state}), true
	}
	limit := func(length uint32) {
		if open {
			spans[len(spans)-1].End, open = spans[len(spans)-1].Start+uint64(length), false
		}
	}
	for c.More() {
		op, n := compressed(&c), compressed(&c)
		if c.Failed() || op > annotationColumnEnd {
			break
		}
		switch op {
		case annotationEnd:
			return spans
		case annotationSetOffset:
			offset = n
		case annotationChunk:
			if uint64(n) >= uint64(len(chunks)) {
				return spans
			}
			in, offset, open = chunks[n], 0, false
		case annotationAdvance:
			advance(n)
		case annotationLength:
			limit(n)
			offset += n
		case annotationFile:
			state.file = n
		case annotationLine:
			state.line += signed(n)
		case annotationColumn:
			state.column = n
		case annotationAdvanceAndLine:
			state.line += signed(n >> 4)
			advance(n & 15)
		case annotationLengthAndAdvance:
			advance(compressed(&c))
			limit(n)
		}
	}
	return spans
}
