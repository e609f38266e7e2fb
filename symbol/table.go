package symbol

import "github.com/stackloom/stackloom/internal/format/debuginfo"

type tableSource struct{ Table }

func (t tableSource) lookup(dst []debuginfo.Frame, offset uint64) ([]debuginfo.Frame, uint64, uint64, error) {
	entry, ok := t.Lookup(offset)
	if ok {
		dst = append(dst, debuginfo.Frame{Name: []byte(entry.Name), File: entry.File, Line: entry.Line})
	}
	return dst, offset, entry.Start, nil
}

// A fallbackSource asks second about what first, which may be nil, cannot name.
type fallbackSource struct{ first, second source }

func (f fallbackSource) lookup(dst []debuginfo.Frame, offset uint64) ([]debuginfo.Frame, uint64, uint64, error) {
	if f.first == nil {
		return f.second.lookup(dst, offset)
	}
	frames, address, start, err := f.first.lookup(dst, offset)
	if len(frames) == len(dst) {
		if listed, _, listedStart, _ := f.second.lookup(dst, offset); len(listed) > len(dst) {
			return listed, address, listedStart + address - offset, err
		}
	}
	return frames, address, start, err
}
