// Package table lays out text for people: tables and paragraphs that fit a width, in colour on a terminal.
// All text that passes through it is made printable, so a name cannot drive the terminal.
package table

import (
	"os"
	"strings"

	"github.com/clipperhouse/displaywidth"
	"golang.org/x/term"

	"github.com/stackloom/stackloom/internal/text"
)

// DefaultWidth is the width of text that goes to a file or a pipe, and the most that a terminal gets.
const DefaultWidth = 160

// A Screen is where text is shown. The zero value has no colour and cuts nothing.
type Screen struct {
	Width  int // in columns; 0 is unlimited
	Colour bool
}

// ScreenOf returns the screen for what is written to a stream.
func ScreenOf(stream any) Screen {
	width := TerminalWidth(stream)
	if width == 0 {
		return Screen{Width: DefaultWidth}
	}
	wantsColour := os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	return Screen{Width: min(width, DefaultWidth), Colour: wantsColour}
}

// TerminalWidth returns 0 if stream is no terminal.
func TerminalWidth(stream any) int {
	file, ok := stream.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return 0
	}
	if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
		return width
	}
	const usualWidth = 80
	return usualWidth
}

// A Style is how text looks on a screen with colour. Its value is the parameter of the terminal's escape sequence.
type Style string

// The styles.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Faint  Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Cyan   Style = "36"
)

// Heat returns the style for a cost that is a part of a whole.
func Heat(part, whole uint64) Style {
	const hot, warm = 0.2, 0.05
	switch share := float64(part) / float64(max(whole, 1)); {
	case share >= hot:
		return Red
	case share >= warm:
		return Yellow
	}
	return Plain
}

func (s Screen) paint(printable string, style Style) string {
	if !s.Colour || style == Plain || printable == "" {
		return printable
	}
	return "\x1b[" + string(style) + "m" + printable + "\x1b[0m"
}

// Line returns one line of text, cut at its end to fit, with its newline.
func (s Screen) Line(line string, style Style) string {
	line = text.Printable(line)
	if s.Width > 0 {
		line = CutEnd.apply(line, s.Width)
	}
	return s.paint(line, style) + "\n"
}

// Wrap returns a paragraph as lines that fit, each with its newline. The first starts with lead, such as "  - ", and
// the others are indented as far. Only a word that is longer than a line is split.
func (s Screen) Wrap(lead, paragraph string, style Style) string {
	rest := text.Printable(paragraph)
	room := max(s.Width-Width(lead), 2) // the widest character
	var out strings.Builder
	for s.Width > 0 && Width(rest) > room {
		end := len(head(rest, room))
		if space := strings.LastIndexByte(rest[:end+1], ' '); space > 0 {
			end = space
		}
		out.WriteString(lead + s.paint(rest[:end], style) + "\n")
		rest = strings.TrimLeft(rest[end:], " ")
		lead = strings.Repeat(" ", Width(lead))
	}
	out.WriteString(lead + s.paint(rest, style) + "\n")
	return out.String()
}

// Width returns how many columns of a terminal printable text takes.
func Width(printable string) int { return displaywidth.String(printable) }
