//go:build linux && (amd64 || arm64)

package recorder

import (
	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/recording/perfdata"
	"github.com/stackloom/stackloom/unwind"
)

// A mender joins cut stacks while recording, as the file keeps no stack pointers for the analysis to do it by.
type mender struct {
	joiner  *unwind.Joiner
	waiting []cutSample

	codes     map[place]uint32
	lastCodes []uint32 // by site
	places    []place  // by code
	nodes     []unwind.Node
}

// A place is a frame's code. Its site tells apart what was at one address at different times.
type place struct {
	pc   cpu.InstructionAddress
	site unwind.SiteID
}

// A cutSample lies among the records that are still to be written.
type cutSample struct {
	at     perfdata.SampleID
	frames int
	seen   unwind.Seen
}

func newMender() *mender {
	return &mender{joiner: unwind.NewJoiner(), codes: map[place]uint32{}, places: []place{{}}}
}

// see takes a stack. If it was cut, its record is the one at that offset.
func (m *mender) see(tid int32, frames []unwind.Frame, stop profile.Stop, at perfdata.SampleID) {
	m.nodes = m.nodes[:0]
	for i, frame := range frames {
		node := unwind.Node{SP: uint32(frame.SP)}
		if i > 0 { // the innermost is never compared
			node.Code = m.codeOf(place{frame.Instruction(), frame.Site})
		}
		m.nodes = append(m.nodes, node)
	}
	if seen := m.joiner.Add(uint32(tid), m.nodes, stop == profile.Complete); seen != 0 && stop == profile.StackTruncated {
		m.waiting = append(m.waiting, cutSample{at, len(frames), seen})
	}
}

func (m *mender) codeOf(p place) uint32 {
	for int(p.site) >= len(m.lastCodes) {
		m.lastCodes = append(m.lastCodes, 0)
	}
	code := m.lastCodes[p.site]
	if m.places[code] != p {
		if code = m.codes[p]; code == 0 {
			code, m.places = uint32(len(m.places)), append(m.places, p)
			m.codes[p] = code
		}
		m.lastCodes[p.site] = code
	}
	return code
}

// mend returns the records with the callers that the stacks so far show for the cut ones.
func (m *mender) mend(out *perfdata.Writer) {
	var codes []uint32
	var callers []cpu.ReturnAddress
	for _, cut := range m.waiting {
		var stop profile.Stop
		if codes, stop = m.joiner.Join(codes[:0], cut.seen, cut.frames); stop == profile.StackTruncated {
			continue
		}
		callers = callers[:0]
		for _, code := range codes {
			callers = append(callers, hostLayout.ReturnFrom(m.places[code].pc))
		}
		out.Extend(cut.at, callers, stop)
	}
	if m.waiting = m.waiting[:0]; m.joiner.Full() {
		*m = *newMender()
	}
}
