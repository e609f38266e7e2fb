package unwind

import (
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
func (m *Module) describe(offset cpu.FileOffset, a *arch, row *cfi.Row) (d description) {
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

func (m *Module) describeUnguarded(offset cpu.FileOffset, a *arch, row *cfi.Row) description {
	if im := m.windows(); im != nil {
		q := query{module: m, image: im, address: im.Header().Base + uint64(offset), arch: a, row: row}
		return q.fromFirstOf(windowsTables)
	}
	im, address, stop := m.locate(offset)
	switch {
	case stop == profile.NoUnwindInfo && m.generated:
		return withoutRow(ruleUnseen)
	case stop != proceed:
		return stopsWith(stop)
	case im.arch != a.Arch:
		return stopsWith(profile.Unsupported)
	}
	q := query{module: m, image: im, address: address, arch: a, row: row}
	d := q.fromFirstOf(elfTables)
	if !q.isDeepInFunction(d) { // looking at the code costs a page fault
		d = q.checkAgainstCode(d)
	}
	if a == arm {
		d.callPad = armCallPad(im, address)
	}
	return d
}

// isDeepInFunction reports whether a description rules out that a trampoline is at the address or right after it.
func (q *query) isDeepInFunction(d description) bool {
	const longestTrampoline = 16
	if d.row == nil || d.row.Signal {
		return false
	}
	return q.address-d.row.Start >= longestTrampoline && d.row.End-q.address > q.arch.CallBack
}

// checkAgainstCode overrules the tables for code that is known by its bytes, and stands in where they say nothing.
func (q *query) checkAgainstCode(d description) description {
	a := q.arch
	signal := a.signalRowAround(q.image, q.address)
	switch {
	case signal != nil:
		d = description{row: signal}
	case a.startsCoroutine(a.code(q.image.File, q.address)):
		d = stopsWith(profile.Complete)
	case !d.found():
		d = q.fromCode()
	}
	d.beforePlanted = a.isPlanted(a.code(q.image.File, q.address+a.CallBack))
	return d
}

func (m *Module) symbolAt(im *image, address uint64) (object.Symbol, bool) {
	symbol, named := im.Symbols().Find(address)
	if named {
		return symbol, true
	}
	for _, debug := range m.debugFiles() {
		symbol, named = debug.Symbols().Find(address)
		if named {
			break
		}
	}
	return symbol, named
}

// fromCode reads what it can from the instructions themselves.
func (q *query) fromCode() description {
	im := q.image
	address := q.address
	a := q.arch
	if stub, ok := im.StubAt(address); ok {
		return description{row: new(a.leafRow(a.stubDepth(stub, address)))}
	}
	if im.isEntryCode(address) {
		return stopsWith(profile.Complete)
	}
	symbol, named := q.module.symbolAt(im, address)
	name := string(symbol.Name)
	switch {
	case a == arm && (name == "clone" || name == "__clone"):
		return stopsWith(profile.Complete)
	case strings.HasPrefix(name, "Builtins_"):
		// The handlers of V8's interpreter run in the frame of their JavaScript function.
		return withoutRow(ruleFramePointer)
	}
	var before []byte // the function's code up to address
	if code := im.BytesAt(symbol.Address); named && address-symbol.Address <= uint64(len(code)) {
		before = code[:address-symbol.Address]
	}
	return a.inspect(a, before, im.BytesAt(address))
}
