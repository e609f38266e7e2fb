package compare

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/stackloom/stackloom/internal/text"
)

// Markdown writes what Text does, for a comment on a pull request.
func (d *Diff) Markdown(w io.Writer, layout Layout) error {
	var out strings.Builder
	fmt.Fprintf(&out, "**%s**\n", d.quoteInputs(d.Headline()))
	switch gate := layout.Gate; {
	case gate.Fails:
		fmt.Fprintf(&out, "\n**Failed:** %s.\n", quoteWords(gate.Message))
	case gate.Message != "":
		fmt.Fprintf(&out, "\n**Warning:** %s.\n", quoteWords(gate.Message))
	}
	for _, note := range d.notes() {
		fmt.Fprintf(&out, "\n%s\n", d.quoteInputs(note))
	}
	for _, s := range d.sections(layout) {
		if len(s.rows) > 0 {
			fmt.Fprintf(&out, "\n#### %s\n\n%s", s.title, d.markdownTable(s))
		}
		if s.folded != "" {
			fmt.Fprintf(&out, "\n%s\n", s.folded)
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// quoteInputs makes code of the parts of a sentence that hold words from the profiles.
func (d *Diff) quoteInputs(sentence string) string {
	for _, input := range []string{d.Withheld, d.Inlining} {
		if input != "" && strings.Contains(sentence, input) {
			return strings.Replace(sentence, input, quoteWords(input), 1)
		}
	}
	isPlain := func(input string) bool { return strings.Trim(input, plainLetters) == "" }
	if !isPlain(d.Event) && strings.Contains(sentence, d.Event) || !isPlain(d.Unit) {
		return quoteWords(sentence)
	}
	return sentence
}

// quoteWords makes code of each word that could be read as markup, a link or a mention.
func quoteWords(sentence string) string {
	words := strings.Split(sentence, " ")
	for i, word := range words {
		core := strings.TrimRight(word, ",.:")
		if !plainWord.MatchString(core) {
			words[i] = codeSpan(core) + word[len(core):]
		}
	}
	return strings.Join(words, " ")
}

// plainWord matches a word of prose or a figure, with any bracket around it.
var plainWord = regexp.MustCompile(`^\(?([a-zA-Z][a-zA-Z0-9'-]*|[+-]?[0-9][0-9.,]*[%×]?|--[a-z-]+|→|µs)\)?$`)

// plainLetters mean nothing to Markdown within a word.
const plainLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-:"

func (d *Diff) markdownTable(s section) string {
	lines := [][]string{
		append(slices.Clone(figureHeadings), "line", "function"),
		append(slices.Repeat([]string{"--:"}, len(figureHeadings)), ":--", ":--"),
	}
	isUsed := make([]bool, len(lines[0]))
	for _, r := range s.rows {
		cells := d.figures(r)
		for i := range cells {
			cells[i] = d.quoteInputs(cells[i])
		}
		cells = append(cells, codeSpan(r.position), codeSpan(r.name))
		for i, cell := range cells {
			isUsed[i] = isUsed[i] || cell != ""
		}
		lines = append(lines, cells)
	}
	var out strings.Builder
	for _, cells := range lines {
		for i, cell := range cells {
			if isUsed[i] { // a bar ends a cell even within code
				out.WriteString("| " + strings.ReplaceAll(cell, "|", `\|`) + " ")
			}
		}
		out.WriteString("|\n")
	}
	return out.String()
}

// codeSpan keeps any text from being read as markup, a link or a mention.
func codeSpan(s string) string {
	if s == "" {
		return ""
	}
	// Renderers disagree on whether a backslash can cancel the one that protects a bar in a table.
	s = strings.ReplaceAll(text.Printable(s), `\|`, `\ |`)
	fence := "`"
	for strings.Contains(s, fence) {
		fence += "`"
	}
	if len(fence) > 1 {
		s = " " + s + " "
	}
	return fence + s + fence
}
