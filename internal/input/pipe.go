package input

import (
	"context"
	"errors"
	"io"
	"os"
	"time"
)

// A namedPipe gives its writer a moment to start: until then it reads as empty.
type namedPipe struct {
	file     *os.File
	deadline time.Time
}

func (p *namedPipe) Read(b []byte) (int, error) {
	for {
		n, err := p.file.Read(b)
		if !errors.Is(err, io.EOF) || time.Now().After(p.deadline) {
			p.deadline = time.Time{}
			return n, err
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// An interruptible reader abandons a read when its context ends. The buffer may
// then still be written to, so it must not be used again.
type interruptible struct {
	ctx    context.Context
	source io.Reader
}

func (r *interruptible) Read(b []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	type result struct {
		n   int
		err error
	}
	done := make(chan result, 1)
	go func() {
		var got result
		for got.n < len(b) && got.err == nil { // filling the buffer spreads the cost of the goroutine
			var n int
			n, got.err = r.source.Read(b[got.n:])
			got.n += n
		}
		done <- got
	}()
	select {
	case got := <-done:
		return got.n, got.err
	case <-r.ctx.Done():
		return 0, r.ctx.Err()
	}
}
