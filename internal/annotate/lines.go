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
		j.result.Sources = append(j.result.Sources, Source{File: file, Total: costs.Total, Lines: costs.list(file, numbers)})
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

// extent returns the numbers of the function's lines. Its head and its closing brace may have no code,
// so it takes in a few more at each end, up to an empty line or the end of another function.
func extent(file *source.File, withCode []uint32) (numbers []uint32) {
	const margin = 3
	if withCode[0] == 0 {
		withCode = withCode[1:]
	}
	first := withCode[0]
	last := uint32(min(uint64(withCode[len(withCode)-1]), uint64(len(file.Lines))))
	if first > last {
		return nil
	}
	for range margin {
		if before := file.Line(first - 1); before != "" && !endsBlock(before) {
			first--
		}
		if after := file.Line(last + 1); strings.HasPrefix(strings.TrimSpace(after), "}") && file.Line(last) != "}" {
			last++
		}
	}
	for number := first; number <= last; number++ {
		numbers = append(numbers, number)
	}
	return numbers
}

func endsBlock(line string) bool {
	return strings.HasSuffix(line, "}") || strings.HasSuffix(line, "};")
}
