package unwind

import (
	"bytes"
	"errors"
	"strings"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/format/cfi"
	"github.com/stackloom/stackloom/internal/object"
	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/profile"
)

// describe finds out about the frame at a file offset, using row for storage.
// A file that vanishes meanwhile spoils only its own frames.
func (m *Module) describe(offset uint64, a *arch, row *cfi.Row) (d description) {
	err := workers.Guard(func() error {
		d = m.describeUnguarded(offset, a, row)
		return nil
	})
	if errors.Is(err, workers.ErrInternal) {
		return stopsWith(profile.InternalError)
	}
	if err != nil {
		return stopsWith(profile.BadELF)
	}
	return d
}

func (m *Module) describeUnguarded(offset uint64, a *arch, row *cfi.Row) (d description) {
	if image := m.windows(); image != nil {
		return describeWindows(image, offset, a, row)
	}
	im, address, stop := m.locate(offset)
	switch {
	case stop == profile.NoUnwindInfo && m.generated:
		return description{rule: rule{kind: ruleUnseen}}
	case stop != proceed:
		return stopsWith(stop)
	case im.arch != a.Arch:
		return stopsWith(profile.Unsupported)
	}
	d = m.fromTables(im, address, a, row)
	if a.Arch == cpu.ARM {
		defer func() { d.callPad = armCallPad(im, address) }()
	}
	// Looking at the code costs a page fault, and a trampoline is never deep inside a function.
	const longestTrampoline = 16
	if d.row != nil && !d.row.Signal && address-d.row.Start >= longestTrampoline && d.row.End-address > a.CallBack {
		return d
	}
	if signal := a.signalRowAround(im, address); signal != nil {
		d = description{row: signal}
	} else if a.startsCoroutine(a.code(im.File, address)) {
		d = stopsWith(profile.Complete)
	} else if !d.found() {
		d = m.fromCode(im, address, a)
	}
	d.beforePlanted = a.isPlanted(a.code(im.File, address+a.CallBack))
	return d
}

func (m *Module) fromTables(im *image, address uint64, a *arch, row *cfi.Row) description {
	if f, isGo := im.goFunction(address); isGo {
		return describeGo(f, address, a, row)
	}
	// Where both exist .debug_frame is the more exact, as .eh_frame need only be right at calls.
	d := fromTable(im.tables.DebugFrame(), address, row)
	if d.row == nil {
		if fromEH := fromTable(im.tables.EHFrame, address, row); fromEH.found() {
			d = fromEH
		}
	}
	if d.found() {
		return d
	}
	// Asking for the debug files may mean waiting for a download, and these two are never in them.
	if _, isStub := im.StubAt(address); isStub || im.isEntryCode(address) && len(im.tables.Exidx.Index.Data) == 0 {
		return d
	}
	for _, debug := range m.debugFiles() {
		for _, table := range [...]*cfi.Table{debug.tables.DebugFrame(), debug.tables.EHFrame} {
			if d = fromTable(table, address, row); d.found() {
				return d
			}
		}
	}
	if len(im.tables.Exidx.Index.Data) > 0 {
		return m.fromExidx(im, address, row)
	}
	return d
}

func fromTable(table *cfi.Table, address uint64, row *cfi.Row) description {
	return described(row, table, table.Row(address, row))
}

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

func (m *Module) symbolAt(im *image, address uint64) (object.Symbol, bool) {
	symbol, named := im.Symbols().Find(address)
	if !named {
		for _, debug := range m.debugFiles() {
			if symbol, named = debug.Symbols().Find(address); named {
				break
			}
		}
	}
	return symbol, named
}

// fromCode reads what it can from the instructions themselves.
func (m *Module) fromCode(im *image, address uint64, a *arch) description {
	if stub, ok := im.StubAt(address); ok {
		return description{row: new(a.leafRow(a.stubDepth(stub, address)))}
	}
	if im.isEntryCode(address) {
		return stopsWith(profile.Complete)
	}
	symbol, named := m.symbolAt(im, address)
	switch name := string(symbol.Name); {
	case a.Arch == cpu.ARM && (name == "clone" || name == "__clone"):
		return stopsWith(profile.Complete)
	case strings.HasPrefix(name, "Builtins_"): // V8's interpreter, whose handlers run in the frame of their JavaScript function
		return description{rule: rule{kind: ruleFramePointer}}
	}
	var before []byte // the function's code up to address
	if code := im.BytesAt(symbol.Address); named && address-symbol.Address <= uint64(len(code)) {
		before = code[:address-symbol.Address]
	}
	return a.inspect(a, before, im.BytesAt(address))
}

// followsCall reports whether a return address at a file offset comes after a call, if the code is at hand.
// Lenient is for a frame that will have to prove itself by a further step.
func (m *Module) followsCall(offset uint64, a *arch, lenient bool) bool {
	if m.generated { // its image, if any, has no code
		return true
	}
	follows := true
	_ = workers.Guard(func() error { // code that cannot be read proves nothing
		if image := m.windows(); image != nil {
			follows = a != amd64 && a != x86 || image.tables.Exceptions.EndsInCall(uint32(offset))
		} else if im, address, stop := m.locate(offset - 1); stop == proceed {
			const longestCall = 8
			if code := a.code(im.File, address+1-longestCall); len(code) >= longestCall {
				blanked := len(bytes.Trim(code[:longestCall], "\x00\xff")) == 0 // as in binaries cut down for a snapshot
				follows = blanked && lenient || a.endsInCall(code[:longestCall]) || a.isPlanted(code[longestCall:])
			}
		}
		return nil
	})
	return follows
}
