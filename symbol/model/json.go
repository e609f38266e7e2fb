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

var (
	bindings     = []string{"local", "global", "weak", "3", "4", "5", "6", "7", "8", "9", "unique", "11", "12", "13", "14", "15"}
	visibilities = []string{"default", "internal", "hidden", "protected"}
)

func notNull[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

// WriteJSON writes an array of symbols, one to a line unless it is indented.
func WriteJSON(w io.Writer, symbols []Symbol, indented bool) error {
	const run = 64
	separator := "[\n"
	err := workers.Ordered((len(symbols)+run-1)/run, func(n int, out *bytes.Buffer) error {
		encoder := json.NewEncoder(out)
		if encoder.SetEscapeHTML(false); indented {
			encoder.SetIndent("", "  ")
		}
		for i, s := range symbols[n*run : min(len(symbols), (n+1)*run)] {
			if i > 0 {
				out.WriteString(",\n")
			}
			if err := encoder.Encode(jsonSymbol{
				s.Address, s.LoadAddress, s.Line, s.Function, s.File, notNull(s.Inlines), notNull(s.Lines), symbol.Demangle(s.Function),
				s.Name, bindings[s.Binding&15], visibilities[s.Visibility&3], notNull(s.Breakpoints), s.Shared,
			}); err != nil {
				return err
			}
			out.Truncate(out.Len() - 1) // the encoder's newline
		}
		return nil
	}, func(out *bytes.Buffer) error {
		_, err := io.Copy(w, io.MultiReader(bytes.NewBufferString(separator), out))
		separator = ",\n"
		return err
	})
	if err != nil {
		return err
	}
	if len(symbols) == 0 {
		_, err = io.WriteString(w, "[]\n")
	} else {
		_, err = io.WriteString(w, "\n]\n")
	}
	return err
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
		binding, visibility := slices.Index(bindings, strings.ToLower(j.Binding)), slices.Index(visibilities, strings.ToLower(j.Visibility))
		if binding < 0 || visibility < 0 || !j.Address.Valid() {
			return nil, fmt.Errorf("symbol %d: its binding, visibility or address range is invalid", len(symbols)+1)
		}
		symbols = append(symbols, Symbol{
			cmp.Or(j.Name, j.Function), elf.SymBind(binding), elf.SymVis(visibility), j.Address, j.LoadAddress, j.Function, j.File, j.Line, j.Shared,
			append([]Inline(nil), j.Inlines...), append([]Line(nil), j.Lines...), append([]uint64(nil), j.Breakpoints...),
		})
	}
	if _, err := decoder.Token(); err != nil {
		return nil, fmt.Errorf("after symbol %d: %w", len(symbols), err)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("after symbol %d: more follows the end of the array", len(symbols))
	}
	return symbols, nil
}
