package savednames

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/symbol"
	"github.com/stackloom/stackloom/unwind"
)

// ErrDamaged reports bytes that Encode did not write.
var ErrDamaged = errors.New("they are damaged")

// The fewest bytes that each kind of item takes. They bound what a count can make the decoder allocate.
const (
	smallestModule = 16
	smallestSite   = 9
	smallestAnswer = 6
	smallestFrame  = 5
	smallestText   = 1
)

// A decoder reads what an encoder wrote. A value out of range fails the cursor, as a short read does.
type decoder struct {
	cursor.Cursor
	texts     []string
	functions []*symbol.Function
}

// Decode returns the modules by their keys. They keep nothing of data.
func Decode(data []byte) (map[Key]*Module, error) {
	if len(data) < crc32.Size {
		return nil, ErrDamaged
	}
	body, sum := data[:len(data)-crc32.Size], data[len(data)-crc32.Size:]
	if crc32.ChecksumIEEE(body) != binary.LittleEndian.Uint32(sum) {
		return nil, ErrDamaged
	}
	d := decoder{Cursor: cursor.New(body)}
	if found := d.ULEB(); found > version {
		return nil, fmt.Errorf("they are of version %d, which takes a newer stackloom", found)
	}
	modules := map[Key]*Module{}
	for range d.count(smallestModule) {
		m := d.module()
		modules[m.Key] = m
	}
	if d.Failed() {
		return nil, ErrDamaged
	}
	return modules, nil
}

// atMost reads a number that must not be above a limit.
func (d *decoder) atMost(limit int) int {
	n := d.ULEB()
	if n > uint64(limit) {
		d.Fail()
		return 0
	}
	return int(n)
}

func (d *decoder) count(smallestItem int) int { return d.atMost(d.Len() / smallestItem) }

func (d *decoder) text() string {
	if position := d.atMost(len(d.texts)); position > 0 {
		return d.texts[position-1]
	}
	text := string(d.Bytes(d.ULEB()))
	d.texts = append(d.texts, text)
	return text
}

func (d *decoder) module() *Module {
	m := &Module{Key: d.key(), Info: d.info(), CodeSum: uint32(d.ULEB())}
	d.functions = nil
	m.Sites = make([]Site, d.count(smallestSite))
	var offset cpu.FileOffset
	for i := range m.Sites {
		offset += cpu.FileOffset(d.ULEB())
		m.Sites[i] = d.site(offset)
	}
	return m
}

func (d *decoder) key() Key {
	return Key{
		Path:       d.text(),
		BuildID:    d.text(),
		Device:     d.ULEB(),
		Inode:      d.ULEB(),
		Generation: d.ULEB(),
		Place:      d.ULEB(),
	}
}

func (d *decoder) info() profile.ModuleInfo {
	info := profile.ModuleInfo{Name: d.text(), Path: d.text()}
	if id := d.text(); id != "" {
		info.ID = []byte(id)
	}
	info.Status = profile.ModuleStatus(d.atMost(int(profile.ModuleMismatch)))
	info.Reason = d.text()
	info.Remedy = d.text()
	flags := d.ULEB()
	info.Unverified = flags&moduleUnverified != 0
	info.Degraded = flags&moduleDegraded != 0
	for range d.count(smallestText) {
		info.Files = append(info.Files, d.text())
	}
	info.Functions = int(uint32(d.ULEB()))
	info.Lines = int(uint32(d.ULEB()))
	if info.Unverified && len(info.Files) == 0 {
		d.Fail()
	}
	return info
}

func (d *decoder) site(offset cpu.FileOffset) Site {
	site := Site{Offset: offset, Linkage: unwind.Linkage(d.ULEB())}
	site.Answers = make([]Answer, d.count(smallestAnswer))
	if len(site.Answers) == 0 {
		d.Fail()
	}
	for i := range site.Answers {
		site.Answers[i] = d.answer(offset)
	}
	return site
}

func (d *decoder) answer(offset cpu.FileOffset) Answer {
	answer := Answer{Since: int64(d.ULEB())}
	answer.Status = profile.NameStatus(d.atMost(int(profile.NameNotLoaded)))
	answer.Address = uint64(offset) + d.ULEB()
	answer.Start = answer.Address - d.ULEB()
	answer.Shared = d.ULEB()&answerShared != 0
	if count := d.count(smallestFrame); count > 0 {
		answer.Frames = make([]symbol.Frame, count)
	} else if answer.Status == profile.NameFound {
		d.Fail()
	}
	for i := range answer.Frames {
		answer.Frames[i] = symbol.Frame{
			Function:      d.function(),
			File:          d.text(),
			Line:          uint32(d.ULEB()),
			Column:        uint32(d.ULEB()),
			Discriminator: uint32(d.ULEB()),
		}
	}
	return answer
}

func (d *decoder) function() *symbol.Function {
	if position := d.atMost(len(d.functions)); position > 0 {
		return d.functions[position-1]
	}
	function := &symbol.Function{Name: d.text()}
	function.Origin = profile.Origin{Name: d.text(), File: d.text(), Line: uint32(d.ULEB())}
	d.functions = append(d.functions, function)
	return function
}
