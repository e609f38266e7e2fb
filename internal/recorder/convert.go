//go:build linux && (amd64 || arm64)

package recorder

import (
	"encoding/binary"
	"runtime"
	"slices"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/process"
	"github.com/stackloom/stackloom/recording"
	"github.com/stackloom/stackloom/recording/perfdata"
	"github.com/stackloom/stackloom/unwind"
)

// A converter turns the kernel's records into those of the file.
type converter struct {
	Result
	out      *file
	raw      bool
	decoder  *perfdata.Decoder
	table    *process.Table
	programs programs
	unwinder *unwind.Unwinder

	records  []recording.Record
	stack    recording.Stack
	snapshot unwind.Snapshot
	frames   []unwind.Frame
	chain    []uint64
}

func newConverter(out *file, events []*event, raw bool) *converter {
	c := &converter{out: out, raw: raw, decoder: perfdata.NewDecoder(cpu.ParseArch(map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[runtime.GOARCH])), programs: programs{}, unwinder: unwind.New()}
	for _, e := range events {
		c.decoder.AddEvent(pack(e.attr), e.ids)
	}
	c.table = process.NewTable(func(r *recording.Record, m *recording.Mapping) *unwind.Module { return c.programs.of(r.PID, m).module })
	return c
}

func (c *converter) take(raw []byte) {
	at := len(c.out.pending)
	if c.records = c.decoder.Decode(c.records[:0], raw); len(c.records) == 0 {
		c.out.add(raw)
		return
	}
	switch r := &c.records[0]; change := r.Change.(type) {
	case nil:
		c.Samples++
		c.sample(r, raw)
	case *recording.Lost:
		c.Lost += change.Count
		c.out.add(raw)
	case *recording.Mapping:
		if c.table.Apply(r); !change.Code && !c.raw { // only unwinding needs to know of data
			return
		}
		if c.out.add(raw); !change.Code {
			return
		}
		// The build id takes the place of the inode, as with perf record --buildid-mmap.
		const miscAt, inodeAt, miscBuildID = 4, 40, 1 << 14
		if id := c.programs.of(r.PID, change).id; len(id) > 0 {
			var field [24]byte
			field[0] = byte(copy(field[4:], id))
			copy(c.out.pending[at+inodeAt:], field[:])
			c.out.pending[at+miscAt+1] |= miscBuildID >> 8
		}
	default:
		c.table.Apply(r)
		c.out.add(raw)
	}
}

func (c *converter) sample(r *recording.Record, raw []byte) {
	s, stop := &c.stack, unwind.NoRegisters
	if c.chain = c.chain[:0]; r.Decoder.DecodeStack(r.Payload, s) && s.HasRegs {
		var result unwind.Result
		c.snapshot.Regs, c.snapshot.Stack, c.snapshot.Space = s.Regs, s.Copy, c.table.Space(r.PID)
		c.frames, result = c.unwinder.Unwind(c.frames[:0], &c.snapshot)
		for i, frame := range c.frames {
			c.chain = append(c.chain, frame.PC+callBack*uint64(min(i, 1)))
		}
		stop = result.Stop
	} else if len(s.User) == 0 { // a process that has let go of its memory
		stop = unwind.Complete
	}
	if c.raw {
		c.out.add(raw)
		return
	}
	note := perfdata.StopNote(uint8(stop), s.HasRegs && s.ShortCopy)
	if stop == unwind.StackTruncated {
		if rest := continuation(c.chain, s.User); len(rest) > 0 {
			c.chain, note = append(c.chain, rest...), 0 // the analysis judges it as any chain of frame pointers
		}
	}
	c.write(raw, note)
}

// callBack is how far the unwinder moves a return address back.
var callBack = map[string]uint64{"amd64": 1, "arm64": 4}[runtime.GOARCH]

// continuation returns what the kernel's chain of frame pointers has beyond the unwound one,
// if they agree on all callers. It lacks the first where the sampled function has no frame yet.
func continuation(unwound, linked []uint64) []uint64 {
	for skipped := range 2 {
		if callers := unwound[min(1+skipped, len(unwound)):]; len(callers) > 1 && len(linked) > len(callers) && slices.Equal(linked[1:1+len(callers)], callers) {
			return linked[1+len(callers):]
		}
	}
	return nil
}

func (c *converter) write(raw []byte, note uint64) {
	const contextKernel, contextUser, sizeAt, mostFrames = 1<<64 - 128, 1<<64 - 512, 6, 4000
	le, at := binary.LittleEndian, len(c.out.pending)
	c.out.add(raw[:sampleChainAt+8])
	out := c.out.pending
	part := func(context uint64, addresses []uint64) {
		if len(addresses) > 0 {
			out = le.AppendUint64(out, context)
		}
		for _, address := range addresses[:min(len(addresses), mostFrames)] {
			out = le.AppendUint64(out, address)
		}
	}
	part(contextKernel, c.stack.Kernel)
	part(contextUser, c.chain)
	le.PutUint16(out[at+sizeAt:], uint16(len(out)-at))
	le.PutUint64(out[at+sampleAddrAt:], note)
	le.PutUint64(out[at+sampleChainAt:], uint64(len(out)-at-sampleChainAt-8)/8)
	c.out.pending = out
}
