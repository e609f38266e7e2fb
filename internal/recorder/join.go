//go:build linux && (amd64 || arm64)

package recorder

import (
	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/stacks"
	"github.com/stackloom/stackloom/recording/perfdata"
	"github.com/stackloom/stackloom/unwind"
)

// A joiner joins cut stacks while recording, as the file keeps no stack pointers for the analysis to do it by.
type joiner struct {
	stacks  *stacks.Joiner
	callers *callerCodes
	nodes   []unwind.Node // kept for their room
}

func newJoiner() *joiner {
	return &joiner{stacks: stacks.NewJoiner(unwind.NewJoiner()), callers: newCallerCodes()}
}

// add takes a sample that was unwound from its copy, with the return addresses of its user frames.
func (j *joiner) add(sample perfdata.SampleID, tid int32, walk *stacks.Walk, returns []cpu.ReturnAddress) {
	j.nodes = j.nodes[:0]
	for i, frame := range walk.Frames[walk.FirstUser:] {
		node := unwind.Node{SP: uint32(frame.SP)}
		if i > 0 { // the innermost is never compared
			node.Code = j.callers.codeOf(caller{address: returns[i-1], site: frame.Site})
		}
		j.nodes = append(j.nodes, node)
	}
	j.stacks.Add(stacks.Unwound{Sample: int(sample), Thread: uint32(tid), Nodes: j.nodes, Stop: walk.Stop})
}

func (j *joiner) hasWaiting() bool { return j.stacks.Waiting() > 0 }

// extendWaiting gives the cut samples the callers that the stacks so far show for them.
func (j *joiner) extendWaiting(out *perfdata.Writer) {
	var addresses []cpu.ReturnAddress
	for join := range j.stacks.Joins() {
		addresses = addresses[:0]
		for _, code := range join.Callers {
			addresses = append(addresses, j.callers.byCode[code].address)
		}
		out.Extend(perfdata.SampleID(join.Sample), addresses, join.Stop)
	}
	if j.stacks.Full() {
		j.stacks.Reset()
		j.callers = newCallerCodes()
	}
}

// A caller is an address in a chain. Its site tells apart what was at one address at different times.
type caller struct {
	address cpu.ReturnAddress
	site    unwind.SiteID
}

// callerCodes numbers callers from 1, as joining compares numbers.
type callerCodes struct {
	codes  map[caller]uint32
	byCode []caller
	latest []uint32 // the code that each site had last, which spares most look-ups in the map
}

func newCallerCodes() *callerCodes {
	return &callerCodes{codes: map[caller]uint32{}, byCode: make([]caller, 1)}
}

func (cc *callerCodes) codeOf(c caller) uint32 {
	for int(c.site) >= len(cc.latest) {
		cc.latest = append(cc.latest, 0)
	}
	if code := cc.latest[c.site]; cc.byCode[code] == c {
		return code
	}
	code, known := cc.codes[c]
	if !known {
		code = uint32(len(cc.byCode))
		cc.codes[c] = code
		cc.byCode = append(cc.byCode, c)
	}
	cc.latest[c.site] = code
	return code
}
