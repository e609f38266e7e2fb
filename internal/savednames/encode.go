package savednames

import (
	"encoding/binary"
	"hash/crc32"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/symbol"
)

// version changes only when a reader of the last one could not go on.
const version = 1

// Bits of a module's and of an answer's flags.
const (
	moduleUnverified = 1
	moduleDegraded   = 2
	answerShared     = 1
)

// An encoder writes numbers as varints. A text or a function is written out where it is first used,
// after a 0, and later as its position among those, counted from 1.
type encoder struct {
	out       []byte
	texts     map[string]uint64
	functions map[*symbol.Function]uint64
}

// Encode returns the bytes of the modules.
func Encode(modules []*Module) []byte {
	e := encoder{texts: map[string]uint64{}}
	e.number(version)
	e.count(len(modules))
	for _, m := range modules {
		e.module(m)
	}
	return binary.LittleEndian.AppendUint32(e.out, crc32.ChecksumIEEE(e.out))
}

func (e *encoder) number(n uint64) { e.out = binary.AppendUvarint(e.out, n) }

func (e *encoder) count(n int) { e.number(uint64(n)) }

func flag(bit uint64, set bool) uint64 {
	if set {
		return bit
	}
	return 0
}

func (e *encoder) text(text string) {
	position := e.texts[text]
	e.number(position)
	if position == 0 {
		e.count(len(text))
		e.out = append(e.out, text...)
		e.texts[text] = uint64(len(e.texts) + 1)
	}
}

func (e *encoder) module(m *Module) {
	e.key(m.Key)
	e.info(m.Info)
	e.number(uint64(m.CodeSum))
	e.functions = map[*symbol.Function]uint64{}
	e.count(len(m.Sites))
	var previous cpu.FileOffset
	for i := range m.Sites {
		site := &m.Sites[i]
		e.number(uint64(site.Offset - previous))
		e.number(uint64(site.Linkage))
		e.count(len(site.Answers))
		for _, answer := range site.Answers {
			e.answer(answer, site.Offset)
		}
		previous = site.Offset
	}
}

func (e *encoder) key(key Key) {
	e.text(key.Path)
	e.text(key.BuildID)
	e.number(key.Device)
	e.number(key.Inode)
	e.number(key.Generation)
	e.number(key.Place)
}

func (e *encoder) info(info profile.ModuleInfo) {
	e.text(info.Name)
	e.text(info.Path)
	e.text(string(info.ID))
	e.number(uint64(info.Status))
	e.text(info.Reason)
	e.text(info.Remedy)
	e.number(flag(moduleUnverified, info.Unverified) | flag(moduleDegraded, info.Degraded))
	e.count(len(info.Files))
	for _, file := range info.Files {
		e.text(file)
	}
	e.count(info.Functions)
	e.count(info.Lines)
}

func (e *encoder) answer(answer Answer, offset cpu.FileOffset) {
	e.number(uint64(answer.Since))
	e.number(uint64(answer.Status))
	e.number(answer.Address - uint64(offset))
	e.number(answer.Address - answer.Start)
	e.number(flag(answerShared, answer.Shared))
	e.count(len(answer.Frames))
	for _, frame := range answer.Frames {
		e.function(frame.Function)
		e.text(frame.File)
		e.number(uint64(frame.Line))
		e.number(uint64(frame.Column))
		e.number(uint64(frame.Discriminator))
	}
}

func (e *encoder) function(function *symbol.Function) {
	position := e.functions[function]
	e.number(position)
	if position == 0 {
		e.text(function.Name)
		e.text(function.Origin.Name)
		e.text(function.Origin.File)
		e.number(uint64(function.Origin.Line))
		e.functions[function] = uint64(len(e.functions) + 1)
	}
}
