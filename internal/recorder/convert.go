//go:build linux && (amd64 || arm64)

package recorder

import (
	"math/bits"
	"runtime"
	"slices"
	"time"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/process"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/recording"
	"github.com/stackloom/stackloom/recording/perfdata"
	"github.com/stackloom/stackloom/unwind"
)

// A converter turns the kernel's records into those of the file.
type converter struct {
	Result
	out       *file
	raw       bool
	registers int // in each sample
	decoder   *perfdata.Decoder
	table     *process.Table
	programs  *programs
	mapped    *program // by the latest record that mapped code
	unwinder  *unwind.Unwinder
	mender    *mender
	flushed   time.Time

	records  []recording.Record
	stack    recording.Stack
	snapshot unwind.Snapshot
	frames   []unwind.Frame
	chain    []uint64
}

func newConverter(out *file, events []*event, raw bool) *converter {
	c := &converter{out: out, raw: raw, decoder: perfdata.NewDecoder(hostArch), programs: newPrograms(), unwinder: unwind.New(), mender: newMender()}
	c.registers = bits.OnesCount64(events[0].attr.Sample_regs_user)
	for _, e := range events {
		c.decoder.AddEvent(pack(e.attr), e.ids)
	}
	c.table = process.NewTable()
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
		c.addMapping(r.PID, change)
		if !change.Code && !c.raw { // only unwinding needs to know of data
			return
		}
		if c.out.add(raw); !change.Code {
			return
		}
		// The build id takes the place of the inode, as with perf record --buildid-mmap.
		const miscAt, inodeAt, miscBuildID = 4, 40, 1 << 14
		if id := c.mapped.id; len(id) > 0 {
			var field [24]byte
			field[0] = byte(copy(field[4:], id))
			copy(c.out.pending[at+inodeAt:], field[:])
			c.out.pending[at+miscAt+1] |= miscBuildID >> 8
		}
	case *recording.Comm:
		c.table.Rename(r.PID, r.TID, change)
		c.out.add(raw)
	case *recording.Fork:
		c.table.Fork(r.PID, r.TID, change)
		c.out.add(raw)
	default:
		c.out.add(raw)
	}
}

func (c *converter) addMapping(pid int32, m *recording.Mapping) {
	if m.Size == 0 {
		return
	}
	var module *unwind.Module
	if m.Code {
		c.mapped = c.programs.of(pid, m)
		module = c.mapped.module
	}
	c.table.Map(pid, m, module)
}

func (c *converter) sample(r *recording.Record, raw []byte) {
	s, stop := &c.stack, profile.NoRegisters
	view, whole := c.table.View(c.table.Thread(r.PID, r.TID)), r.Decoder.DecodeStack(r.Payload, s)
	switch c.chain, c.frames = c.chain[:0], c.frames[:0]; {
	case !whole:
		stop = profile.BadSample
	case view.InExec(s):
		pc, _ := s.UserPC()
		c.chain, stop = append(c.chain, pc), profile.InExec
	case s.HasRegs:
		var result unwind.Result
		c.snapshot.Regs, c.snapshot.Stack, c.snapshot.Space = s.Regs, s.Copy, view.User
		c.frames, result = c.unwinder.Unwind(c.frames, &c.snapshot)
		for i, frame := range c.frames {
			c.chain = append(c.chain, frame.PC+callBack*uint64(min(i, 1)))
		}
		stop = result.Stop
	case len(s.User) == 0: // a process that has let go of its memory
		stop = profile.Complete
	}
	note := perfdata.Note{Stop: uint8(stop), ShortCopy: s.HasRegs && s.ShortCopy}
	if rest := continuation(c.chain, s.User); stop == profile.StackTruncated && len(rest) > 0 {
		c.chain = append(c.chain, rest...)
		note = perfdata.Note{Continued: true}
		if s.Limited {
			note.Stop = uint8(profile.MaxFrames)
		}
	}
	if c.raw {
		c.addRawSample(raw, stop, note)
		return
	}
	if !note.Continued {
		c.mender.see(r.TID, c.frames, stop, len(c.out.pending))
	}
	c.out.pending = appendSample(c.out.pending, raw, s.Kernel, c.chain, note.Address())
}

func (c *converter) addRawSample(raw []byte, stop profile.Stop, note perfdata.Note) {
	chain := c.chain
	address := note.Address()
	lacksTables := stop == profile.NoUnwindInfo || stop == profile.BadELF || stop == profile.Unsupported
	if lacksTables && len(c.stack.User) > len(chain) {
		chain = c.stack.User
		address = 0 // without a note, the analysis judges the chain as any of frame pointers
	}
	c.out.pending = appendRawSample(c.out.pending, raw, c.registers, c.stack.Kernel, chain, address)
}

// flushIfDue writes what has gathered. Cut stacks wait longer, for later ones that complete them.
func (c *converter) flushIfDue(final bool) {
	wait, room := 100*time.Millisecond, 1<<20
	if len(c.mender.waiting) > 0 {
		wait, room = time.Second, 16<<20
	}
	if final || len(c.out.pending) > room || time.Since(c.flushed) > wait {
		c.out.pending = c.mender.mend(c.out.pending)
		c.out.flush()
		c.flushed = time.Now()
	}
}

var (
	hostArch = cpu.ParseArch(runtime.GOARCH)
	callBack = hostArch.Layout().CallBack
)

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
