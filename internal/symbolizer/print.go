package symbolizer

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/stackloom/stackloom/internal/pathname"
	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/symbol"
)

const unknown = "??"

// A printer renders answers into its own buffer.
type printer struct {
	*session
	out      []byte
	chain    []symbol.Location
	gathered []request
	// Neighbouring answers mostly repeat names and files, which spares demangling and escaping them.
	names    map[*byte]string
	lastFile [8][2]string
}

func (p *printer) print(r *request) {
	var start uint64
	if p.chain = p.chain[:0]; r.command == commandCode && r.module.Object != nil {
		p.chain, start = r.module.Lookup(p.chain, p.target(r))
	}
	found := len(p.chain) > 0
	if !found {
		p.chain = append(p.chain, symbol.Location{})
	}
	if !p.inlines {
		if p.style != styleGNU && !p.ShortNames { // LLVM pairs the innermost line with the symbol that holds it
			p.chain[0].Name = p.chain[len(p.chain)-1].Name
		}
		p.chain = p.chain[:1]
	}
	switch {
	case p.style == styleJSON:
		p.printJSON(r, start)
		return
	case r.command == commandInvalid && r.line != ",": // perf tells LLVM from GNU by whether a comma is echoed
		p.printChain(false, 0)
	case r.command == commandInvalid:
		p.out = append(append(p.out, text.Printable(r.line)...), '\n')
		return
	case r.command == commandData:
		p.printAddress(r)
		p.printVariable(r)
	case r.command == commandFrame:
		p.printAddress(r)
		p.out = append(p.out, unknown+"\n"...)
	default:
		p.printAddress(r)
		p.printChain(found, start)
	}
	if p.style == styleLLVM {
		p.out = append(p.out, '\n')
	}
}

func (p *printer) printAddress(r *request) {
	if !p.addresses {
		return
	}
	width := 1
	if p.dialect == GNU {
		width = 2 * r.module.AddressSize()
	}
	if p.out = fmt.Appendf(p.out, "0x%0*x", width, r.address); p.pretty {
		p.out = append(p.out, ": "...)
	} else {
		p.out = append(p.out, '\n')
	}
}

// name returns a function's name as it is shown, but not yet escaped.
func (p *printer) name(mangled []byte) string {
	if !p.demangle {
		return string(mangled)
	}
	name, ok := p.demangled.Load(string(mangled))
	if !ok {
		name, _ = p.demangled.LoadOrStore(string(mangled), symbol.Demangle(string(mangled)))
	}
	plain, _ := name.(string)
	return plain
}

func (p *printer) file(path string) string {
	if p.basenames {
		return pathname.Base(path)
	}
	return path
}

func (p *printer) printName(mangled []byte) {
	if len(mangled) == 0 {
		p.out = append(p.out, unknown...)
		return
	}
	name, ok := p.names[&mangled[0]]
	if !ok {
		if name = text.Printable(p.name(mangled)); p.names == nil || len(p.names) > 1<<12 {
			p.names = map[*byte]string{}
		}
		p.names[&mangled[0]] = name
	}
	p.out = append(p.out, name...)
}

func (p *printer) printChain(found bool, start uint64) {
	for i := range p.chain {
		l := &p.chain[i]
		if i > 0 && p.pretty {
			p.out = append(p.out, " (inlined by) "...)
		}
		if p.functions {
			switch p.printName(l.Name); {
			case !p.pretty:
				p.out = append(p.out, '\n')
			case !found && p.dialect == GNU:
				p.out = append(p.out, ' ')
			default:
				p.out = append(p.out, " at "...)
			}
		}
		if p.verbose {
			p.printVerbosely(l, start, i == len(p.chain)-1 && len(l.Name) > 0)
			continue
		}
		recent := &p.lastFile[(len(p.chain)-i)%len(p.lastFile)]
		if recent[0] != l.File || recent[1] == "" {
			*recent = [2]string{l.File, text.Printable(cmp.Or(p.file(l.File), unknown))}
		}
		p.out = append(append(p.out, recent[1]...), ':')
		if l.Line == 0 && found && p.dialect == GNU {
			p.out = append(p.out, '?')
		} else {
			p.out = strconv.AppendUint(p.out, uint64(l.Line), 10)
		}
		if p.style == styleLLVM {
			p.out = strconv.AppendUint(append(p.out, ':'), uint64(l.Column), 10)
		} else if l.Discriminator != 0 {
			p.out = append(strconv.AppendUint(append(p.out, " (discriminator "...), uint64(l.Discriminator), 10), ')')
		}
		p.out = append(p.out, '\n')
	}
}

func (p *printer) printVerbosely(l *symbol.Location, start uint64, outermost bool) {
	p.out = fmt.Appendf(p.out, "  Filename: %s\n", text.Printable(cmp.Or(p.file(l.File), unknown)))
	if l.DeclLine != 0 {
		p.out = fmt.Appendf(p.out, "  Function start filename: %s\n  Function start line: %d\n", text.Printable(p.file(l.DeclFile)), l.DeclLine)
	}
	if outermost {
		p.out = fmt.Appendf(p.out, "  Function start address: %#x\n", start)
	}
	if p.out = fmt.Appendf(p.out, "  Line: %d\n  Column: %d\n", l.Line, l.Column); l.Discriminator != 0 {
		p.out = fmt.Appendf(p.out, "  Discriminator: %d\n", l.Discriminator)
	}
}

func (p *printer) variable(r *request) (v symbol.Symbol) {
	if r.module.Object != nil {
		if found, ok := r.module.Variable(p.target(r)); ok {
			v, v.Name = found, p.name([]byte(found.Name))
		}
	}
	return v
}

func (p *printer) printVariable(r *request) {
	v, place := p.variable(r), unknown+":?"
	if v.Name != "" {
		if file, line := r.module.Declaration(v); file != "" {
			place = fmt.Sprintf("%s:%d", text.Printable(file), line)
		}
	}
	p.out = fmt.Appendf(p.out, "%s\n%d %d\n%s\n", text.Printable(cmp.Or(v.Name, unknown)), v.Address, v.Size, place)
}
