package annotate

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/stackloom/stackloom/internal/source"
	"github.com/stackloom/stackloom/profile"
)

// fileCosts is the lines of one file that the function has code for, with or without samples.
type fileCosts struct {
	tally
	lines map[uint32]*tally

	// Some code that was compiled from the file, by which its checksum is found.
	module  profile.ModuleID
	address uint64
}

func (j *job) fileOf(path string, module profile.ModuleID, address uint64) *fileCosts {
	if j.files[path] == nil {
		j.files[path] = &fileCosts{lines: map[uint32]*tally{}, module: module, address: address}
	}
	return j.files[path]
}

func (f *fileCosts) line(number uint32) *tally {
	if f.lines[number] == nil {
		f.lines[number] = &tally{}
	}
	return f.lines[number]
}

func (j *job) finishSources() {
	for _, path := range slices.Sorted(maps.Keys(j.files)) {
		costs := j.files[path]
		numbers := slices.Sorted(maps.Keys(costs.lines))
		hasLines := numbers[len(numbers)-1] != 0
		if path == "" || !hasLines || costs.Total == 0 {
			continue
		}
		file := j.Sources.At(costs.module, costs.address, path)
		lines := costs.list(file, numbers)
		j.result.Sources = append(j.result.Sources, Source{File: file, Total: costs.Total, Lines: lines})
	}
	slices.SortStableFunc(j.result.Sources, func(a, b Source) int { return cmp.Compare(b.Total, a.Total) })
}

// list takes the sorted numbers of the lines that have code.
func (f *fileCosts) list(file *source.File, withCode []uint32) (lines []Line) {
	numbers := slices.DeleteFunc(slices.Clone(withCode), func(n uint32) bool { return f.lines[n].Total == 0 })
	numbers = append(numbers, extent(file, withCode)...)
	slices.Sort(numbers)
	for _, number := range slices.Compact(numbers) {
		line := Line{Number: number, Text: file.Line(number)}
		if t := f.lines[number]; t != nil {
			line.Cost = t.Cost
			line.Callee = t.costliestCallee()
		}
		lines = append(lines, line)
	}
	return lines
}

// extent returns the numbers of the function's lines, with its head and its closing brace, which may have no code.
func extent(file *source.File, withCode []uint32) (numbers []uint32) {
	if withCode[0] == 0 {
		withCode = withCode[1:]
	}
	last := uint32(min(uint64(withCode[len(withCode)-1]), uint64(len(file.Lines))))
	if withCode[0] > last {
		return nil
	}
	first := headAbove(file, withCode[0])
	for closes := file.Line(last + 1); isClosingBrace(closes) && indentOf(closes) >= indentOf(file.Line(first)); {
		last++
		closes = file.Line(last + 1)
	}
	for number := first; number <= last; number++ {
		numbers = append(numbers, number)
	}
	return numbers
}

// headAbove goes by indentation, as it knows no language. It returns first if that seems to be the head already.
func headAbove(file *source.File, first uint32) uint32 {
	const reach = 16
	head := first
	for number := first - 1; number > 0 && first-number <= reach && !isOpeningBrace(file.Line(first)); number-- {
		line := file.Line(number)
		if strings.HasSuffix(line, "}") {
			break
		}
		if line != "" && line[0] != '#' && indentOf(line) < indentOf(file.Line(first)) {
			head = number
			break
		}
	}
	if isOpeningBrace(file.Line(head)) && head > 1 {
		head--
	}
	return head
}

func isOpeningBrace(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "{") }
func isClosingBrace(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "}") }
func indentOf(line string) int        { return len(line) - len(strings.TrimLeft(line, " ")) }
