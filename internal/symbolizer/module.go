package symbolizer

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/stackloom/stackloom/symbol"
)

// A module is a file that requests name. It stays open for later ones.
type module struct {
	name   string
	object *symbol.Object           // nil if it could not be opened
	err    error                    // why not
	base   uint64                   // added to each address that is asked about
	starts func() map[string]uint64 // of its functions by name, listed on first use
	warned bool
}

// open returns the file of that name or, if there is an id, the file that has it.
func (s *session) open(name string, id []byte) *module {
	if m := s.modules[name]; m != nil {
		return m
	}
	options := s.ObjectOptions
	options.ID = id
	path := name
	if id != nil {
		path = ""
	}
	m := &module{name: name, base: -s.adjustment}
	m.object, m.err = symbol.Open(s.ctx, path, options)
	if m.err == nil && s.relative {
		m.base += m.object.Base()
	}
	m.starts = sync.OnceValue(m.listStarts)
	s.modules[name] = m
	return m
}

func (m *module) close() {
	if m.object != nil {
		m.object.Close()
	}
}

// countFromSection makes addresses count from the start of a section.
func (m *module) countFromSection(name string) error {
	for _, section := range m.object.Sections() {
		if section.Name == name {
			m.base = section.Address
			return nil
		}
	}
	return fmt.Errorf("%s: there is no section %s", m.name, name)
}

func (m *module) listStarts() map[string]uint64 {
	starts := map[string]uint64{}
	functions, _ := m.object.Functions() // without them, names are just not found
	for _, f := range functions {
		starts[f.Name] = f.Address
	}
	return starts
}

// addressOf reads "function" or "function+offset".
func (m *module) addressOf(word string) (uint64, bool) {
	name, digits, hasOffset := strings.Cut(word, "+")
	offset, err := strconv.ParseUint(digits, 0, 64)
	if m.object == nil || name == "" || name == perfSentinel || hasOffset && err != nil {
		return 0, false
	}
	start, ok := m.starts()[name]
	if !ok {
		return 0, false
	}
	return start + offset, true
}

// warning says what limits the module's answers, or is empty.
func (m *module) warning(style style) string {
	if m.err != nil {
		if style == styleJSON { // each answer says it
			return ""
		}
		return m.err.Error()
	}
	problem := m.object.Problem()
	explained, isExplained := errors.AsType[*symbol.Problem](problem)
	switch {
	case problem == nil, isExplained && explained.Stripped:
		return ""
	case isExplained:
		return m.name + ": " + explained.Reason + ": " + explained.Remedy
	}
	return m.name + ": " + problem.Error() + ", so answers are missing: ask again once the file is whole"
}
