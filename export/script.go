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
	e := newScriptEncoder(p, options)
	frames := e.renderFrames()
	return writeInParallel(w, len(p.Samples), func(out []byte, from, to int) []byte {
		for i := from; i < to; i++ {
			out = e.appendHeading(out, &p.Samples[i])
			for frame := range p.Stacks.Frames(p.Samples[i].Stack) {
				out = append(out, frames[frame]...)
			}
			out = append(out, '\n')
		}
		return out
	})
}

// A scriptEncoder has the text for each entry of a profile's small tables.
type scriptEncoder struct {
	profile                    *profile.Profile
	options                    ScriptOptions
	threads, events, functions []string
	modules                    map[profile.ModuleID]string
}

func newScriptEncoder(p *profile.Profile, options ScriptOptions) *scriptEncoder {
	e := &scriptEncoder{
		profile:   p,
		options:   options,
		functions: make([]string, len(p.Functions)),
		modules:   map[profile.ModuleID]string{profile.NoModule: profile.UnknownName},
	}
	for _, thread := range p.Threads {
		name := text.Printable(cmp.Or(thread.Name, profile.UnknownName))
		if name[0] == ' ' || name[0] == '#' { // readers would take the line for a frame or a comment
			name = fmt.Sprintf(`\x%02x%s`, name[0], name[1:])
		}
		e.threads = append(e.threads, fmt.Sprintf("%-2s %5d ", name, thread.TID))
	}
	for _, event := range p.Events {
		e.events = append(e.events, " "+text.Printable(event.Name)+": \n")
	}
	for id := range p.Functions {
		e.functions[id] = text.Printable(p.Functions[id].Name)
	}
	for id, module := range p.Modules {
		// Readers find the path as the last word of the line, and drop the frame if it has a space.
		e.modules[profile.ModuleID(id)] = strings.ReplaceAll(text.Printable(module.Path), " ", `\x20`)
	}
	return e
}

// appendHeading appends a line like "app   412 [003]    17.000250:     250000 cpu-clock: ".
func (e *scriptEncoder) appendHeading(out []byte, s *profile.Sample) []byte {
	out = append(out, e.threads[s.Thread]...)
	if s.CPU >= 0 {
		out = append(out, '[')
		out = appendPadded(out, uint64(s.CPU), column{base: 10, width: 3, padding: '0'})
		out = append(out, "] "...)
	}
	out = appendPadded(out, uint64(s.Time/1e9), column{base: 10, width: 5, padding: ' '})
	out = append(out, '.')
	out = appendPadded(out, uint64(s.Time%1e9/1e3), column{base: 10, width: 6, padding: '0'})
	out = append(out, ": "...)
	period := profile.Measure{Event: s.Event, Count: e.options.Count}.Of(s)
	out = appendPadded(out, period, column{base: 10, width: 10, padding: ' '})
	return append(out, e.events[s.Event]...)
}

// renderFrames returns the lines of each frame. They share large buffers, to spare an allocation for each.
func (e *scriptEncoder) renderFrames() [][]byte {
	const bufferSize, usualRoom = 256 << 10, 4 << 10
	rendered := make([][]byte, len(e.profile.Frames))
	var room []byte
	for id := range rendered {
		if cap(room) < usualRoom {
			room = make([]byte, 0, bufferSize)
		}
		lines := e.appendFrame(room, &e.profile.Frames[id])
		rendered[id] = lines
		room = lines[len(lines):]
	}
	return rendered
}

// appendFrame appends a line like "\t1139 main+0x10 (/bin/app)" for each of a frame's functions.
func (e *scriptEncoder) appendFrame(out []byte, frame *profile.Frame) []byte {
	if len(frame.Lines) == 0 {
		out = appendAddress(out, frame)
		out = append(out, profile.UnknownName...)
		return appendWhere(out, e.modules[frame.Module])
	}
	for i, line := range frame.Lines {
		out = appendAddress(out, frame)
		out = append(out, e.functions[line.Function]...)
		out = append(out, "+0x"...)
		out = strconv.AppendUint(out, max(frame.Address, frame.Start)-frame.Start, 16)
		if i < len(frame.Lines)-1 {
			out = appendWhere(out, "inlined")
		} else {
			out = appendWhere(out, e.modules[frame.Module])
		}
		if e.options.Lines && line.File != "" {
			out = fmt.Appendf(out, "  %s:%d\n", text.Printable(line.File), line.Line)
		}
	}
	return out
}

func appendAddress(out []byte, frame *profile.Frame) []byte {
	out = append(out, '\t')
	out = appendPadded(out, uint64(frame.Offset), column{base: 16, width: 16, padding: ' '})
	return append(out, ' ')
}

func appendWhere(out []byte, where string) []byte {
	out = append(out, " ("...)
	out = append(out, where...)
	return append(out, ")\n"...)
}

// A column is how a number is written.
type column struct {
	base, width int
	padding     byte
}

func appendPadded(out []byte, n uint64, c column) []byte {
	var buffer [20]byte
	digits := strconv.AppendUint(buffer[:0], n, c.base)
	for range c.width - len(digits) {
		out = append(out, c.padding)
	}
	return append(out, digits...)
}
