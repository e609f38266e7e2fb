package object

import (
	"bytes"
	"cmp"
	debugelf "debug/elf"
	"slices"

	"github.com/stackloom/stackloom/internal/format/elf"
)

// mappingSymbols are the names with which Arm's assemblers mark each change in the kind of bytes.
// A dot and any text may follow.
var mappingSymbols = map[string]Content{"$a": Instructions, "$x": Instructions, "$t": ThumbInstructions, "$d": Data}

// elfRegions goes by the mapping symbols. A stripped file has none, but each function's symbol tells its
// instruction set.
func elfRegions(file *elf.File) []Region {
	regions := markedRegions(file)
	if regions == nil && file.Machine == debugelf.EM_ARM {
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

func functionRegions(file *elf.File) []Region {
	gaps := []Region{{Content: Unmarked}}
	var functions []Region
	for symbol := range file.BestSymbols().Code() {
		if !fromELF(symbol).IsFunction {
			continue
		}
		region := Region{Address: symbol.Address}
		if symbol.Thumb {
			region.Content = ThumbInstructions
		}
		functions = append(functions, region)
		if symbol.Size > 0 {
			gaps = append(gaps, Region{Address: symbol.Address + symbol.Size, Content: Unmarked})
		}
	}
	return append(gaps, functions...) // Of two regions at one address, the later counts.
}
