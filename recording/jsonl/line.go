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

	"github.com/stackloom/stackloom/internal/text"

	"github.com/go-faster/jx"

	"github.com/stackloom/stackloom/internal/format/pdb"
	"github.com/stackloom/stackloom/internal/mem"
	"github.com/stackloom/stackloom/recording"
)

type kind uint8

const (
	kindSample kind = iota
	kindInterval
	kindModule
	kindThread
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
)

var keyNames = []string{"type", "pid", "tid", "ns", "stack", "path", "base", "size", "name", "id"}

var kinds = [...]struct {
	name     string
	required uint
}{
	{"sample", keyPID | keyTID | keyNS | keyStack}, {"interval", keyNS},
	{"module", keyPID | keyPath | keyBase | keySize}, {"thread", keyPID | keyTID | keyName},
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

	entry      entry
	keys       uint
	text, id   string
	base, size uint64
}

func (p *parser) parse(line []byte) (entry, error) {
	const slabSize = 256 << 10
	if most := 2 * len(line); cap(p.stacks)-len(p.stacks) < most { // "0", is 4 bytes and becomes 8
		p.stacks = make([]byte, 0, max(most, slabSize))
	}
	p.decoder.ResetBytes(line)
	p.entry, p.keys, p.id = entry{}, 0, ""
	if p.decoder.Next() != jx.Object {
		return entry{}, errors.New("not a JSON object")
	}
	if err := p.decoder.ObjBytes(p.field); err != nil {
		if bad, ok := errors.AsType[*badValue](err); ok {
			return entry{}, bad
		}
		return entry{}, fmt.Errorf("not valid JSON: %w", err)
	}
	if !errors.Is(p.decoder.Skip(), io.EOF) {
		return entry{}, errors.New("text after the object")
	}
	if missing := (kinds[p.entry.kind].required | keyType) &^ p.keys; missing != 0 {
		return entry{}, fmt.Errorf("%q is missing", keyNames[bits.TrailingZeros(missing)])
	}
	return p.entry, p.complete()
}

type badValue struct{ key, want string }

func (b *badValue) Error() string { return fmt.Sprintf("%q has to be %s", b.key, b.want) }

func (p *parser) field(d *jx.Decoder, key []byte) (err error) {
	const wantNumber, wantHex, wantText = "a whole number", `a hex string such as "0x1000"`, "a string"
	var bit uint
	var want string
	switch string(key) {
	case "type":
		bit, want, err = keyType, "interval, module, thread or sample", p.kind()
	case "pid":
		bit, want = keyPID, wantNumber
		p.entry.pid, err = identifier(d)
	case "tid":
		bit, want = keyTID, wantNumber
		p.entry.tid, err = identifier(d)
	case "ns":
		bit, want = keyNS, wantNumber
		p.entry.ns, err = d.Int64()
	case "stack":
		bit, want, err = keyStack, `a list of hex strings such as "0x1000"`, p.stack()
	case "base":
		bit, want = keyBase, wantHex
		p.base, err = address(d)
	case "size":
		bit, want = keySize, wantHex
		p.size, err = address(d)
	case "path":
		bit, want = keyPath, wantText
		p.text, err = d.Str()
	case "name":
		if bit, want = keyName, wantText; p.keys&keyPath != 0 {
			return d.Skip()
		}
		p.text, err = d.Str()
	case "id":
		if bit, want = keyID, wantText; d.Next() == jx.Null {
			return d.Skip()
		}
		p.id, err = d.Str()
	default:
		return d.Skip()
	}
	if p.keys |= bit; err != nil {
		return &badValue{string(key), want}
	}
	return nil
}

func (p *parser) kind() error {
	name, err := p.decoder.StrBytes()
	for k := range kinds {
		if p.entry.kind = kind(k); strings.EqualFold(mem.String(name), kinds[k].name) {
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
	p.entry.stack = p.stacks[start:]
	return err
}

func (p *parser) complete() error {
	switch p.entry.kind {
	case kindInterval:
		if p.entry.ns <= 0 {
			return &badValue{"ns", "above 0"}
		}
	case kindThread:
		p.entry.change = &recording.Comm{Name: p.text}
	case kindModule:
		m := &recording.Mapping{Start: p.base, Size: p.size, Path: p.text, Code: true, Image: &recording.Image{}}
		const longestKey = 38 // a longer one would have an age of millions
		var err error
		if id, isKey := pdb.ParseKey(p.id); isKey && len(p.id) <= longestKey {
			m.BuildID, m.Image.Windows = id, true
		} else if m.BuildID, err = hex.DecodeString(p.id); err != nil {
			return &badValue{"id", "a build id or a symbol store's key, in hex"}
		}
		p.entry.change = m
	}
	return nil
}
