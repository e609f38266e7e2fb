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

	"github.com/stackloom/stackloom/internal/radix"
	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/symbol"
)

// A file or a full pipe delivers up to this much at once, which is then resolved on all cores.
// It is also the limit on the length of a line.
const maxBatchBytes = 2 << 20

type session struct {
	*Config
	ctx     context.Context
	out     io.Writer
	warn    func(string)
	main    *module // nil if each request names its own
	modules map[string]*module

	printers  sync.Pool
	demangled sync.Map
	answered  int
}

// Run answers the queries of the command line or, without any, those of in. Each
// answer is flushed as soon as no more input is waiting, so a caller may wait for it.
func (c *Config) Run(ctx context.Context, in io.Reader, out io.Writer, warn func(string)) error {
	s := &session{Config: c, ctx: ctx, out: out, warn: warn, modules: map[string]*module{}}
	s.printers.New = func() any { return &printer{session: s} }
	defer s.close()
	if c.object != "" || c.ID != nil {
		if s.main = s.open(c.object, c.ID); s.main.err != nil && (c.style != styleJSON || c.dialect == GNU) {
			return s.main.err
		}
		if err := s.findSection(); err != nil {
			return err
		}
	}
	if len(c.queries) > 0 {
		return s.answer(c.queries)
	}
	lines := bufio.NewReaderSize(in, maxBatchBytes)
	for {
		first, err := lines.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			return fmt.Errorf("standard input: a line is longer than %d MB", maxBatchBytes>>20)
		}
		waiting, _ := lines.Peek(lines.Buffered())
		waiting = waiting[:bytes.LastIndexByte(waiting, '\n')+1]
		text := string(first) + string(waiting)
		if _, _ = lines.Discard(len(waiting)); s.answered == 0 {
			text = strings.TrimPrefix(text, "\ufeff")
		}
		if answerErr := s.answer(slices.AppendSeq(make([]string, 0, strings.Count(text, "\n")+1), strings.Lines(text))); answerErr != nil || errors.Is(err, io.EOF) {
			return answerErr
		} else if err != nil {
			return fmt.Errorf("standard input: %w", err)
		}
	}
}

func (s *session) findSection() error {
	if s.section == "" {
		return nil
	}
	for _, section := range s.main.Sections() {
		if section.Name == s.section {
			s.main.base = section.Address
			return nil
		}
	}
	return fmt.Errorf("%s: there is no section %s", s.object, s.section)
}

func (s *session) open(name string, id []byte) *module {
	if s.modules[name] != nil {
		return s.modules[name]
	}
	m, options, path := &module{name: name, base: -s.adjustment}, s.ObjectOptions, name
	if options.ID = id; id != nil {
		path = ""
	}
	if m.Object, m.err = symbol.Open(s.ctx, path, options); m.err == nil && s.relative {
		m.base += m.Base()
	}
	m.functions = sync.OnceValue(func() map[string]uint64 {
		starts := map[string]uint64{}
		functions, _ := m.Functions() // without them, names are just not found
		for _, f := range functions {
			starts[f.Name] = f.Address
		}
		return starts
	})
	s.modules[name] = m
	return m
}

func (s *session) close() {
	for _, m := range s.modules {
		if m.Object != nil {
			m.Close()
		}
	}
}

// A located is where the text of one answer is.
type located struct{ run, start, end int32 }

func (s *session) answer(lines []string) error {
	requests, order := make([]request, len(lines)), make([]int32, len(lines))
	share := 4096
	if s.main == nil { // lines then open files, one at a time
		share = max(len(lines), 1)
	}
	if err := workers.Ranges(len(lines), share, func(from, to int) error {
		for i := from; i < to; i++ {
			requests[i], order[i] = s.parse(strings.TrimRight(lines[i], "\r\n")), int32(i)
		}
		return nil
	}); err != nil {
		return err
	}
	// Neighbouring addresses share units, functions and cache lines.
	radix.Sort(order, func(i *int32) uint64 { return requests[*i].address })
	if s.main != nil && s.main.Object != nil && s.answered == 0 {
		addresses := make([]uint64, len(order))
		for n, i := range order {
			addresses[n] = s.target(&requests[i])
		}
		s.main.Prepare(addresses)
	}
	run := min(max(len(order)/(8*workers.Count()), 1), 1024)
	answers, texts := make([]located, len(order)), make([][]byte, (len(order)+run-1)/run)
	if err := workers.Ranges(len(order), run, func(from, to int) error {
		p, _ := s.printers.Get().(*printer)
		defer s.printers.Put(p)
		p.out, p.gathered = p.out[:0], p.gathered[:0]
		for _, i := range order[from:to] { // in a loop of its own, the cache misses overlap
			p.gathered = append(p.gathered, requests[i])
		}
		var r *request
		if err := workers.Guard(func() error { // to say which file it was, as names are borrowed from it
			for n, i := range order[from:to] {
				start := len(p.out)
				r = &p.gathered[n]
				p.print(r)
				answers[i] = located{int32(from / run), int32(start), int32(len(p.out))}
			}
			return nil
		}); err != nil && r.module != nil {
			return fmt.Errorf("%s: %w", r.module.name, err)
		} else if err != nil {
			return err
		}
		texts[from/run] = bytes.Clone(p.out)
		return s.ctx.Err()
	}); err != nil {
		return err
	}
	s.answered += len(lines)
	s.report(requests)
	return s.write(answers, texts)
}

// target returns the address in the file that a request asks about.
func (s *session) target(r *request) uint64 {
	if tagged := r.address>>56 != 0 && r.address>>56 != 0xff; tagged && !s.keepTagged && s.dialect == LLVM {
		return r.address<<8>>8 + r.module.base
	}
	return r.address + r.module.base
}

func (s *session) write(answers []located, texts [][]byte) error {
	const run, usualSize = 1024, 256
	isArray := s.style == styleJSON && len(s.queries) > 0
	return workers.Ordered((len(answers)+run-1)/run, func(n int, out *[]byte) error {
		*out = slices.Grow((*out)[:0], usualSize*min(len(answers), run))
		for i := n * run; i < min(len(answers), (n+1)*run); i++ {
			a := answers[i]
			if text := texts[a.run][a.start:a.end]; !isArray {
				*out = append(*out, text...)
			} else if *out = append(append(*out, "[,"[min(i, 1)]), bytes.TrimSpace(text)...); i == len(answers)-1 {
				*out = append(*out, "]\n"...)
			}
		}
		return nil
	}, func(out *[]byte) error {
		_, err := s.out.Write(*out)
		return err
	})
}

// report says once for each file what limits its answers.
func (s *session) report(requests []request) {
	var last *module
	for _, r := range requests {
		if m := r.module; m != last && m != nil && !m.warned {
			last = m
			problem := m.err
			if problem == nil {
				problem = m.Problem()
			}
			explained, _ := errors.AsType[*symbol.Problem](problem)
			switch {
			case problem == nil, m.err != nil && s.style == styleJSON, explained != nil && explained.Stripped:
				continue
			case m.err != nil:
				s.warn(problem.Error())
			case explained != nil:
				s.warn(m.name + ": " + explained.Reason + ": " + explained.Remedy)
			default:
				s.warn(m.name + ": " + problem.Error() + ", so answers are missing: ask again once the file is whole")
			}
			m.warned = true
		}
	}
}
