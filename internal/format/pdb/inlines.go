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
	function uint32 // its number in the id stream
	parent   int32  // or noSite
}

const noSite = -1

// A span is code of a site, or of sites within it, and its place in the site's function.
type span struct {
	site int32
	position
}

// inlinesOf reads a procedure's inlined calls on first use.
func (m *module) inlinesOf(p *procedure) *inlines {
	p.once.Do(func() {
		r := siteReader{module: m, chunks: p.chunks}
		for _, scope := range p.chunks {
			if p.inlines.err == nil {
				p.inlines.err = r.readScope(scope)
			}
		}
		p.inlines.sites = r.sites
		p.inlines.spans = interval.NewIndex(r.spans)
	})
	return &p.inlines
}

// A siteReader gathers the sites of one procedure.
type siteReader struct {
	module *module
	chunks []chunk
	sites  []site
	spans  []interval.Entry[span]
}

func (r *siteReader) readScope(scope chunk) error {
	records, _ := cursor.Slice(r.module.symbols, scope.from, scope.to-scope.from)
	c := cursor.New(records)
	current := int32(noSite)
	depth := 0
	for c.More() {
		kind, body := nextRecord(&c)
		switch {
		case kind == symbolInline, kind == symbolInlineCounted:
			current = r.addSite(kind, &body, current, scope)
			depth++
			if depth > debuginfo.MaxNesting {
				return debuginfo.ErrNesting
			}
		case kind == symbolInlineEnd && current != noSite:
			current = r.sites[current].parent
			depth--
		}
	}
	return nil
}

// addSite returns the index of the new site.
func (r *siteReader) addSite(kind uint16, body *cursor.Cursor, parent int32, scope chunk) int32 {
	body.Skip(8) // the offsets of its parent and of its end
	function := body.U32()
	if kind == symbolInlineCounted {
		body.Skip(4) // how often it ran
	}
	index := int32(len(r.sites))
	r.sites = append(r.sites, site{function: function, parent: parent})

	start, known := r.module.inlinees()[function]
	first := len(r.spans)
	a := annotator{spans: r.spans, next: span{index, start}, chunk: scope}
	a.run(body, r.chunks)
	r.spans = a.spans
	if !known { // annotations only tell how far the line has moved
		for i := first; i < len(r.spans); i++ {
			r.spans[i].Value.position = nowhere
		}
	}
	return index
}
