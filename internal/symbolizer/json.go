package symbolizer

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// The fields are in llvm-symbolizer's order.
type jsonAnswer struct {
	Address    string     `json:",omitempty"`
	Data       *jsonData  `json:",omitempty"`
	Error      *jsonError `json:",omitempty"`
	Frame      *[0]int    `json:",omitempty"` // the local variables, of which none are known
	ModuleName string
	Symbol     []jsonFrame `json:",omitempty"`
}

type jsonError struct{ Message string }

type jsonData struct{ Name, Size, Start string }

type jsonFrame struct {
	Column, Discriminator       uint32
	FileName, FunctionName      string
	Line                        uint32
	StartAddress, StartFileName string
	StartLine                   uint32
}

func (p *printer) printJSON(r *request) {
	var answer jsonAnswer
	if r.module != nil {
		answer.ModuleName = r.module.name
	}
	if r.command != commandInvalid {
		answer.Address = fmt.Sprintf("%#x", r.address)
	}
	switch {
	case r.command == commandInvalid:
		answer.Error = &jsonError{Message: "unable to parse arguments: " + r.line}
	case r.module.err != nil:
		answer.Error = &jsonError{Message: r.module.err.Error()}
	case r.command == commandData:
		v := p.variable(r)
		answer.Data = &jsonData{Name: v.Name, Size: fmt.Sprintf("%#x", v.Size), Start: fmt.Sprintf("%#x", v.Address)}
	case r.command == commandFrame:
		answer.Frame = &[0]int{}
	default:
		for frame := range p.chain {
			answer.Symbol = append(answer.Symbol, p.jsonFrame(frame))
		}
	}
	out := bytes.NewBuffer(p.out)
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	if p.pretty {
		encoder.SetIndent("", "  ")
	}
	_ = encoder.Encode(answer) // strings and numbers into memory cannot fail
	p.out = out.Bytes()
}

func (p *printer) jsonFrame(frame int) jsonFrame {
	l := &p.chain[frame]
	j := jsonFrame{
		Column:        l.Column,
		Discriminator: l.Discriminator,
		FileName:      p.file(l.File),
		Line:          l.Line,
		StartFileName: p.file(l.DeclFile),
		StartLine:     l.DeclLine,
	}
	if p.functions {
		j.FunctionName = p.name(l.Name)
	}
	if p.hasStart(frame) {
		j.StartAddress = fmt.Sprintf("%#x", p.start)
	}
	return j
}
