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
	requests []request // a copy of those that are being answered

	// What is known of the current request's code.
	found bool
	chain []symbol.Location // innermost first, and never empty
	start uint64            // of the outermost function

	// Neighbouring answers mostly repeat names and files, which spares demangling and escaping them.
	shownNames map[*byte]string // by where the mangled name lies
	shownFiles [8]shownFile     // by depth of inlining
}

type shownFile struct{ path, shown string }

func (p *printer) print(r *request) {
	p.lookUp(r)
	switch {
	case p.style == styleJSON:
		p.printJSON(r)
		return
	case r.command == commandInvalid && r.line == perfSentinel: // perf tells LLVM from GNU by whether it is echoed
		p.out = append(p.out, perfSentinel+"\n"...)
		return
	case r.command == commandInvalid:
		p.printChain()
	case r.command == commandData:
		p.printAddress(r)
		p.printVariable(r)
	case r.command == commandFrame:
		p.printAddress(r)
		p.out = append(p.out, unknown+"\n"...)
	default:
		p.printAddress(r)
		p.printChain()
	}
	if p.style == styleLLVM {
		p.out = append(p.out, '\n')
	}
}

// lookUp sets found, chain and start.
func (p *printer) lookUp(r *request) {
	p.chain = p.chain[:0]
	p.start = 0
	if r.command == commandCode && r.module.object != nil {
		p.chain, p.start = r.module.object.Lookup(p.chain, p.target(r))
	}
	p.found = len(p.chain) > 0
	if !p.found {
		p.chain = append(p.chain, symbol.Location{})
	}
	if !p.inlines {
		if p.style != styleGNU && !p.ShortNames { // LLVM pairs the innermost line with the symbol that holds it
			p.chain[0].Name = p.chain[len(p.chain)-1].Name
		}
		p.chain = p.chain[:1]
	}
}

// hasStart reports whether p.start is where the function of a frame starts.
func (p *printer) hasStart(frame int) bool {
	return frame == len(p.chain)-1 && len(p.chain[frame].Name) > 0
}

func (p *printer) printAddress(r *request) {
	if !p.addresses {
		return
	}
	width := 1
	if p.dialect == GNU {
		width = 2 * r.module.object.AddressSize()
	}
	p.out = fmt.Appendf(p.out, "0x%0*x", width, r.address)
	if p.pretty {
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
	name, ok := p.shownNames[&mangled[0]]
	if !ok {
		const maxShownNames = 4096
		if p.shownNames == nil || len(p.shownNames) > maxShownNames {
			p.shownNames = map[*byte]string{}
		}
		name = text.Printable(p.name(mangled))
		p.shownNames[&mangled[0]] = name
	}
	p.out = append(p.out, name...)
}

func (p *printer) printChain() {
	for frame := range p.chain {
		if frame > 0 && p.pretty {
			p.out = append(p.out, " (inlined by) "...)
		}
		if p.functions {
			p.printFunction(frame)
		}
		if p.verbose {
			p.printPlaceVerbosely(frame)
		} else {
			p.printPlace(frame)
		}
	}
}

func (p *printer) printFunction(frame int) {
	p.printName(p.chain[frame].Name)
	switch {
	case !p.pretty:
		p.out = append(p.out, '\n')
	case !p.found && p.dialect == GNU:
		p.out = append(p.out, ' ')
	default:
		p.out = append(p.out, " at "...)
	}
}

// printPlace prints file:line, and the column or the discriminator.
func (p *printer) printPlace(frame int) {
	l := &p.chain[frame]
	depth := len(p.chain) - frame
	file := &p.shownFiles[depth%len(p.shownFiles)]
	if file.path != l.File || file.shown == "" {
		*file = shownFile{path: l.File, shown: text.Printable(cmp.Or(p.file(l.File), unknown))}
	}
	out := p.out
	out = append(out, file.shown...)
	out = append(out, ':')
	if l.Line == 0 && p.found && p.dialect == GNU {
		out = append(out, '?')
	} else {
		out = strconv.AppendUint(out, uint64(l.Line), 10)
	}
	if p.style == styleLLVM {
		out = append(out, ':')
		out = strconv.AppendUint(out, uint64(l.Column), 10)
	} else if l.Discriminator != 0 {
		out = append(out, " (discriminator "...)
		out = strconv.AppendUint(out, uint64(l.Discriminator), 10)
		out = append(out, ')')
	}
	out = append(out, '\n')
	p.out = out
}

func (p *printer) printPlaceVerbosely(frame int) {
	l := &p.chain[frame]
	p.out = fmt.Appendf(p.out, "  Filename: %s\n", text.Printable(cmp.Or(p.file(l.File), unknown)))
	if l.DeclLine != 0 {
		p.out = fmt.Appendf(p.out, "  Function start filename: %s\n  Function start line: %d\n",
			text.Printable(p.file(l.DeclFile)), l.DeclLine)
	}
	if p.hasStart(frame) {
		p.out = fmt.Appendf(p.out, "  Function start address: %#x\n", p.start)
	}
	p.out = fmt.Appendf(p.out, "  Line: %d\n  Column: %d\n", l.Line, l.Column)
	if l.Discriminator != 0 {
		p.out = fmt.Appendf(p.out, "  Discriminator: %d\n", l.Discriminator)
	}
}

// variable returns the one that a request asks about, under the name to show. It is zero if there is none.
func (p *printer) variable(r *request) symbol.Symbol {
	if r.module.object == nil {
		return symbol.Symbol{}
	}
	v, ok := r.module.object.Variable(p.target(r))
	if !ok {
		return symbol.Symbol{}
	}
	v.Name = p.name([]byte(v.Name))
	return v
}

func (p *printer) printVariable(r *request) {
	v := p.variable(r)
	place := unknown + ":?"
	if v.Name != "" {
		if file, line := r.module.object.Declaration(v); file != "" {
			place = fmt.Sprintf("%s:%d", text.Printable(file), line)
		}
	}
	p.out = fmt.Appendf(p.out, "%s\n%d %d\n%s\n", text.Printable(cmp.Or(v.Name, unknown)), v.Address, v.Size, place)
}
