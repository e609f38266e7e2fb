package unwind

import (
	"errors"

	"github.com/stackloom/stackloom/internal/format/cfi"
	"github.com/stackloom/stackloom/profile"
)

// A tableKind is a kind of unwind data.
type tableKind uint8

const (
	goTable      tableKind = iota // .gopclntab, by which Go's runtime unwinds
	ownCFI                        // DWARF's call frame information, in .debug_frame or .eh_frame
	debugFileCFI                  // the same in the separate debug files
	armExidx                      // .ARM.exidx, the exception tables of 32-bit Arm
	windowsTable                  // .pdata, the exception tables of Windows
)

// The kinds that a file can have, in the order in which they are asked.
var (
	elfTables     = []tableKind{goTable, ownCFI, debugFileCFI, armExidx}
	windowsTables = []tableKind{windowsTable}
)

// A query asks for the description of the frame at one address of a module's image.
type query struct {
	module  *Module
	image   *image
	address uint64
	arch    *arch    // of the thread
	row     *cfi.Row // storage for the answer
}

// fromFirstOf returns what the first kind of table that knows the address says.
func (q *query) fromFirstOf(kinds []tableKind) description {
	for _, kind := range kinds {
		if d := q.from(kind); d.found() {
			return d
		}
	}
	return description{}
}

func (q *query) from(kind tableKind) description {
	switch kind {
	case goTable:
		return q.fromGoTable()
	case ownCFI:
		return q.fromOwnCFI()
	case debugFileCFI:
		return q.fromDebugFiles()
	case armExidx:
		return q.fromExidx()
	case windowsTable:
		return q.fromWindowsTable()
	}
	return description{}
}

// fromOwnCFI prefers .debug_frame, which is the more exact, as .eh_frame need only be right at calls.
func (q *query) fromOwnCFI() description {
	fromDebugFrame := fromTable(q.image.tables.DebugFrame(), q.address, q.row)
	if fromDebugFrame.row != nil {
		return fromDebugFrame
	}
	if fromEHFrame := fromTable(q.image.tables.EHFrame, q.address, q.row); fromEHFrame.found() {
		return fromEHFrame
	}
	return fromDebugFrame // which may say that the table is damaged
}

func (q *query) fromDebugFiles() description {
	// Asking for the debug files may mean waiting for a download, and these two are never in them.
	if q.image.isStub(q.address) || q.image.isEntryCode(q.address) && !q.image.hasExidx() {
		return description{}
	}
	for _, debug := range q.module.debugFiles() {
		for _, table := range debug.cfiTables() {
			if d := fromTable(table, q.address, q.row); d.found() {
				return d
			}
		}
	}
	return description{}
}

func (im *image) cfiTables() [2]*cfi.Table {
	return [...]*cfi.Table{im.tables.DebugFrame(), im.tables.EHFrame}
}

func (im *image) isStub(address uint64) bool {
	_, isStub := im.StubAt(address)
	return isStub
}

func fromTable(table *cfi.Table, address uint64, row *cfi.Row) description {
	return described(row, table, table.Row(address, row))
}

// described makes a description of the outcome of reading a row.
func described(row *cfi.Row, table *cfi.Table, err error) description {
	switch {
	case err == nil:
		return description{row: row, table: table}
	case errors.Is(err, cfi.ErrNoEntry):
		return description{}
	case errors.Is(err, cfi.ErrUnsupported):
		return stopsWith(profile.Unsupported)
	}
	return stopsWith(profile.BadELF)
}
