package object

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/stackloom/stackloom/internal/format/elf"
)

// mappingSymbols are the names with which Arm's assemblers mark each change in the kind of bytes.
// A dot and any text may follow.
var mappingSymbols = map[string]Content{"$a": Instructions, "$x": Instructions, "$t": ThumbInstructions, "$d": Data}

// elfRegions goes by the mapping symbols. A stripped file has none, but each function's symbol tells its
// instruction set, and the functions without a symbol are most likely like the one before them.
func elfRegions(file *elf.File) []Region {
	regions := markedRegions(file)
	if regions == nil {
		regions = functionRegions(file)
	}
	slices.SortStableFunc(regions, func(a, b Region) int { return cmp.Compare(a.Address, b.Address) })
	return regions
}

func markedRegions(file *elf.File) (regions []Region) {
	table := file.Symtab()
	for i := range table.Len() {
		symbol := table.At(i)
		name, _, _ := bytes.Cut(symbol.Name, []byte("."))
		content, isMark := mappingSymbols[string(name)]
		if isMark && int(symbol.Section) < len(file.Sections) && file.Sections[symbol.Section].IsCode() {
			regions = append(regions, Region{Address: symbol.Address, Content: content})
		}
	}
	return regions
}

func functionRegions(file *elf.File) (regions []Region) {
	for symbol := range file.BestSymbols().Code() {
		switch {
		case symbol.Thumb:
			regions = append(regions, Region{Address: symbol.Address, Content: ThumbInstructions})
		case fromELF(symbol).IsFunction:
			regions = append(regions, Region{Address: symbol.Address, Content: Instructions})
		}
	}
	return regions
}
