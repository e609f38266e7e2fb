package naming

import "github.com/stackloom/stackloom/internal/format/debuginfo"

// A Table is a plain list of functions that is no object file, such as the kernel's. Goroutines share it.
type Table interface {
	Lookup(offset uint64) (Entry, bool)
}

// An Entry is the answer of a Table.
type Entry struct {
	Name  string
	Start uint64 // the offset at which the function begins
}

// FromTable returns the source that answers from a table.
func FromTable(table Table) Source { return tableSource{table} }

type tableSource struct{ table Table }

func (t tableSource) Lookup(dst []debuginfo.Frame, offset uint64) (Answer, error) {
	entry, ok := t.table.Lookup(offset)
	if ok {
		dst = append(dst, debuginfo.Frame{Name: []byte(entry.Name)})
	}
	return Answer{Frames: dst, Address: offset, Start: entry.Start}, nil
}

// WithFallback returns a source that asks the table about what first, which may be nil, cannot name.
func WithFallback(first Source, table Table) Source {
	if first == nil {
		return FromTable(table)
	}
	return fallbackSource{first: first, table: table}
}

type fallbackSource struct {
	first Source
	table Table
}

func (f fallbackSource) Lookup(dst []debuginfo.Frame, offset uint64) (Answer, error) {
	answer, err := f.first.Lookup(dst, offset)
	if len(answer.Frames) > len(dst) {
		return answer, err
	}
	if entry, ok := f.table.Lookup(offset); ok {
		answer.Frames = append(answer.Frames, debuginfo.Frame{Name: []byte(entry.Name)})
		answer.Start = answer.Address - (offset - entry.Start)
	}
	return answer, err
}

// CheckedBy returns a source that takes the file's answer unless the table puts another function there.
// Where the sections of a kernel module were loaded is not recorded, only inferred.
func CheckedBy(file Source, table Table) Source { return checkedSource{file: file, table: table} }

type checkedSource struct {
	file  Source
	table Table
}

func (c checkedSource) Lookup(dst []debuginfo.Frame, offset uint64) (Answer, error) {
	entry, isListed := c.table.Lookup(offset)
	answer, err := c.file.Lookup(dst, offset)
	agrees := len(answer.Frames) > len(dst) && answer.Address-answer.Start == offset-entry.Start
	if isListed && !agrees {
		dst = append(dst, debuginfo.Frame{Name: []byte(entry.Name)})
		return Answer{Frames: dst, Address: offset, Start: entry.Start}, err
	}
	return answer, err
}
