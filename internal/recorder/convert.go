//go:build linux && (amd64 || arm64)

package recorder

import (
	"runtime"
	"slices"
	"time"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/process"
	"github.com/stackloom/stackloom/internal/stacks"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/recording"
	"github.com/stackloom/stackloom/recording/perfdata"
	"github.com/stackloom/stackloom/unwind"
)

// A converter turns the kernel's records into those of the file.
type converter struct {
	Result
	out *perfdata.Writer
	raw bool

	decoder  *perfdata.Decoder
	table    *process.Table
	programs *programs
	mapped   *program // by the latest record that mapped code
	unwinder *unwind.Unwinder
	mender   *mender
	flushed  time.Time

	records  []recording.Record
	stack    recording.Stack
	snapshot unwind.Snapshot
	frames   []unwind.Frame
	chain    cpu.Chain
}

func newConverter(out *perfdata.Writer, events []perfdata.Event, raw bool) (*converter, error) {
	decoder, err := perfdata.NewDecoder(hostArch, events)
	if err != nil {
		return nil, err
	}
	c := &converter{out: out, raw: raw, decoder: decoder, programs: newPrograms(), unwinder: unwind.New(), mender: newMender()}
	c.table = process.NewTable()
	return c, nil
}

func (c *converter) take(raw perfdata.Raw) {
	if c.records = c.decoder.Decode(c.records[:0], raw); len(c.records) == 0 {
		c.out.Add(raw)
		return
	}
	switch r := &c.records[0]; change := r.Change.(type) {
	case nil:
		c.Samples++
		c.sample(r, raw)
	case *recording.Lost:
		c.Lost += change.Count
		c.out.Add(raw)
	case *recording.Mapping:
		c.addMapping(r.PID, change)
		if !change.Code && !c.raw { // only unwinding needs to know of data
			return
		}
		if change.Code {
			c.out.AddMapping(raw, c.mapped.id)
		} else {
			c.out.Add(raw)
		}
	case *recording.Comm:
		c.table.Rename(r.PID, r.TID, change)
		c.out.Add(raw)
	case *recording.Fork:
		c.table.Fork(r.PID, r.TID, change)
		c.out.Add(raw)
	default:
		c.out.Add(raw)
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

func (c *converter) sample(r *recording.Record, raw perfdata.Raw) {
	s, stop := &c.stack, profile.NoRegisters
	view, whole := c.table.View(c.table.Thread(r.PID, r.TID)), r.Decoder.DecodeStack(r.Payload, s)
	c.chain.Truncate(0)
	c.frames = c.frames[:0]
	switch {
	case !whole:
		stop = profile.BadSample
	case view.InExec(s):
		pc, _ := s.UserPC()
		c.chain.Instructions = append(c.chain.Instructions, pc)
		stop = profile.InExec
	case s.HasRegs:
		var result unwind.Result
		c.snapshot.Regs, c.snapshot.Stack, c.snapshot.Space = s.Regs, s.Copy, view.User
		c.frames, result = c.unwinder.Unwind(c.frames, &c.snapshot)
		stacks.FillChain(&c.chain, c.frames, hostArch)
		stop = result.Stop
	case s.User.Len() == 0: // a process that has let go of its memory
		stop = profile.Complete
	}
	note := perfdata.Note{Stop: stop, ShortCopy: s.HasRegs && s.ShortCopy}
	if rest := continuation(c.chain.Returns, s.User.Returns); stop == profile.StackTruncated && len(rest) > 0 {
		c.chain.Returns = append(c.chain.Returns, rest...)
		note = perfdata.Note{Continued: true}
		if s.Limited {
			note.Stop = profile.MaxFrames
		}
	}
	stack := perfdata.Stack{Kernel: s.Kernel, User: c.chain, Note: &note}
	lacksTables := stop == profile.NoUnwindInfo || stop == profile.BadELF || stop == profile.Unsupported
	if c.raw && lacksTables && s.User.Len() > c.chain.Len() {
		stack = perfdata.Stack{Kernel: s.Kernel, User: s.User}
	}
	id := c.out.AddSample(raw, stack)
	if !c.raw && !note.Continued {
		c.mender.see(r.TID, c.frames, stop, id)
	}
}

// flushIfDue writes what has gathered. Cut stacks wait longer, for later ones that complete them.
func (c *converter) flushIfDue(final bool) error {
	wait, room := 100*time.Millisecond, 1<<20
	if len(c.mender.waiting) > 0 {
		wait, room = time.Second, 16<<20
	}
	if !final && c.out.Pending() <= room && time.Since(c.flushed) <= wait {
		return nil
	}
	c.mender.mend(c.out)
	c.flushed = time.Now()
	return c.out.Flush()
}

var (
	hostArch   = cpu.ParseArch(runtime.GOARCH)
	hostLayout = hostArch.Layout()
)

// continuation returns what the kernel's chain of frame pointers has beyond the unwound one,
// if they agree on all callers. It lacks the first where the sampled function has no frame yet.
func continuation(unwound, linked []cpu.ReturnAddress) []cpu.ReturnAddress {
	for skipped := range 2 {
		callers := unwound[min(skipped, len(unwound)):]
		if len(callers) > 1 && len(linked) > len(callers) && slices.Equal(linked[:len(callers)], callers) {
			return linked[len(callers):]
		}
	}
	return nil
}
