package model

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/stackloom/stackloom/symbol"
)

// A Scope is what a filter is matched against.
type Scope uint8

// The scopes.
const (
	InBinary   Scope = 1 << iota // its path
	InFunction                   // its demangled name
	InSource                     // "file" or "file:line"
	Everywhere = InBinary | InFunction | InSource
)

// A Filter includes or excludes what matches a regular expression.
type Filter struct {
	scope   Scope
	exclude bool
	pattern *regexp.Regexp
}

// Include returns a filter that passes what matches any of the patterns, unanchored.
func Include(scope Scope, patterns ...string) (Filter, error) {
	return newFilter(scope, false, patterns)
}

// Exclude returns a filter that passes what matches none of the patterns.
func Exclude(scope Scope, patterns ...string) (Filter, error) {
	return newFilter(scope, true, patterns)
}

func newFilter(scope Scope, exclude bool, patterns []string) (Filter, error) {
	if len(patterns) == 0 || slices.Contains(patterns, "") {
		return Filter{}, errors.New("an empty pattern would match everything")
	}
	for _, pattern := range patterns {
		if _, err := regexp.Compile(pattern); err != nil { // alone, or "a)|(b" would pass
			return Filter{}, fmt.Errorf("pattern %q: %w", pattern, err)
		}
	}
	pattern, err := regexp.Compile("(?:" + strings.Join(patterns, ")|(?:") + ")")
	return Filter{scope: scope, exclude: exclude, pattern: pattern}, err
}

// Filters passes what every one of them passes; none pass everything. Goroutines may share them.
type Filters []Filter

func (fs Filters) admit(scope Scope, matches func(*regexp.Regexp) bool) bool {
	for _, f := range fs {
		if f.scope&scope != 0 && matches(f.pattern) == f.exclude {
			return false
		}
	}
	return true
}

// AdmitBinary applies the filters on binaries.
func (fs Filters) AdmitBinary(path string) bool {
	return fs.admit(InBinary, func(p *regexp.Regexp) bool { return p.MatchString(path) })
}

// Admit applies the filters on functions and on source. A mangled name is demangled first.
func (fs Filters) Admit(function, file string, line uint32) bool {
	return fs.admitFunction(function) && fs.admitSource(file, line)
}

func (fs Filters) admitFunction(name string) bool {
	return fs.admit(InFunction, func(p *regexp.Regexp) bool { return p.MatchString(symbol.Demangle(name)) })
}

func (fs Filters) admitSource(file string, line uint32) bool {
	return fs.admit(InSource, func(p *regexp.Regexp) bool {
		return p.MatchString(file) || p.MatchString(file+":"+strconv.FormatUint(uint64(line), 10))
	})
}

// Inlines returns the symbol's inlines that pass on their own function, file and line.
func (fs Filters) Inlines(s *Symbol) []Inline {
	isRejected := func(i Inline) bool { return !fs.Admit(i.Function, i.File, i.Line) }
	return slices.DeleteFunc(slices.Clone(s.Inlines), isRejected)
}

// Lines returns the symbol's rows that pass the filters on source, if its function passes.
func (fs Filters) Lines(s *Symbol) []Line {
	if !fs.admitFunction(s.Function) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(s.Lines), func(l Line) bool { return !fs.admitSource(l.File, l.Line) })
}

// InlineSymbols is Inlines as symbols, each with the range of s.
func (fs Filters) InlineSymbols(s *Symbol) (symbols []Symbol) {
	for _, i := range fs.Inlines(s) {
		symbols = append(symbols, s.derive(s.Address, i.Function, i.File, i.Line))
	}
	return symbols
}

// LineSymbols is Lines as symbols, each with the range of its row.
func (fs Filters) LineSymbols(s *Symbol) (symbols []Symbol) {
	for _, l := range fs.Lines(s) {
		symbols = append(symbols, s.derive(l.Address, s.Function, l.File, l.Line))
	}
	return symbols
}

// derive returns a symbol for a part of s, with the same entry in the symbol table.
func (s *Symbol) derive(address Range, function, file string, line uint32) Symbol {
	return Symbol{
		Name:        s.Name,
		Binding:     s.Binding,
		Visibility:  s.Visibility,
		LoadAddress: s.LoadAddress,
		Address:     address,
		Function:    function,
		File:        file,
		Line:        line,
	}
}
