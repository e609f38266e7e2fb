package jsonl

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"strconv"
	"strings"

	"github.com/go-faster/jx"

	"github.com/stackloom/stackloom/internal/format/pdb"
	"github.com/stackloom/stackloom/internal/mem"
	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/recording"
)

type kind uint8

const (
	kindSample kind = iota
	kindInterval
	kindModule
	kindThread
	kindSpan
	kindMark
)

// The keys, as bits of a set.
const (
	keyType = 1 << iota
	keyPID
	keyTID
	keyNS
	keyStack
	keyPath
	keyBase
	keySize
	keyName
	keyID
	keyStart
	keyEnd
)

const (
	wantNumber = "a whole number"
	wantHex    = `a hex string such as "0x1000"`
	wantText   = "a string"
)

// keys is in the order of the bits.
var keys = [...]badValue{
	{"type", "interval, module, thread, sample, span or mark"},
	{"pid", wantNumber},
	{"tid", wantNumber},
	{"ns", wantNumber},
	{"stack", `a list of hex strings such as "0x1000"`},
	{"path", wantText},
	{"base", wantHex},
	{"size", wantHex},
	{"name", wantText},
	{"id", wantText},
	{"start", wantNumber},
	{"end", wantNumber},
}

var kinds = [...]struct {
	name               string
	required, optional uint
}{
	kindSample:   {name: "sample", required: keyPID | keyTID | keyNS | keyStack},
	kindInterval: {name: "interval", required: keyNS},
	kindModule:   {name: "module", required: keyPID | keyPath | keyBase | keySize, optional: keyID},
	kindThread:   {name: "thread", required: keyPID | keyTID | keyName},
	kindSpan:     {name: "span", required: keyPID | keyTID | keyName | keyStart | keyEnd},
	kindMark:     {name: "mark", required: keyPID | keyTID | keyName | keyNS},
}

// An entry is one line.
type entry struct {
	ns       int64
	weight   uint64
	pid, tid int32
	stack    []byte // packed addresses
	change   recording.Change
	kind     kind
}

// A parser reads lines. It belongs to one goroutine.
type parser struct {
	decoder jx.Decoder
	stacks  []byte
	recent  map[string][]byte // stacks, so that one that repeats is kept once

	entry          entry
	keys, bad      uint // a bad one matters only if the line's type uses it
	path, name, id string
	base, size     uint64
	start, end     int64
}

func (p *parser) parse(line []byte) (entry, error) {
	const slabSize = 256 << 10
	if most := 2 * len(line); cap(p.stacks)-len(p.stacks) < most { // "0", is 4 bytes and becomes 8
		p.stacks = make([]byte, 0, max(most, slabSize))
	}
	p.decoder.ResetBytes(line)
	p.entry = entry{}
	p.keys = 0
	p.bad = 0
	p.id = ""
	if p.decoder.Next() != jx.Object {
		return entry{}, errors.New("not a JSON object")
	}
	if err := p.decoder.ObjBytes(p.field); err != nil {
		if bad, ok := errors.AsType[*badValue](err); ok {
			return entry{}, bad
		}
		return entry{}, fmt.Errorf("not valid JSON: %w", err)
	}
	// A value that is cut off ends in EOF too.
	if p.decoder.Next() != jx.Invalid || !errors.Is(p.decoder.Skip(), io.EOF) {
		return entry{}, errors.New("text after the object")
	}
	kind := &kinds[p.entry.kind]
	if bad := p.bad & (kind.required | kind.optional); bad != 0 {
		return entry{}, &keys[bits.TrailingZeros(bad)]
	}
	if missing := (kind.required | keyType) &^ p.keys; missing != 0 {
		return entry{}, fmt.Errorf("%q is missing", keys[bits.TrailingZeros(missing)].key)
	}
	err := p.complete()
	return p.entry, err
}

type badValue struct{ key, want string }

func (b *badValue) Error() string { return fmt.Sprintf("%q has to be %s", b.key, b.want) }

func (p *parser) field(d *jx.Decoder, key []byte) (err error) {
	var bit uint
	switch string(key) {
	case "type":
		bit = keyType
		err = p.kind()
	case "pid":
		bit = keyPID
		p.entry.pid, err = identifier(d)
	case "tid":
		bit = keyTID
		p.entry.tid, err = identifier(d)
	case "ns":
		bit = keyNS
		p.entry.ns, err = d.Int64()
	case "stack":
		bit = keyStack
		err = p.stack()
	case "base":
		return p.hex(keyBase, &p.base)
	case "size":
		return p.hex(keySize, &p.size)
	case "start":
		return p.number(keyStart, &p.start)
	case "end":
		return p.number(keyEnd, &p.end)
	case "path":
		return p.text(keyPath, &p.path)
	case "name":
		return p.text(keyName, &p.name)
	case "id":
		if d.Next() == jx.Null {
			return d.Skip()
		}
		return p.text(keyID, &p.id)
	default:
		return d.Skip()
	}
	p.keys |= bit
	if err != nil {
		return &keys[bits.TrailingZeros(bit)]
	}
	return nil
}

func (p *parser) text(bit uint, value *string) (err error) {
	p.keys |= bit
	if p.decoder.Next() != jx.String {
		p.bad |= bit
		return p.decoder.Skip()
	}
	*value, err = p.decoder.Str()
	return err
}

func (p *parser) hex(bit uint, value *uint64) error {
	var digits string
	err := p.text(bit, &digits)
	number, notHex := text.ParseHex(digits)
	*value = number
	if notHex != nil {
		p.bad |= bit
	}
	return err
}

func (p *parser) number(bit uint, value *int64) error {
	raw, err := p.decoder.Raw()
	number, notWhole := strconv.ParseInt(strings.TrimSpace(mem.String(raw)), 10, 64)
	*value = number
	p.keys |= bit
	if notWhole != nil {
		p.bad |= bit
	}
	return err
}

func (p *parser) kind() error {
	name, err := p.decoder.StrBytes()
	for k := range kinds {
		if strings.EqualFold(mem.String(name), kinds[k].name) {
			p.entry.kind = kind(k)
			return err
		}
	}
	return errors.ErrUnsupported
}

// identifier takes all that Windows and Linux use.
func identifier(d *jx.Decoder) (int32, error) {
	n, err := d.Int64()
	if n != int64(int32(n)) && n != int64(uint32(n)) {
		return 0, strconv.ErrRange
	}
	return int32(n), err
}

func address(d *jx.Decoder) (uint64, error) {
	digits, err := d.StrBytes()
	if err != nil {
		return 0, err
	}
	return text.ParseHex(mem.String(digits))
}

func (p *parser) stack() error {
	start := len(p.stacks)
	err := p.decoder.Arr(func(d *jx.Decoder) error {
		n, err := address(d)
		p.stacks = binary.LittleEndian.AppendUint64(p.stacks, n)
		return err
	})
	p.entry.stack = p.keepOnce(start)
	return err
}

// keepOnce returns the stack at the end of p.stacks, or drops it for an equal one that was read before.
func (p *parser) keepOnce(start int) []byte {
	const maxRecent = 1 << 15
	stack := p.stacks[start:]
	if earlier, ok := p.recent[string(stack)]; ok {
		p.stacks = p.stacks[:start]
		return earlier
	}
	if p.recent == nil || len(p.recent) == maxRecent {
		p.recent = map[string][]byte{}
	}
	p.recent[mem.String(stack)] = stack
	return stack
}

func (p *parser) complete() error {
	switch p.entry.kind {
	case kindInterval:
		if p.entry.ns <= 0 {
			return &badValue{"ns", "above 0"}
		}
	case kindThread:
		p.entry.change = &recording.Comm{Name: p.name}
	case kindModule:
		return p.completeModule()
	case kindSpan:
		return p.completeSpan()
	case kindMark:
		p.entry.change = &recording.Mark{Name: p.name}
	}
	return nil
}

func (p *parser) completeSpan() error {
	if p.end < p.start {
		return &badValue{"end", `at or after "start"`}
	}
	if overflows := p.end-p.start < 0; overflows {
		return &badValue{"end", `within 292 years of "start"`}
	}
	p.entry.ns = p.start
	p.entry.change = &recording.Span{Name: p.name, End: p.end}
	return nil
}

func (p *parser) completeModule() error {
	const longestKey = 38 // a longer one would have an age of millions
	id, isKey := pdb.ParseKey(p.id)
	isWindows := isKey && len(p.id) <= longestKey
	if !isWindows {
		var err error
		if id, err = hex.DecodeString(p.id); err != nil {
			return &badValue{"id", "a build id or a symbol store's key, in hex"}
		}
	}
	p.entry.change = &recording.Mapping{
		Start: p.base, Size: p.size, Path: p.path, Code: true,
		BuildID: id, Image: &recording.Image{Windows: isWindows},
	}
	return nil
}
