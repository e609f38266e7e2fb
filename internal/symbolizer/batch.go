package symbolizer

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/stackloom/stackloom/internal/radix"
	"github.com/stackloom/stackloom/internal/workers"
)

// A batch is the requests that arrived together. They are resolved by address, as neighbouring addresses share
// units, functions and cache lines, and then written in their own order.
type batch struct {
	session   *session
	requests  []request
	byAddress []int32 // indexes of requests

	// A chunk is a stretch of byAddress that one worker answers into one text.
	texts   [][]byte // for each chunk
	answers []span   // for each request
}

// A span is where in the texts one answer is.
type span struct{ chunk, start, end int32 }

func (s *session) parseBatch(lines []string) (*batch, error) {
	requests := make([]request, len(lines))
	byAddress := make([]int32, len(lines))
	linesPerTask := 4096
	if s.main == nil { // lines then open files, one at a time
		linesPerTask = max(len(lines), 1)
	}
	err := workers.Ranges(len(lines), linesPerTask, func(from, to int) error {
		for i := from; i < to; i++ {
			requests[i] = s.parse(strings.TrimRight(lines[i], "\r\n"))
			byAddress[i] = int32(i)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	radix.Sort(byAddress, func(i *int32) uint64 { return requests[*i].address })
	return &batch{session: s, requests: requests, byAddress: byAddress}, nil
}

// prepareMain tells the command line's file which addresses are about to be looked up.
func (b *batch) prepareMain() {
	main := b.session.main
	if main == nil || main.object == nil {
		return
	}
	addresses := make([]uint64, len(b.byAddress))
	for n, i := range b.byAddress {
		addresses[n] = b.session.target(&b.requests[i])
	}
	main.object.Prepare(addresses)
}

// resolve fills in texts and answers.
func (b *batch) resolve() error {
	const chunksPerWorker, maxChunkSize = 8, 1024
	count := len(b.requests)
	chunkSize := min(max(count/(chunksPerWorker*workers.Count()), 1), maxChunkSize)
	b.texts = make([][]byte, (count+chunkSize-1)/chunkSize)
	b.answers = make([]span, count)
	return workers.Ranges(count, chunkSize, func(from, to int) error {
		return b.resolveChunk(from/chunkSize, b.byAddress[from:to])
	})
}

func (b *batch) resolveChunk(chunk int, indexes []int32) error {
	p, _ := b.session.printers.Get().(*printer)
	defer b.session.printers.Put(p)
	p.out = p.out[:0]
	p.requests = p.requests[:0]
	for _, i := range indexes { // in a loop of its own, the cache misses overlap
		p.requests = append(p.requests, b.requests[i])
	}
	// Names are borrowed from mapped files, which may shrink. The error is to say which file did.
	var current *request
	err := workers.Guard(func() error {
		for n, i := range indexes {
			current = &p.requests[n]
			start := len(p.out)
			p.print(current)
			b.answers[i] = span{chunk: int32(chunk), start: int32(start), end: int32(len(p.out))}
		}
		return nil
	})
	if err != nil && current.module != nil {
		return fmt.Errorf("%s: %w", current.module.name, err)
	}
	if err != nil {
		return err
	}
	b.texts[chunk] = bytes.Clone(p.out)
	return b.session.ctx.Err()
}

func (b *batch) answer(i int) []byte {
	at := b.answers[i]
	return b.texts[at.chunk][at.start:at.end]
}

func (b *batch) write() error {
	if b.session.style == styleJSON && len(b.session.queries) > 0 {
		return b.writeJSONArray()
	}
	const answersPerWrite, usualAnswerSize = 1024, 256
	count := len(b.answers)
	gather := func(n int, out *[]byte) error {
		*out = slices.Grow((*out)[:0], usualAnswerSize*min(count, answersPerWrite))
		for i := n * answersPerWrite; i < min(count, (n+1)*answersPerWrite); i++ {
			*out = append(*out, b.answer(i)...)
		}
		return nil
	}
	write := func(out *[]byte) error {
		_, err := b.session.out.Write(*out)
		return err
	}
	return workers.Ordered((count+answersPerWrite-1)/answersPerWrite, gather, write)
}

// writeJSONArray is how llvm-symbolizer answers the addresses of its command line.
func (b *batch) writeJSONArray() error {
	elements := make([][]byte, len(b.answers))
	for i := range elements {
		elements[i] = bytes.TrimSpace(b.answer(i))
	}
	_, err := fmt.Fprintf(b.session.out, "[%s]\n", bytes.Join(elements, []byte(",")))
	return err
}
