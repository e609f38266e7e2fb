package dwarf

import (
	"debug/dwarf"
	"errors"
	"sort"
	"sync"
	"sync/atomic"

	"github.com/stackloom/stackloom/internal/interval"
)

// checkpointStride is the number of rows between checkpoints, which are saved states of the line program.
// Rows are not stored: running a few again costs less than writing them all out.
const checkpointStride = 16

// sharedLineBytes is allowed on top of the file's size, as after link-time optimisation
// an outside assembler gives all units one table.
const sharedLineBytes = 16 << 20

var errSharedLines = errors.New(".debug_line: too many units share their tables")

// A lineTable is the line program of one unit.
type lineTable struct {
	unit *unit
	lineProgram
	version     uint16
	start       int // of the program, in .debug_line
	directories []value
	files       []sourceFile
	paths       []atomic.Pointer[string] // joined on first use

	checkpoints []lineState
	sequences   func() interval.Index[sequence] // the program is run when they are first needed
}

// A sequence is the rows for one unbroken range of code. It has the table's checkpoints from first up to end.
type sequence struct{ first, end int32 }

func (u *unit) readLines() (*lineTable, error) {
	t := &lineTable{unit: u}
	if u.root.has(slotStmtList) && len(u.data.Line) > 0 {
		if err := t.open(u.root.number(slotStmtList)); err != nil {
			return nil, err
		}
	}
	t.paths = make([]atomic.Pointer[string], len(t.files))
	t.sequences = sync.OnceValue(t.listSequences)
	return t, nil
}

// open reads the header at an offset of .debug_line, if the budget allows it.
func (t *lineTable) open(offset uint64) error {
	d := t.unit.data
	if d.lineReads.exceeds(len(d.Line) + len(d.Info) + sharedLineBytes) {
		return errSharedLines
	}
	err := t.readHeader(offset)
	if err == nil && t.unit.root.tag == dwarf.TagPartialUnit {
		t.code = t.code[:t.start] // dwz lets thousands borrow the file names of a unit that has code
	}
	end := uint64(len(t.code))
	d.lineReads.spend(int(end - min(offset, end)))
	return err
}

// listSequences runs the whole program and saves its checkpoints.
func (t *lineTable) listSequences() interval.Index[sequence] {
	const usualRowSize = 4
	var sequences []interval.Entry[sequence]
	t.checkpoints = make([]lineState, 0, (len(t.code)-t.start)/(usualRowSize*checkpointStride)+4)
	state := t.reset(t.start)
	for t.advance(&state, 1, noLimit) {
		first := len(t.checkpoints)
		low := state.address
		for !state.endsSequence() {
			t.checkpoints = append(t.checkpoints, state)
			if !t.advance(&state, checkpointStride, noLimit) {
				break
			}
		}
		if state.endsSequence() && t.unit.data.isLive(low, state.address) {
			s := sequence{first: int32(first), end: int32(len(t.checkpoints))}
			sequences = append(sequences, interval.Entry[sequence]{Start: low, End: state.address, Value: s})
		} else {
			t.checkpoints = t.checkpoints[:first]
		}
		state = t.reset(state.pos)
	}
	return interval.NewIndex(sequences)
}

// find returns the last row at or below address in the sequence that holds it.
func (t *lineTable) find(address uint64) (lineState, bool) {
	sequences := t.sequences()
	found := sequences.First(address)
	if found == nil {
		return lineState{}, false
	}
	checkpoints := t.checkpoints[found.Value.first:found.Value.end]
	after := sort.Search(len(checkpoints), func(i int) bool { return checkpoints[i].address > address })
	state := checkpoints[max(after-1, 0)]
	t.advance(&state, checkpointStride, address)
	return state, true
}

// eachRow calls visit for each row of a sequence from low up to high, the one that ends the sequence included.
func (t *lineTable) eachRow(s sequence, low, high uint64, visit func(*lineState)) {
	checkpoints := t.checkpoints[s.first:s.end]
	after := sort.Search(len(checkpoints), func(i int) bool { return checkpoints[i].address >= low })
	state := checkpoints[max(after-1, 0)]
	for state.address < high {
		if state.address >= low {
			visit(&state)
		}
		if state.endsSequence() || !t.advance(&state, 1, noLimit) {
			return
		}
	}
}
