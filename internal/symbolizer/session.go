package symbolizer

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
)

// A file or a full pipe delivers up to this much at once, which is then resolved on all cores.
// It is also the limit on the length of a line.
const maxBatchBytes = 2 << 20

// A session is one run of a symbolizer.
type session struct {
	*Config
	ctx     context.Context
	out     io.Writer
	warn    func(string)
	main    *module // nil if each request names its own
	modules map[string]*module

	printers  sync.Pool
	demangled sync.Map // names by their mangled form
	answered  int      // lines so far
}

// Run answers the queries of the command line or, without any, those of in. Each
// answer is flushed as soon as no more input is waiting, so a caller may wait for it.
func (c *Config) Run(ctx context.Context, in io.Reader, out io.Writer, warn func(string)) error {
	s := &session{Config: c, ctx: ctx, out: out, warn: warn, modules: map[string]*module{}}
	s.printers.New = func() any { return &printer{session: s} }
	defer s.close()
	if err := s.openMain(); err != nil {
		return err
	}
	if len(c.queries) > 0 {
		return s.answer(c.queries)
	}
	return s.answerStream(in)
}

// openMain opens the file that the command line names, if any.
func (s *session) openMain() error {
	if s.object == "" && s.ID == nil {
		return nil
	}
	s.main = s.open(s.object, s.ID)
	if s.main.err != nil && s.style != styleJSON { // in JSON, the error is a part of each answer
		return s.main.err
	}
	if s.section != "" {
		return s.main.countFromSection(s.section)
	}
	return nil
}

func (s *session) close() {
	for _, m := range s.modules {
		m.close()
	}
}

func (s *session) answerStream(in io.Reader) error {
	const byteOrderMark = "\ufeff"
	reader := bufio.NewReaderSize(in, maxBatchBytes)
	for {
		text, readErr := readWaitingLines(reader)
		if errors.Is(readErr, bufio.ErrBufferFull) {
			return fmt.Errorf("standard input: a line is longer than %d MB", maxBatchBytes>>20)
		}
		if s.answered == 0 {
			text = strings.TrimPrefix(text, byteOrderMark)
		}
		if err := s.answer(splitLines(text)); err != nil {
			return err
		}
		if errors.Is(readErr, io.EOF) {
			return nil
		}
		if readErr != nil {
			return fmt.Errorf("standard input: %w", readErr)
		}
	}
}

// readWaitingLines waits for one line, and adds the whole lines that have arrived with it.
// It returns what it has read even if there is an error.
func readWaitingLines(reader *bufio.Reader) (string, error) {
	first, err := reader.ReadSlice('\n')
	waiting, _ := reader.Peek(reader.Buffered())
	waiting = waiting[:bytes.LastIndexByte(waiting, '\n')+1]
	text := string(first) + string(waiting)
	_, _ = reader.Discard(len(waiting)) // cannot fail for what is buffered
	return text, err
}

func splitLines(text string) []string {
	lines := make([]string, 0, strings.Count(text, "\n")+1)
	return slices.AppendSeq(lines, strings.Lines(text))
}

// answer writes the answers to some lines, in their order.
func (s *session) answer(lines []string) error {
	b, err := s.parseBatch(lines)
	if err != nil {
		return err
	}
	if s.answered == 0 {
		b.prepareMain()
	}
	if err := b.resolve(); err != nil {
		return err
	}
	s.answered += len(lines)
	s.warnOfProblems(b.requests)
	return b.write()
}

// warnOfProblems says once for each file what limits its answers.
func (s *session) warnOfProblems(requests []request) {
	var last *module
	for _, r := range requests {
		m := r.module
		if m == nil || m == last || m.warned {
			continue
		}
		last = m
		if warning := m.warning(s.style); warning != "" {
			s.warn(warning)
			m.warned = true
		}
	}
}
