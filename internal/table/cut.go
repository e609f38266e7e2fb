package table

import "github.com/clipperhouse/displaywidth"

// A Cut is the part of a text that gives way to "…" when there is too little room.
type Cut uint8

// The cuts.
const (
	CutNever  Cut = iota // for numbers
	CutEnd               // for sentences and source text
	CutStart             // for paths, whose last element says the most
	CutMiddle            // for names, which have their scope first and the function last
)

const ellipsis = "…"

func (c Cut) apply(printable string, width int) string {
	if c == CutNever || Width(printable) <= width {
		return printable
	}
	room := max(width-Width(ellipsis), 0)
	switch c {
	case CutStart:
		return ellipsis + tail(printable, room)
	case CutMiddle:
		start := head(printable, room/3)
		return start + ellipsis + tail(printable, room-Width(start))
	default:
		return head(printable, room) + ellipsis
	}
}

// head returns the longest start of a text that fits a width.
func head(s string, width int) string { return displaywidth.TruncateString(s, width, "") }

// tail returns the longest end of a text that fits a width.
func tail(s string, width int) string {
	excess := Width(s) - width
	characters := displaywidth.StringGraphemes(s)
	for excess > 0 && characters.Next() {
		excess -= characters.Width()
		s = s[len(characters.Value()):]
	}
	return s
}
