package model

import (
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/symbol"
)

type jsonSymbol struct {
	Address     Range    `json:"address"`
	LoadAddress uint64   `json:"load_address"`
	Line        uint32   `json:"line"`
	Function    string   `json:"func"`
	File        string   `json:"file"`
	Inlines     []Inline `json:"inlines"`
	Lines       []Line   `json:"dwarf_info"`
	Demangled   string   `json:"dfunc"`
	Name        string   `json:"name"`
	Binding     string   `json:"binding"`
	Visibility  string   `json:"visibility"`
	Breakpoints []uint64 `json:"breakpoints"`
	Shared      bool     `json:"shared,omitempty"`
}

// The names of ELF's bindings and visibilities, by value.
var (
	bindings = []string{
		"local", "global", "weak", "3", "4", "5", "6", "7", "8", "9", "unique", "11", "12", "13", "14", "15",
	}
	visibilities = []string{"default", "internal", "hidden", "protected"}
)

func toJSON(s *Symbol) jsonSymbol {
	return jsonSymbol{
		Address:     s.Address,
		LoadAddress: s.LoadAddress,
		Line:        s.Line,
		Function:    s.Function,
		File:        s.File,
		Inlines:     emptyIfNil(s.Inlines),
		Lines:       emptyIfNil(s.Lines),
		Demangled:   symbol.Demangle(s.Function),
		Name:        s.Name,
		Binding:     bindings[s.Binding&15],
		Visibility:  visibilities[s.Visibility&3],
		Breakpoints: emptyIfNil(s.Breakpoints),
		Shared:      s.Shared,
	}
}

func fromJSON(j *jsonSymbol) (Symbol, error) {
	binding := slices.Index(bindings, strings.ToLower(j.Binding))
	visibility := slices.Index(visibilities, strings.ToLower(j.Visibility))
	if binding < 0 || visibility < 0 || !j.Address.Valid() {
		return Symbol{}, errors.New("its binding, visibility or address range is invalid")
	}
	return Symbol{
		Name:        cmp.Or(j.Name, j.Function),
		Binding:     elf.SymBind(binding),
		Visibility:  elf.SymVis(visibility),
		Address:     j.Address,
		LoadAddress: j.LoadAddress,
		Function:    j.Function,
		File:        j.File,
		Line:        j.Line,
		Shared:      j.Shared,
		Inlines:     cloneOrNil(j.Inlines),
		Lines:       cloneOrNil(j.Lines),
		Breakpoints: cloneOrNil(j.Breakpoints),
	}, nil
}

// cloneOrNil sheds the spare room that decoding leaves in a list.
func cloneOrNil[T any](list []T) []T { return append([]T(nil), list...) }

// emptyIfNil makes a list appear as [] rather than null.
func emptyIfNil[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

// WriteJSON writes an array of symbols, one to a line unless it is indented.
func WriteJSON(w io.Writer, symbols []Symbol, indented bool) error {
	if len(symbols) == 0 {
		_, err := io.WriteString(w, "[]\n")
		return err
	}
	const symbolsPerChunk = 64
	chunks := slices.Collect(slices.Chunk(symbols, symbolsPerChunk))
	encode := func(n int, out *bytes.Buffer) error {
		if n == 0 {
			out.WriteString("[\n")
		} else {
			out.WriteString(",\n")
		}
		return encodeElements(out, chunks[n], indented)
	}
	write := func(out *bytes.Buffer) error {
		_, err := out.WriteTo(w)
		return err
	}
	if err := workers.Ordered(len(chunks), encode, write); err != nil {
		return err
	}
	_, err := io.WriteString(w, "\n]\n")
	return err
}

// encodeElements writes symbols with commas between them.
func encodeElements(out *bytes.Buffer, symbols []Symbol, indented bool) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	if indented {
		encoder.SetIndent("", "  ")
	}
	for i := range symbols {
		if i > 0 {
			out.WriteString(",\n")
		}
		if err := encoder.Encode(toJSON(&symbols[i])); err != nil {
			return err
		}
		out.Truncate(out.Len() - 1) // the encoder's newline
	}
	return nil
}

// ReadJSON reads what WriteJSON wrote. Name, binding, visibility and breakpoints may be left out.
func ReadJSON(r io.Reader) (symbols []Symbol, err error) {
	decoder := json.NewDecoder(r)
	if token, err := decoder.Token(); err != nil || token != json.Delim('[') {
		return nil, errors.New("not a JSON array of symbols")
	}
	for decoder.More() {
		j := jsonSymbol{Binding: "global", Visibility: "default"}
		if err := decoder.Decode(&j); err != nil {
			return nil, fmt.Errorf("symbol %d: %w", len(symbols)+1, err)
		}
		s, err := fromJSON(&j)
		if err != nil {
			return nil, fmt.Errorf("symbol %d: %w", len(symbols)+1, err)
		}
		symbols = append(symbols, s)
	}
	if _, err := decoder.Token(); err != nil {
		return nil, fmt.Errorf("after symbol %d: %w", len(symbols), err)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("after symbol %d: more follows the end of the array", len(symbols))
	}
	return symbols, nil
}
