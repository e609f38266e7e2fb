package annotate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stackloom/stackloom/internal/disasm"
	"github.com/stackloom/stackloom/internal/pathname"
	"github.com/stackloom/stackloom/internal/table"
	"github.com/stackloom/stackloom/internal/text"
)

// printParts prints the costliest parts, and only names the rest.
func (p *printer) printParts() {
	const mostPrinted, mostNamed = 3, 5
	for i := range p.Parts {
		part := &p.Parts[i]
		isCool := i >= mostPrinted || i > 0 && p.isSlight(part.Total)
		if p.All || !isCool {
			p.printPart(part)
			continue
		}
		p.hasFolded = true
		p.out.WriteString("\n")
		rest := p.Parts[i:]
		for _, part := range rest[:min(len(rest), mostNamed)] {
			p.paragraph("⋯ "+p.describePart(&part), table.Faint)
		}
		if len(rest) > mostNamed {
			p.paragraph("⋯ and "+text.Plural(len(rest)-mostNamed, "other place"), table.Faint)
		}
		return
	}
}

func (p *printer) describePart(part *Part) string {
	description := "Instructions"
	if !part.Decoded {
		description = "Sampled addresses"
	}
	if part.Inlined {
		description += " inlined into "
	} else {
		description += " of "
	}
	description += p.name(part.Symbol)
	switch {
	case len(p.Parts) == 1:
		return description
	case part.Total == 0:
		return description + ": no samples"
	}
	return description + ": " + table.Percent(part.Total, p.Cost.Total)
}

func (p *printer) printPart(part *Part) {
	p.heading(p.describePart(part))
	const addressColumn = 4
	l := listing{folding: instructionFolding, noun: "instructions", noteColumn: addressColumn}
	textHeading := "Instruction"
	if !part.Decoded {
		l.folding = bareFolding
		l.noun = "addresses"
		textHeading = "Offset"
	}
	l.table = table.New(
		table.Column{Heading: "Self", Right: true},
		table.Column{Heading: "Total", Right: true},
		table.Column{Heading: "Samples", Right: true, Spare: true},
		table.Column{},
		table.Column{Heading: "Address", Right: true},
		table.Column{},
		table.Column{Heading: textHeading, Cut: table.CutEnd, Least: 30},
		table.Column{Heading: "Source", Cut: table.CutEnd},
	)
	hottest := 0
	for i := range part.Instructions {
		l.costs = append(l.costs, part.Instructions[i].Cost)
		if l.costs[i].Total > l.costs[hottest].Total {
			hottest = i
		}
	}
	l.addRow = func(i int, followsFold bool) {
		instruction := &part.Instructions[i]
		if !followsFold && part.Decoded && !isAdjacent(&part.Instructions[i-1], instruction) {
			l.table.AddNote(addressColumn, table.Cell{Text: "⋯ other code", Style: table.Faint})
			followsFold = true
		}
		var mark, position table.Cell
		if i == hottest && instruction.Cost.Total > 0 {
			mark = hotMark
		}
		if followsFold || !slices.Equal(part.Instructions[i-1].Positions, instruction.Positions) {
			position = p.describePosition(instruction.Positions)
		}
		cost := instruction.Cost
		address := table.Cell{Text: fmt.Sprintf("%x", instruction.Address), Style: table.Faint}
		l.table.Add(p.share(cost.Self), p.share(cost.Total), sampleCount(cost), mark,
			address, flowMarks(instruction), table.Cell{Text: part.Describe(instruction, p.name)}, position)
	}
	p.printListing(l)
}

func isAdjacent(before, after *Instruction) bool {
	return before.Address+uint64(before.Size) == after.Address
}

func sampleCount(cost Cost) table.Cell {
	if cost.Samples == 0 {
		return table.Cell{}
	}
	return table.Cell{Text: text.Count(cost.Samples)}
}

// flowMarks has » where a jump lands, and an arrow where one leaves: upwards, as at the end of a loop, or downwards.
func flowMarks(instruction *Instruction) table.Cell {
	lands := " "
	if instruction.IsTarget {
		lands = "»"
	}
	var leaves string
	switch isJump := instruction.Kind == disasm.Jump || instruction.Kind == disasm.Branch; {
	case !isJump || instruction.Target == 0:
	case instruction.Target <= instruction.Address:
		leaves = "↑"
	default:
		leaves = "↓"
	}
	return table.Cell{Text: strings.TrimRight(lands+leaves, " "), Style: table.Yellow}
}

// Describe gives an instruction's text, or its offset if the code is not at hand, and what it is seen to call.
func (p *Part) Describe(instruction *Instruction, nameOf func(title string) string) string {
	description := instruction.Text
	if !p.Decoded && p.Start != 0 {
		description = fmt.Sprintf("+%#x", instruction.Address-p.Start)
	}
	if instruction.Callee != "" && instruction.Cost.Self < instruction.Cost.Total-instruction.Cost.Self {
		description += " → " + nameOf(instruction.Callee)
	}
	return description
}

// describePosition gives the line of the annotated function, and then its text or what is inlined there.
func (p *printer) describePosition(positions []Position) table.Cell {
	if len(positions) == 0 || positions[0].Line == 0 && len(positions) == 1 {
		return table.Cell{}
	}
	own := positions[0]
	where := fileAndLine(own)
	var code string
	for i, source := range p.Sources {
		if source.File.Path != own.File {
			continue
		}
		code = strings.TrimSpace(source.File.Line(own.Line))
		if i == 0 && own.Line != 0 {
			where = fmt.Sprint(own.Line)
		}
	}
	if len(positions) == 1 {
		return table.Cell{Text: where + "  " + code, Style: table.Faint}
	}
	return table.Cell{Text: where + "  inlined " + p.describeInlined(positions[1:]), Style: table.Cyan}
}

// describeInlined names the call that the user wrote, and then the innermost function: "f › g", or "f ›› h".
func (p *printer) describeInlined(positions []Position) string {
	const width = 36
	calls := p.catalogue.ShortName(positions[0].Function, width)
	innermost := positions[len(positions)-1]
	if len(positions) > 1 {
		marks := strings.Repeat("›", min(len(positions)-1, 2))
		calls += " " + marks + " " + lastName(bare(p.name(innermost.Function)))
	}
	return calls + " (" + fileAndLine(innermost) + ")"
}

func fileAndLine(position Position) string {
	if position.Line == 0 {
		return pathname.Base(position.File)
	}
	return fmt.Sprintf("%s:%d", pathname.Base(position.File), position.Line)
}
