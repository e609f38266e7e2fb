package viewer

import (
	"context"
	"fmt"

	"github.com/stackloom/stackloom/internal/annotate"
	"github.com/stackloom/stackloom/internal/reopen"
	"github.com/stackloom/stackloom/internal/source"
	"github.com/stackloom/stackloom/internal/text"
)

// The most that the page is sent of one function. The parts come costliest first.
const (
	maxParts               = 20
	maxInstructionsPerPart = 1000
)

func (v *shownProfile) newAnnotatable() *annotate.Catalogue {
	return annotate.NewEmptyCatalogue(v.Profile, v.catalogue().namer, v.Given.OwnCode...)
}

// instructions answers with the machine code of one function, and with notes on what cannot be shown and why.
func (v *shownProfile) instructions(q *query) any {
	if q.function == noPlace {
		return nil
	}
	place := v.tree.Places[q.function]
	// Binaries are opened anew for each request, as the user may be rebuilding them.
	binaries := reopen.New(context.Background(), v.Profile, v.Binaries)
	defer binaries.Close()
	annotator := annotate.Annotator{
		Catalogue: v.annotatable(),
		Binaries:  binaries,
		Sources:   source.NewFinder(v.Profile, binaries, v.Sources),
		Weights:   v.weighStacks(q),
	}
	annotation, err := annotator.Annotate(annotate.Function{Title: place.Name, Module: place.Module})
	if err != nil {
		note := fmt.Sprintf("No instructions are shown, as %s cannot be read: %v.", place.Module, err)
		annotation = &annotate.Annotation{Notes: []string{note}}
	}
	notes := []string{}
	for _, note := range annotation.Notes {
		notes = append(notes, text.Printable(note))
	}
	parts := []object{}
	for i := range min(len(annotation.Parts), maxParts) {
		parts = append(parts, v.describePart(&annotation.Parts[i]))
	}
	return object{"parts": parts, "moreParts": len(annotation.Parts) - len(parts), "notes": notes}
}

func (v *shownProfile) describePart(part *annotate.Part) object {
	shown := aroundHottest(part.Instructions)
	rows := make([]instructionRow, len(shown))
	shortNames := map[string]string{} // the namer is slow for titles that the profile lacks
	shorten := func(title string) string {
		const columns = 60
		if _, isKnown := shortNames[title]; !isKnown {
			shortNames[title] = text.Printable(v.annotatable().ShortName(title, columns))
		}
		return shortNames[title]
	}
	for i := range shown {
		rows[i] = describeInstruction(part, &shown[i], shorten)
		rows[i].FollowsGap = part.Decoded && i > 0 && shown[i-1].Address+uint64(shown[i-1].Size) != shown[i].Address
	}
	return object{
		"symbol":  shorten(part.Symbol),
		"inlined": part.Inlined,
		"decoded": part.Decoded,
		"total":   part.Total,
		"rows":    rows,
		"omitted": len(part.Instructions) - len(shown),
	}
}

// aroundHottest cuts a very long part down to the instructions without cost that are near its hottest,
// and all that have a cost.
func aroundHottest(instructions []annotate.Instruction) (kept []annotate.Instruction) {
	if len(instructions) <= maxInstructionsPerPart {
		return instructions
	}
	hottest := 0
	for i := range instructions {
		if instructions[i].Cost.Total > instructions[hottest].Cost.Total {
			hottest = i
		}
	}
	for i := range instructions {
		isNear := max(i-hottest, hottest-i) < maxInstructionsPerPart/2
		if isNear || instructions[i].Cost.Total > 0 {
			kept = append(kept, instructions[i])
		}
	}
	return kept
}

// An instructionRow has its address as text, since a JavaScript number cannot hold all of 64 bits.
type instructionRow struct {
	Address    string `json:"address"`
	Text       string `json:"text"`
	Self       uint64 `json:"self"`
	Total      uint64 `json:"total"`
	IsTarget   bool   `json:"isTarget"`
	FollowsGap bool   `json:"followsGap"` // other code lies between it and the row before
	File       string `json:"file"`       // with Line, the place in the chosen function
	Line       uint32 `json:"line"`
	Inlined    string `json:"inlined"` // the function that is inlined at that place, if the instruction is of one
}

func describeInstruction(part *annotate.Part, in *annotate.Instruction, shorten func(string) string) instructionRow {
	row := instructionRow{
		Address:  fmt.Sprintf("%x", in.Address),
		Text:     text.Printable(part.Describe(in, shorten)),
		Self:     in.Cost.Self,
		Total:    in.Cost.Total,
		IsTarget: in.IsTarget,
	}
	if len(in.Positions) > 0 {
		row.File = text.Printable(in.Positions[0].File)
		row.Line = in.Positions[0].Line
	}
	if len(in.Positions) > 1 {
		row.Inlined = shorten(in.Positions[1].Function)
	}
	return row
}
