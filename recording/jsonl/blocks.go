package jsonl

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/stackloom/stackloom/internal/workers"
)

const (
	blockSize = 1 << 20
	maxLine   = 4 << 20 // has room for a stack of 200,000 frames
)

// contents is all that the input says. Its text is not kept.
type contents struct {
	parts    [][]entry
	entries  int
	lines    int
	warnings []string
}

// A block is a run of whole lines, which is parsed while the next ones are read.
type block struct {
	text   bytes.Buffer
	parser parser
	task   *workers.Task // nil while the block is not in use

	entries []entry
	lines   int    // up to and with the one that was refused, if any
	refused []byte // that line
}

func read(ctx context.Context, source io.Reader) (*contents, error) {
	blocks := make([]block, workers.Count()+1)
	in := &splitter{source: source}
	all := &contents{}
	var err error
	for i, running := 0, 0; running > 0 || err == nil && !in.ended; i++ {
		b := &blocks[i%len(blocks)]
		if b.task != nil {
			parseErr := b.task.Wait()
			b.task = nil
			running--
			if err == nil {
				err = all.add(b, parseErr)
			}
		}
		if err != nil || in.ended {
			continue
		}
		if err = in.next(ctx, &b.text); err == nil {
			b.task = workers.Go(b.parse)
			running++
		}
	}
	return all, err
}

// A splitter cuts its source at the ends of lines.
type splitter struct {
	source  io.Reader
	rest    []byte // the start of the line after the last block
	started bool
	ended   bool
}

// next fills text. That ends in the middle of a line only if the source does, or if the line is too long.
func (s *splitter) next(ctx context.Context, text *bytes.Buffer) error {
	text.Reset()
	text.Write(s.rest)
	for ctx.Err() == nil {
		_, err := io.CopyN(text, s.source, blockSize)
		if !s.started && bytes.HasPrefix(text.Bytes(), []byte(byteOrderMark)) {
			text.Next(len(byteOrderMark))
		}
		s.started = true
		s.ended = errors.Is(err, io.EOF)
		if s.ended {
			return nil
		}
		if err != nil {
			return err
		}
		end := bytes.LastIndexByte(text.Bytes(), '\n') + 1
		if end == 0 && text.Len() > maxLine {
			s.ended = true
			return nil
		}
		if end > 0 {
			s.rest = append(s.rest[:0], text.Bytes()[end:]...)
			text.Truncate(end)
			return nil
		}
	}
	return ctx.Err()
}

func (b *block) parse() error {
	const shortestLine = 24
	text := b.text.Bytes()
	room := min(bytes.Count(text, []byte("{")), len(text)/shortestLine)
	b.entries = make([]entry, 0, min(room, bytes.Count(text, []byte("\n"))+1))
	b.lines = 0
	b.refused = nil
	for line := range bytes.Lines(text) {
		b.lines++
		if len(line) > maxLine {
			return fmt.Errorf("longer than %d MiB", maxLine>>20)
		}
		trimmed := bytes.TrimSpace(line)
		if len(trimmed) == 0 {
			continue
		}
		e, err := b.parser.parse(trimmed)
		if err != nil {
			b.refused = line
			return err
		}
		b.entries = append(b.entries, e)
	}
	return nil
}

// add takes over a block that has been parsed.
func (c *contents) add(b *block, parseErr error) error {
	c.parts = append(c.parts, b.entries)
	c.entries += len(b.entries)
	c.lines += b.lines
	switch {
	case parseErr == nil:
		return nil
	case c.entries > 0 && isCut(b.refused):
		c.warnings = append(c.warnings, fmt.Sprintf("the file is cut short in line %d; the lines before it are kept: "+
			"for the rest, copy or record the file again", c.lines))
		return nil
	}
	return fmt.Errorf("line %d: %w", c.lines, parseErr)
}

// isCut reports whether a line is the last one, and would be valid JSON if it went on.
func isCut(line []byte) bool {
	if len(line) == 0 || bytes.HasSuffix(line, []byte("\n")) {
		return false
	}
	line = bytes.TrimRight(line, "\x00") // what a crash can leave in place of the last bytes
	err := json.NewDecoder(bytes.NewReader(line)).Decode(new(json.RawMessage))
	return errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF)
}
