package export

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/profile"
)

// ScriptOptions adjusts Script.
type ScriptOptions struct {
	Lines bool // follow each frame with its file and line, as perf script -F +srcline does
	Count bool // print each period as 1
}

// Script writes every sample in the text format of perf script.
// One that stands for several is written once, with their periods added up.
func Script(w io.Writer, p *profile.Profile, options ScriptOptions) error {
	frames := scriptFrames(p, options.Lines)
	threads, events := make([]string, len(p.Threads)), make([]string, len(p.Events))
	for i, t := range p.Threads {
		name := text.Printable(cmp.Or(t.Name, profile.UnknownName))
		if name[0] == ' ' || name[0] == '#' { // readers would take the line for a frame or a comment
			name = fmt.Sprintf(`\x%02x%s`, name[0], name[1:])
		}
		threads[i] = fmt.Sprintf("%-2s %5d ", name, t.TID)
	}
	for i, e := range p.Events {
		events[i] = " " + text.Printable(e.Name) + ": \n"
	}
	return writeInParallel(w, len(p.Samples), func(out []byte, from, to int) []byte {
		for _, s := range p.Samples[from:to] {
			out = append(out, threads[s.Thread]...)
			if s.CPU >= 0 {
				out = append(appendPadded(append(out, '['), uint64(s.CPU), 10, 3, '0'), "] "...)
			}
			out = append(appendPadded(out, uint64(s.Time/1e9), 10, 5, ' '), '.')
			out = append(appendPadded(out, uint64(s.Time%1e9/1e3), 10, 6, '0'), ": "...)
			out = appendPadded(out, profile.Measure{Event: s.Event, Count: options.Count}.Of(&s), 10, 10, ' ')
			out = append(out, events[s.Event]...)
			for frame := range p.Stacks.Frames(s.Stack) {
				out = append(out, frames[frame]...)
			}
			out = append(out, '\n')
		}
		return out
	})
}

func appendPadded(out []byte, n uint64, base, width int, padding byte) []byte {
	var buffer [20]byte
	digits := strconv.AppendUint(buffer[:0], n, base)
	for range width - len(digits) {
		out = append(out, padding)
	}
	return append(out, digits...)
}

// scriptFrames renders each frame once.
func scriptFrames(p *profile.Profile, withLines bool) [][]byte {
	names, paths := make([]string, len(p.Functions)), map[profile.ModuleID]string{profile.NoModule: profile.UnknownName}
	for i, f := range p.Functions {
		names[i] = text.Printable(f.Name)
	}
	for i, m := range p.Modules {
		// Readers find the path as the last word of the line, and drop the frame if it has a space.
		paths[profile.ModuleID(i)] = strings.ReplaceAll(text.Printable(m.Path), " ", `\x20`)
	}
	rendered := make([][]byte, len(p.Frames))
	var out []byte
	for id, frame := range p.Frames {
		if cap(out) < 4<<10 {
			out = make([]byte, 0, 256<<10)
		}
		address := func() { out = append(appendPadded(append(out, '\t'), frame.Offset, 16, 16, ' '), ' ') }
		for i, line := range frame.Lines {
			address()
			out = strconv.AppendUint(append(append(out, names[line.Function]...), "+0x"...), max(frame.Address, frame.Start)-frame.Start, 16)
			where := "inlined"
			if i == len(frame.Lines)-1 {
				where = paths[frame.Module]
			}
			if out = append(append(append(out, " ("...), where...), ")\n"...); withLines && line.File != "" {
				out = fmt.Appendf(out, "  %s:%d\n", text.Printable(line.File), line.Line)
			}
		}
		if len(frame.Lines) == 0 {
			address()
			out = append(append(append(out, profile.UnknownName+" ("...), paths[frame.Module]...), ")\n"...)
		}
		rendered[id], out = out, out[len(out):]
	}
	return rendered
}
