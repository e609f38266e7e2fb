package annotate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stackloom/stackloom/internal/disasm"
	"github.com/stackloom/stackloom/internal/format/debuginfo"
	"github.com/stackloom/stackloom/internal/object"
	"github.com/stackloom/stackloom/internal/reopen"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/symbol"
)

// nameWidth is the most columns that a name takes within a line.
const nameWidth = 60

// A decoder reads the function's instructions from one binary.
type decoder struct {
	*job
	module profile.ModuleID
	binary *reopen.Binary

	wanted  map[identity]bool // the annotated function, as the binary names it
	titles  map[identity]string
	byStart map[uint64]*part
	targets map[uint64]bool // of jumps
}

// An identity tells the functions of a binary apart. A name alone does not: all lambdas are "operator()".
type identity struct {
	name, originName, file string
	line                   uint32
}

func identityOf(f *debuginfo.Frame) identity {
	return identity{string(f.Name), string(f.Origin.Name), f.Origin.File, f.Origin.Line}
}

func newDecoder(j *job, module profile.ModuleID, binary *reopen.Binary) *decoder {
	return &decoder{
		job: j, module: module, binary: binary,
		wanted: map[identity]bool{}, titles: map[identity]string{},
		byStart: map[uint64]*part{}, targets: map[uint64]bool{},
	}
}

// decode adds the parts that hold the sites, and returns the sites for which it found none.
func (d *decoder) decode(sites []*site) (others []*site) {
	for _, s := range sites {
		d.learnNames(s)
	}
	for _, s := range sites {
		p := d.partAround(s.frame.Address, s)
		if p == nil || !p.attach(s, d.binary.Base+s.frame.Address) {
			others = append(others, s)
		}
	}
	for _, p := range d.byStart {
		for i := range p.Instructions {
			p.Instructions[i].IsTarget = d.targets[p.Instructions[i].Address]
		}
	}
	return others
}

// learnNames pairs the functions of a frame with those that the binary has there. The frame may lack some.
func (d *decoder) learnNames(s *site) {
	chain, _ := d.binary.Lookup(s.frame.Address)
	for depth, line := range s.frame.Lines {
		name := d.profile.Functions[line.Function].SystemName
		isSame := func(f debuginfo.Frame) bool {
			return string(f.Name) == name && (f.Line == line.Line || line.Line == 0)
		}
		at := slices.IndexFunc(chain, isSame)
		if at < 0 {
			continue
		}
		id := identityOf(&chain[at])
		chain = chain[at+1:]
		d.titles[id] = d.Catalogue.titles[line.Function]
		if slices.Contains(s.depths, depth) {
			d.wanted[id] = true
		}
	}
}

// depthIn returns the outermost place of the annotated function in an inline chain, or -1.
func (d *decoder) depthIn(chain []debuginfo.Frame) int {
	for depth := range slices.Backward(chain) {
		if d.wanted[identityOf(&chain[depth])] {
			return depth
		}
	}
	return -1
}

// partAround returns nil if nothing says where the code around an address starts and ends.
// The site is nil for a piece without samples.
func (d *decoder) partAround(address uint64, s *site) *part {
	code, ok := d.binary.CodeAround(address)
	if !ok {
		return nil
	}
	if known := d.byStart[code.Address]; known != nil {
		return known
	}
	p := &part{Part: Part{Start: code.Address, Decoded: true}}
	d.byStart[code.Address] = p
	d.parts = append(d.parts, p)
	chain, _ := d.binary.Lookup(address)
	if depth := d.depthIn(chain); depth >= 0 {
		p.Inlined = depth < len(chain)-1
	} else if s != nil { // the binary has lost its debug information since the names were saved
		p.Inlined = !d.result.Function.hasTitle(d.Catalogue.holderOf(s.frame))
	}
	p.Symbol = d.symbolOf(chain, s)
	d.fill(p, code)
	if !p.Inlined {
		d.addColdPieces(p)
	}
	return p
}

// symbolOf keeps the suffix that tells a clone from the others.
func (d *decoder) symbolOf(chain []debuginfo.Frame, s *site) string {
	if len(chain) == 0 || len(chain[len(chain)-1].Name) == 0 {
		return d.Catalogue.holderOf(s.frame)
	}
	holder := &chain[len(chain)-1]
	if name := string(holder.Name); withoutPieceSuffix(name) != name {
		return symbol.Demangle(name)
	}
	return d.titleOf(holder)
}

func (d *decoder) fill(p *part, code object.Code) {
	name := func(address uint64) string {
		if offset := address - code.Address; offset > 0 && offset < uint64(len(code.Bytes)) {
			return "" // the address is that of a row
		}
		return d.nameOf(address - d.binary.Base)
	}
	for _, instruction := range disasm.Decode(code, name) {
		if instruction.Kind == disasm.Jump || instruction.Kind == disasm.Branch {
			d.targets[instruction.Target] = true
		}
		address := instruction.Address - d.binary.Base
		chain, _ := d.binary.Lookup(address)
		depth := d.depthIn(chain)
		switch {
		case depth >= 0:
			chain = chain[:depth+1]
		case p.Inlined && len(chain) > 0 && chain[0].File != "" && len(d.wanted) > 0:
			continue
		}
		positions := d.positionsIn(chain)
		if depth >= 0 {
			d.fileOf(positions[0].File, d.module, address).line(positions[0].Line)
		}
		p.add(Instruction{Instruction: instruction, Positions: positions})
	}
}

// addColdPieces follows the jumps to code that the compiler moved away as seldom run, and that may have no samples.
func (d *decoder) addColdPieces(p *part) {
	for _, instruction := range p.Instructions {
		isJump := instruction.Kind == disasm.Jump || instruction.Kind == disasm.Branch
		if !isJump || instruction.Target == 0 || p.indexOf(instruction.Target) >= 0 {
			continue
		}
		address := instruction.Target - d.binary.Base
		chain, _ := d.binary.Lookup(address)
		if len(chain) == 0 {
			continue
		}
		holder := &chain[len(chain)-1]
		name := symbol.Demangle(string(holder.Name))
		if strings.Contains(name, ".cold") && withoutPieceSuffix(name) != name {
			d.wanted[identityOf(holder)] = true
			d.partAround(address, nil)
		}
	}
}

func (d *decoder) positionsIn(chain []debuginfo.Frame) (positions []Position) {
	for depth := range slices.Backward(chain) {
		frame := &chain[depth]
		positions = append(positions, Position{d.titleOf(frame), frame.File, frame.Line})
	}
	return positions
}

// titleOf also knows the functions that have no samples, and so are not in the profile.
func (d *decoder) titleOf(frame *debuginfo.Frame) string {
	id := identityOf(frame)
	title, isKnown := d.titles[id]
	if !isKnown {
		title, isKnown = d.Catalogue.titleOfSymbol[id.name]
	}
	if !isKnown {
		function := symbol.Function{Name: id.name, Origin: profile.Origin{Name: id.originName}}
		title = function.Demangled()
	}
	d.titles[id] = title
	return title
}

// nameOf names what an instruction leads or refers to.
func (d *decoder) nameOf(address uint64) string {
	var title string
	chain, start := d.binary.Lookup(address)
	if len(chain) > 0 && len(chain[len(chain)-1].Name) > 0 {
		title = d.titleOf(&chain[len(chain)-1])
	} else if variable, ok := d.binary.Variable(address); ok {
		title = symbol.Demangle(variable.Name)
		start = variable.Address
	} else if start != 0 {
		title = d.profile.UnnamedTitle(&profile.Frame{Module: d.module, Address: address, Start: start})
	}
	name := d.Catalogue.ShortName(title, nameWidth)
	if title != "" && address > start {
		name += fmt.Sprintf("+%#x", address-start)
	}
	return name
}
