//go:build linux && (amd64 || arm64)

package recorder

import (
	"context"
	"runtime"
	"time"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/modules"
	"github.com/stackloom/stackloom/internal/resolve"
	"github.com/stackloom/stackloom/internal/stacks"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/recording"
	"github.com/stackloom/stackloom/recording/perfdata"
	"github.com/stackloom/stackloom/unwind"
)

// A converter turns the kernel's records into those of the file.
type converter struct {
	samples, lost uint64

	out      *perfdata.Writer
	form     perfdata.Form
	flushed  time.Time
	decoder  *perfdata.Decoder
	programs *programs
	resolver *resolve.Resolver
	modules  *modules.Table
	machine  *modules.Machine
	walker   *stacks.Walker
	joiner   *joiner

	// These are of the latest record, and kept for their room.
	records []recording.Record
	stack   recording.Stack
	chain   cpu.Chain
	note    perfdata.Note
}

func newConverter(out *perfdata.Writer, events []perfdata.Event, form perfdata.Form) (*converter, error) {
	arch := cpu.ParseArch(runtime.GOARCH)
	decoder, err := perfdata.NewDecoder(arch, events)
	if err != nil {
		return nil, err
	}
	resolver := resolve.New(context.Background(), resolve.Options{})
	table := modules.NewTable(resolver, modules.Options{UnwindOnly: true})
	noBuildID := func(string) []byte { return nil } // they are read from the files that are mapped
	return &converter{
		out:      out,
		form:     form,
		decoder:  decoder,
		programs: newPrograms(),
		resolver: resolver,
		modules:  table,
		machine:  table.NewMachine(recording.Info{Arch: arch, BuildID: noBuildID}),
		walker:   stacks.NewWalker(unwind.New()),
		joiner:   newJoiner(),
	}, nil
}

func (c *converter) close() {
	c.resolver.Close() // first, as it may still be reading the programs
	c.modules.Close()
	c.programs.close()
}

// beginRun starts a further run, after a flush.
func (c *converter) beginRun(time uint64) {
	c.out.BeginRun(time)
	c.machine.Processes.ForgetProcesses()
}

func (c *converter) take(raw perfdata.Raw) {
	c.records = c.decoder.Decode(c.records[:0], raw)
	if len(c.records) == 0 {
		c.out.Add(raw)
		return
	}
	r := &c.records[0]
	switch change := r.Change.(type) {
	case nil:
		c.takeSample(r, raw)
	case *recording.Mapping:
		c.takeMapping(r, change, raw)
	case *recording.Lost:
		c.lost += change.Count
		c.out.Add(raw)
	default:
		c.machine.Apply(r)
		c.out.Add(raw)
	}
}

func (c *converter) takeMapping(r *recording.Record, m *recording.Mapping, raw perfdata.Raw) {
	if m.Code {
		p := c.programs.of(r.PID, m)
		c.machine.ApplyOpened(r, m, &p.OpenedFile)
		c.out.AddMapping(raw, p.BuildID)
		return
	}
	c.machine.Apply(r)
	if c.form == perfdata.WithCopies { // only unwinding needs to know of data
		c.out.Add(raw)
	}
}

func (c *converter) takeSample(r *recording.Record, raw perfdata.Raw) {
	c.samples++
	whole := r.Decoder.DecodeStack(r.Payload, &c.stack)
	processes := c.machine.Processes
	view := processes.View(processes.Thread(r.PID, r.TID))
	walk := c.walker.Walk(stacks.Sample{Stack: &c.stack, View: view, Damaged: !whole})
	stored := c.storedStack(walk)
	id := c.out.AddSample(raw, stored)
	if walk.Method == stacks.FromCopy && c.form == perfdata.ChainsOnly { // with copies, the analysis joins
		c.joiner.add(id, r.TID, walk, stored.User.Returns)
	}
}

// storedStack puts the walk of the latest sample into the form that the file has.
func (c *converter) storedStack(walk *stacks.Walk) perfdata.Stack {
	s := &c.stack
	c.note = perfdata.Note{Stop: walk.Stop, ShortCopy: s.ShortCopy}
	stored := perfdata.Stack{Kernel: s.Kernel, User: s.User, Note: &c.note}
	switch {
	case walk.Method != stacks.FromChain:
		stacks.FillChain(&c.chain, walk.Frames[walk.FirstUser:], s.Arch)
		stored.User = c.chain
	case s.Source == recording.Continued:
		c.note = perfdata.Note{Continued: true}
		if s.AtDepthLimit {
			c.note.Stop = profile.MaxFrames
		}
	case walk.Flags&profile.Chained != 0: // why it ends shows only once its frames have names
		stored.Note = nil
	}
	return stored
}

// flushIfDue writes what has gathered. Cut stacks wait longer, for later ones that complete them.
func (c *converter) flushIfDue() error {
	longestWait, mostBytes := 100*time.Millisecond, 1<<20
	if c.joiner.hasWaiting() {
		longestWait, mostBytes = time.Second, 16<<20
	}
	if time.Since(c.flushed) > longestWait || c.out.Pending() > mostBytes {
		return c.flush()
	}
	return nil
}

func (c *converter) flush() error {
	c.joiner.extendWaiting(c.out)
	err := c.out.Flush()
	c.flushed = time.Now()
	return err
}
