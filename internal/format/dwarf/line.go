package dwarf

import (
	"debug/dwarf"
	"errors"
	"fmt"
	"sort"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/internal/interval"
)

// checkpointStride is the number of rows between saved states of the line program.
// Rows are not stored: running a few again costs less than writing them all out.
const checkpointStride = 16

// sharedLineBytes is allowed on top of the file's size, as after LTO an outside assembler gives all units one table.
const sharedLineBytes = 16 << 20

var errSharedLines = errors.New(".debug_line: too many units share their tables")

// A lineTable is the line program of one unit.
type lineTable struct {
	unit *unit
	lineProgram
	version     uint16
	directories []value
	files       []sourceFile
	paths       []atomic.Pointer[string] // joined on first use

	checkpoints []lineState
	sequences   func() interval.Index[[2]int32] // ranges of checkpoints; the program is run when they are first needed
}

type sourceFile struct {
	name      value
	directory uint64
}

func (u *unit) readLines() (_ *lineTable, err error) {
	t, start := &lineTable{unit: u}, 0
	if u.root.has(slotStmtList) && len(u.data.Line) > 0 {
		if u.data.lineReads.exceeds(len(u.data.Line) + len(u.data.Info) + sharedLineBytes) {
			return nil, errSharedLines
		}
		offset := u.root.number(slotStmtList)
		if start, err = t.readHeader(offset); err == nil && u.root.tag == dwarf.TagPartialUnit {
			t.code = t.code[:start] // dwz lets thousands borrow the file names of a unit that has code
		}
		if u.data.lineReads.spend(len(t.code) - int(min(offset, uint64(len(t.code))))); err != nil {
			return nil, err
		}
	}
	t.paths = make([]atomic.Pointer[string], len(t.files))
	t.sequences = sync.OnceValue(func() interval.Index[[2]int32] { return t.index(start) })
	return t, nil
}

// readHeader returns the position of the program's first instruction.
func (t *lineTable) readHeader(offset uint64) (int, error) {
	section := cursor.At(t.unit.data.Line, offset)
	length, offsetSize := section.InitialLength()
	c := section.Sub(length)
	t.code, t.version = t.unit.data.Line[:section.Pos()], c.U16()
	if t.version >= 5 {
		c.Skip(2) // address and segment sizes
	}
	header := c.Sub(c.Uint(offsetSize))
	t.readParameters(&header, t.version)
	if t.version >= 5 {
		e := encoding{t.version, t.unit.addressSize, offsetSize}
		for _, directory := range readFileTable(&header, e) {
			t.directories = append(t.directories, directory.name)
		}
		t.files = readFileTable(&header, e)
	} else {
		t.readOldFileTables(&header)
	}
	if err := header.Err(".debug_line"); err != nil {
		return 0, err
	}
	if t.version < 2 || t.version > 5 {
		return 0, fmt.Errorf(".debug_line+%#x: unsupported version %d", offset, t.version)
	}
	return c.Pos(), nil
}

func readFileTable(c *cursor.Cursor, e encoding) []sourceFile {
	const contentPath, contentDirectory = 1, 2 // DW_LNCT_*
	formats := make([][2]uint64, c.U8())
	for i := range formats {
		formats[i] = [2]uint64{c.ULEB(), c.ULEB()}
	}
	count := c.ULEB()
	if count > uint64(c.Len()) {
		c.Fail()
		return nil
	}
	files := make([]sourceFile, count)
	for i := range files {
		for _, format := range formats {
			switch v := e.read(c, form(format[1])); format[0] {
			case contentPath:
				files[i].name = v
			case contentDirectory:
				files[i].directory = v.n
			}
		}
	}
	return files
}

// readOldFileTables reads the tables of DWARF 2 to 4, which count from 1.
func (t *lineTable) readOldFileTables(c *cursor.Cursor) {
	t.directories, t.files = []value{{}}, []sourceFile{{}}
	for at := c.Pos(); len(c.CString()) > 0; at = c.Pos() {
		t.directories = append(t.directories, value{formString, uint64(at)})
	}
	for at := c.Pos(); len(c.CString()) > 0; at = c.Pos() {
		t.files = append(t.files, sourceFile{value{formString, uint64(at)}, c.ULEB()})
		c.ULEB() // time
		c.ULEB() // size
	}
}

func (t *lineTable) index(start int) interval.Index[[2]int32] {
	var sequences []interval.Entry[[2]int32]
	t.checkpoints = make([]lineState, 0, (len(t.code)-start)/(4*checkpointStride)+4)
	for state := t.reset(start); t.advance(&state, 1, noLimit); state = t.reset(state.pos) {
		first, low := len(t.checkpoints), state.address
		for more := true; more && state.flags&flagEndSequence == 0; more = t.advance(&state, checkpointStride, noLimit) {
			t.checkpoints = append(t.checkpoints, state)
		}
		if state.flags&flagEndSequence != 0 && t.unit.data.isLive(low, state.address) {
			sequences = append(sequences, interval.Entry[[2]int32]{Start: low, End: state.address, Value: [2]int32{int32(first), int32(len(t.checkpoints))}})
		} else {
			t.checkpoints = t.checkpoints[:first]
		}
	}
	return interval.NewIndex(sequences)
}

// find returns the last row at or below address in the sequence that holds it.
func (t *lineTable) find(address uint64) (lineState, bool) {
	sequences := t.sequences()
	sequence := sequences.First(address)
	if sequence == nil {
		return lineState{}, false
	}
	checkpoints := t.checkpoints[sequence.Value[0]:sequence.Value[1]]
	after := sort.Search(len(checkpoints), func(i int) bool { return checkpoints[i].address > address })
	state := checkpoints[max(after-1, 0)]
	t.advance(&state, checkpointStride, address)
	return state, true
}

// eachRow calls visit for each row of a sequence from low up to high, the one that ends the sequence included.
func (t *lineTable) eachRow(sequence *interval.Entry[[2]int32], low, high uint64, visit func(*lineState)) {
	checkpoints := t.checkpoints[sequence.Value[0]:sequence.Value[1]]
	after := sort.Search(len(checkpoints), func(i int) bool { return checkpoints[i].address >= low })
	for state, more := checkpoints[max(after-1, 0)], true; more && state.address < high; {
		if state.address >= low {
			visit(&state)
		}
		more = state.flags&flagEndSequence == 0 && t.advance(&state, 1, noLimit)
	}
}

// path returns the full name of a file of the table, or "" if there is no such file.
func (t *lineTable) path(index uint32) string {
	if uint64(index) >= uint64(len(t.files)) {
		return ""
	}
	if known := t.paths[index].Load(); known != nil {
		return *known
	}
	file := t.files[index]
	path := cursor.PathAt(t.unit.locate(file.name, t.code))
	if path != "" && file.directory < uint64(len(t.directories)) {
		path = joinPath(cursor.PathAt(t.unit.locate(t.directories[file.directory], t.code)), path)
	}
	if path != "" && (t.version < 5 || file.directory != 0) {
		path = joinPath(t.unit.rootPath(slotCompDir), path)
	}
	t.paths[index].Store(&path)
	return path
}

// joinPath works on text alone: the paths belong to the machine that compiled the code.
func joinPath(directory, path string) string {
	isAbsolute := path[0] == '/' || strings.HasPrefix(path, `\\`) || len(path) > 2 && path[1] == ':' && (path[2] == '\\' || path[2] == '/')
	if isAbsolute || directory == "" {
		return path
	}
	return strings.TrimSuffix(directory, "/") + "/" + path
}
