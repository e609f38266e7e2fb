package perfdata

import (
	"bytes"
	"iter"
	"math"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/recording"
)

// embedded is the symbols and files that simpleperf puts into a recording, by path.
// It is immutable once the header is read.
type embedded struct {
	symbols     map[string]func() *recording.SymbolList
	files       map[string][]byte
	unwindIndex []byte
	hasMapFiles bool
}

// The types of file in features 128 and 132.
var listKinds = []recording.ListKind{
	recording.ByAddress, recording.ForKernelModule, recording.ForELF, recording.ForBytecode, recording.ByAddress,
}

func listKind(fileType uint64) recording.ListKind {
	if fileType >= uint64(len(listKinds)) {
		return recording.ForELF
	}
	return listKinds[fileType]
}

// Symbols returns the symbols that the recording holds for a path, or nil.
func (e *embedded) Symbols(path string) *recording.SymbolList {
	if decode := e.symbols[path]; decode != nil {
		return decode()
	}
	return nil
}

// File returns a copy of a file that the recording holds, or nil.
func (e *embedded) File(path string) []byte { return bytes.Clone(e.files[path]) }

func (e *embedded) indexSymbols(feature uint64, data []byte) {
	e.symbols = map[string]func() *recording.SymbolList{}
	for c := cursor.New(data); c.More(); {
		entry := c.Bytes(uint64(c.U32()))
		path := string(cursor.UntilNUL(entry))
		decode := decodeSymbols
		if feature == featureFiles2 {
			path = string(protoField(entry, 1).bytes)
			decode = decodeProtoSymbols
		}
		e.symbols[path] = func() *recording.SymbolList { return decode(entry) }
		e.hasMapFiles = e.hasMapFiles || strings.HasSuffix(path, ".map")
	}
}

func decodeSymbols(entry []byte) *recording.SymbolList {
	c := cursor.New(entry)
	c.CString()
	list := &recording.SymbolList{Kind: listKind(uint64(c.U32())), Lowest: c.U64()}
	for count := c.U32(); count > 0 && c.More(); count-- {
		symbol := recording.Symbol{Address: c.U64(), Size: uint64(c.U32()), Name: string(c.CString())}
		list.Symbols = append(list.Symbols, symbol)
	}
	if list.Kind != recording.ForBytecode && c.Len() >= 8 {
		list.LowestAt = c.U64()
		list.HasLowestAt = list.LowestAt != math.MaxUint64
	}
	return list
}

func decodeProtoSymbols(entry []byte) *recording.SymbolList {
	const fileType, lowest, symbol, elfFile, kernelModule = 2, 3, 4, 6, 7
	list := &recording.SymbolList{Kind: listKind(0)}
	for number, v := range protoFields(entry) {
		switch number {
		case fileType:
			list.Kind = listKind(v.number)
		case lowest:
			list.Lowest = v.number
		case symbol:
			list.Symbols = append(list.Symbols, recording.Symbol{
				Address: protoField(v.bytes, 1).number,
				Size:    protoField(v.bytes, 2).number,
				Name:    string(protoField(v.bytes, 3).bytes),
			})
		case elfFile, kernelModule:
			list.LowestAt = protoField(v.bytes, 1).number
			list.HasLowestAt = list.LowestAt != math.MaxUint64
		}
	}
	return list
}

// indexFiles cuts up the files that lie one after another, by the paths and sizes of the index.
func (e *embedded) indexFiles(contents []byte) {
	e.files = map[string][]byte{}
	c := cursor.New(contents)
	for _, file := range protoFields(e.unwindIndex) {
		path := string(protoField(file.bytes, 1).bytes)
		size := protoField(file.bytes, 2).number
		e.files[path] = c.Bytes(size)
	}
}

type protoValue struct {
	number uint64
	bytes  []byte
}

func protoFields(message []byte) iter.Seq2[protowire.Number, protoValue] {
	return func(yield func(protowire.Number, protoValue) bool) {
		for {
			number, kind, size := protowire.ConsumeField(message)
			if size < 0 {
				return
			}
			var v protoValue
			body := message[protowire.SizeTag(number):size]
			switch kind {
			case protowire.VarintType:
				v.number, _ = protowire.ConsumeVarint(body)
			case protowire.BytesType:
				v.bytes, _ = protowire.ConsumeBytes(body)
			}
			message = message[size:]
			if !yield(number, v) {
				return
			}
		}
	}
}

func protoField(message []byte, wanted protowire.Number) protoValue {
	for number, v := range protoFields(message) {
		if number == wanted {
			return v
		}
	}
	return protoValue{}
}
