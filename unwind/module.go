package unwind

import (
	"debug/elf"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/stackloom/stackloom/internal/format/gopclntab"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/format/cfi"
	elffile "github.com/stackloom/stackloom/internal/format/elf"
	"github.com/stackloom/stackloom/internal/workers"
)

// Files supplies a module's bytes when a stack first passes through it.
// They must stay valid for as long as the module is used.
type Files interface {
	// Image returns the ELF file that was mapped, or nil if it is not at hand.
	Image() []byte
	// DebugFiles returns its separate debug files, which may hold .debug_frame.
	// It is called only if the image leaves an address undescribed.
	DebugFiles() [][]byte
	// Generated reports whether the code was made at run time. Such a module's
	// offsets are addresses, and where it has no image frame pointers are followed.
	Generated() bool
}

// A Module is the unwind information of one binary, read lazily.
// Goroutines and address spaces may share it, and it needs no closing.
type Module struct {
	id    uint32
	files Files

	image      func() (*image, error)
	debugFiles func() []*image
}

var moduleCount atomic.Uint32

// NewModule returns a module whose bytes come from files.
func NewModule(files Files) *Module {
	m := &Module{id: moduleCount.Add(1), files: files}
	m.image = sync.OnceValues(func() (*image, error) { return openImage(files.Image()) })
	m.debugFiles = sync.OnceValue(func() (images []*image) {
		for _, data := range files.DebugFiles() {
			if debug, err := openImage(data); err == nil {
				images = append(images, debug)
			}
		}
		return images
	})
	return m
}

// Files returns what the module was made from.
func (m *Module) Files() Files { return m.files }

var errNoImage = errors.New("no image")

// An image is one ELF file with its unwind tables.
type image struct {
	*elffile.File
	arch       cpu.Arch
	ehFrame    *cfi.Table
	debugFrame func() *cfi.Table
	goTable    func() *gopclntab.Table
	symbols    func() *elffile.SymbolIndex
}

var machines = map[elf.Machine]cpu.Arch{elf.EM_386: cpu.X86, elf.EM_X86_64: cpu.AMD64, elf.EM_ARM: cpu.ARM, elf.EM_AARCH64: cpu.ARM64}

func openImage(data []byte) (*image, error) {
	if data == nil {
		return nil, errNoImage
	}
	file, err := elffile.Parse(data)
	if err != nil {
		return nil, err
	}
	return &image{
		File: file, arch: machines[file.Machine], ehFrame: ehFrame(file),
		symbols: sync.OnceValue(func() *elffile.SymbolIndex { return file.BestSymbols().Index() }),
		goTable: sync.OnceValue(func() *gopclntab.Table { return gopclntab.Open(file) }),
		debugFrame: sync.OnceValue(func() *cfi.Table {
			data, _ := file.Contents(file.DebugSection(".debug_frame")) // a damaged one leaves the other tables
			return cfi.NewDebugFrame(data, file.WordSize, file.LowestCodeAddress())
		}),
	}, nil
}

func ehFrame(file *elffile.File) *cfi.Table {
	var frame, header cfi.Section
	if s := file.Section(".eh_frame_hdr"); s != nil {
		header = cfi.Section{Data: file.Raw(s), Address: s.Address}
	} else if s := file.Segment(elf.PT_GNU_EH_FRAME); s != nil {
		header = cfi.Section{Data: file.BytesAt(s.Address), Address: s.Address}
	}
	if s := file.Section(".eh_frame"); s != nil {
		frame = cfi.Section{Data: file.Raw(s), Address: s.Address}
	} else if header.Data != nil {
		frame.Address = cfi.FrameAddress(header, file.WordSize)
		frame.Data = file.BytesAt(frame.Address)
	}
	return cfi.NewEHFrame(frame, header, file.WordSize)
}

// locate returns the image and the address in it of a file offset.
func (m *Module) locate(offset uint64) (*image, uint64, Stop) {
	im, err := m.image()
	switch {
	case errors.Is(err, errNoImage):
		return nil, 0, NoUnwindInfo
	case err != nil:
		return nil, 0, BadELF
	case m.files.Generated():
		return im, offset, proceed
	}
	if address, ok := im.Address(offset); ok {
		return im, address, proceed
	}
	return nil, 0, NoUnwindInfo
}

// describe finds out about the frame at a file offset, using row for storage.
// A file that vanishes meanwhile spoils only its own frames.
func (m *Module) describe(offset uint64, a *arch, row *cfi.Row) (d description) {
	if err := workers.Guard(func() error { d = m.describeUnguarded(offset, a, row); return nil }); err != nil {
		return stopsWith(BadELF)
	}
	return d
}

func (m *Module) describeUnguarded(offset uint64, a *arch, row *cfi.Row) description {
	im, address, stop := m.locate(offset)
	switch {
	case stop == NoUnwindInfo && m.files.Generated():
		return description{rule: rule{kind: ruleFramePointer}}
	case stop != proceed:
		return stopsWith(stop)
	case im.arch != a.Arch:
		return stopsWith(Unsupported)
	}
	d := m.fromTables(im, address, a, row)
	// Looking at the code costs a page fault, and a trampoline is never deep inside a function.
	const longestTrampoline = 16
	if d.row != nil && !d.row.Signal && address-d.row.Start >= longestTrampoline && d.row.End-address > a.callBack {
		return d
	}
	if signal := a.signalRowAround(im.File, address); signal != nil {
		d = description{row: signal}
	} else if !d.found() {
		d = m.fromCode(im, address, a)
	}
	d.beforeSignalReturn = a.signalRow(im.BytesAt(address+a.callBack)) != nil
	return d
}

func (m *Module) fromTables(im *image, address uint64, a *arch, row *cfi.Row) description {
	if f, isGo := im.goFunction(address); isGo {
		return describeGo(f, address, a, row)
	}
	// Where both exist .debug_frame is the more exact, as .eh_frame need only be right at calls.
	d := fromTable(im.debugFrame(), address, row)
	if d.row == nil {
		if fromEH := fromTable(im.ehFrame, address, row); fromEH.found() {
			d = fromEH
		}
	}
	if d.found() {
		return d
	}
	for _, debug := range m.debugFiles() {
		for _, table := range [...]*cfi.Table{debug.debugFrame(), debug.ehFrame} {
			if d = fromTable(table, address, row); d.found() {
				return d
			}
		}
	}
	return d
}

func fromTable(table *cfi.Table, address uint64, row *cfi.Row) description {
	switch err := table.Row(address, row); {
	case err == nil:
		return description{row: row, table: table}
	case errors.Is(err, cfi.ErrNoEntry):
		return description{}
	case errors.Is(err, cfi.ErrUnsupported):
		return stopsWith(Unsupported)
	}
	return stopsWith(BadELF)
}

// fromCode reads what it can from the instructions themselves.
func (m *Module) fromCode(im *image, address uint64, a *arch) description {
	if stub, ok := im.StubAt(address); ok {
		return description{row: new(a.leafRow(a.stubDepth(stub, address)))}
	}
	symbol, named := im.symbols().Find(address)
	if !named {
		for _, debug := range m.debugFiles() {
			if symbol, named = debug.symbols().Find(address); named {
				break
			}
		}
	}
	// The dynamic loader's entry code is assembly without unwind information, and runs past its symbol.
	const entryCodeSize = 64
	if im.Entry != 0 && (named && symbol.Address == im.Entry || symbol.Size == 0 && address-im.Entry < entryCodeSize) {
		return stopsWith(Complete)
	}
	var before []byte // the function's code up to address
	if code := im.BytesAt(symbol.Address); named && address-symbol.Address <= uint64(len(code)) {
		before = code[:address-symbol.Address]
	}
	return a.inspect(a, before, im.BytesAt(address))
}

// followsCall reports whether a return address at a file offset comes after a call, if the code is at hand.
func (m *Module) followsCall(offset uint64, a *arch) bool {
	follows := true
	_ = workers.Guard(func() error { // code that cannot be read proves nothing
		if im, address, stop := m.locate(offset - 1); stop == proceed {
			const longestCall = 8
			if code := im.BytesAt(address + 1 - longestCall); len(code) >= longestCall {
				follows = a.endsInCall(code[:longestCall]) || a.signalRow(code[longestCall:]) != nil
			}
		}
		return nil
	})
	return follows
}
