package symbolizer

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// The fields are in llvm-symbolizer's order.
type jsonAnswer struct {
	Address    string                    `json:",omitempty"`
	Data       *jsonData                 `json:",omitempty"`
	Error      *struct{ Message string } `json:",omitempty"`
	Frame      *[0]int                   `json:",omitempty"`
	ModuleName string
	Symbol     []jsonFrame `json:",omitempty"`
}

type jsonData struct{ Name, Size, Start string }

type jsonFrame struct {
	Column, Discriminator       uint32
	FileName, FunctionName      string
	Line                        uint32
	StartAddress, StartFileName string
	StartLine                   uint32
}

func (p *printer) printJSON(r *request, start uint64) {
	var answer jsonAnswer
	if r.module != nil {
		answer.ModuleName = r.module.name
	}
	if r.command != commandInvalid {
		answer.Address = fmt.Sprintf("%#x", r.address)
	}
	switch {
	case r.command == commandInvalid:
		answer.Error = &struct{ Message string }{"unable to parse arguments: " + r.line}
	case r.module.err != nil:
		answer.Error = &struct{ Message string }{r.module.err.Error()}
	case r.command == commandData:
		v := p.variable(r)
		answer.Data = &jsonData{v.Name, fmt.Sprintf("%#x", v.Size), fmt.Sprintf("%#x", v.Address)}
	case r.command == commandFrame:
		answer.Frame = &[0]int{}
	default:
		for i, l := range p.chain {
			frame := jsonFrame{Column: l.Column, Discriminator: l.Discriminator, FileName: p.file(l.File), Line: l.Line, StartFileName: p.file(l.DeclFile), StartLine: l.DeclLine}
			if p.functions {
				frame.FunctionName = p.name(l.Name)
			}
			if i == len(p.chain)-1 && len(l.Name) > 0 {
				frame.StartAddress = fmt.Sprintf("%#x", start)
			}
			answer.Symbol = append(answer.Symbol, frame)
		}
	}
	out := bytes.NewBuffer(p.out)
	encoder := json.NewEncoder(out)
	if encoder.SetEscapeHTML(false); p.pretty {
		encoder.SetIndent("", "  ")
	}
	_ = encoder.Encode(answer) // strings and numbers into memory cannot fail
	p.out = out.Bytes()
}
