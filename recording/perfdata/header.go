package perfdata

// Magic is how a little-endian perf.data starts.
const Magic = "PERFILE2"

const (
	pipeHeaderSize = 16
	fileHeaderSize = 104
)

// A section is a range of the file.
type section struct{ Offset, Size int64 }

func (s section) end() int64 { return s.Offset + s.Size }

// fileHeader is perf_file_header.
type fileHeader struct {
	Magic                   [8]byte
	Size, AttrSize          int64
	Attrs, Data, EventTypes section
	Features                [4]uint64 // a bit for each entry of the table that follows the data
}

func (h *fileHeader) setFeature(feature int) { h.Features[feature/64] |= 1 << (feature % 64) }
