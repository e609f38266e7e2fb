package perfdata

import (
	"bytes"
	"strings"

	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/recording"
)

// The protection and flags of a mapping, as mmap takes them.
const (
	protRead   = 1
	protWrite  = 2
	protExec   = 4
	mapPrivate = 2
)

// decode appends what a queued record stands for.
func (r *Reader) decode(records []recording.Record, record []byte, time int64) []recording.Record {
	h := parseHeader(record)
	a := r.events.of(record, h.kind == recordSample)
	if a == nil || h.kind == recordSample && len(record) < a.fixedSize {
		r.damaged++
		return records
	}
	switch h.kind {
	case recordSample:
		return r.decodeSample(records, a, record, time)
	case recordDeferred:
		return r.decodeDeferred(records, a, record, time)
	case recordFailedUnwind:
		r.failedUnwind = bytes.Clone(record)
		return records
	}
	out := recording.Record{Time: time}
	if !r.decodeChange(&out, a, record) {
		r.damaged++
		return records
	}
	if out.Change == nil || h.isGuest() && h.kind != recordLost {
		return records
	}
	return append(records, out)
}

// decodeChange fills in the change, if the record makes any, and its thread. It reports whether the record was whole.
func (r *Reader) decodeChange(out *recording.Record, a *attr, record []byte) bool {
	h := parseHeader(record)
	c := cursor.At(record, headerSize)
	switch h.kind {
	case recordMmap, recordMmap2:
		readThread(&c, out)
		out.Change = r.decodeMapping(&c, h, out.Time)
	case recordComm:
		readThread(&c, out)
		out.Change = r.decodeComm(h, out.PID, string(cursor.UntilNUL(c.Rest())))
	case recordFork:
		fork := readFork(&c, out)
		// Before the flag existed, only the missing time told made-up forks apart.
		fork.Listed = h.misc&miscForkExec != 0 || c.U64() == 0 && out.Time == 0 && a.trailerTimeAt != 0
		out.Change = &fork
	case recordExit:
		out.PID = int32(c.U32())
		c.Skip(4) // the parent's
		out.TID = int32(c.U32())
		out.Change = recording.Exit{}
	case recordKsymbol:
		out.Change = decodeKernelSymbol(&c)
	case recordSwitch, recordSwitchWide:
		c = cursor.At(record, uint64(len(record)-a.trailerSize))
		if a.has(sampleTID) && a.trailerSize > 0 {
			readThread(&c, out)
			out.Change = recording.Switch{Out: h.misc&miscSwitchOut != 0}
		}
	case recordThrottle:
		out.Change = recording.Throttle{}
	default:
		isTotal := a.readFormat&readLost != 0 && out.Time == 0
		out.Change = r.decodeLost(&c, h, isTotal)
	}
	return !c.Failed()
}

func (r *Reader) decodeComm(h header, pid int32, name string) recording.Change {
	if pid == markThread && strings.HasPrefix(name, markStart) {
		return r.decodeMark(name)
	}
	isExec := h.misc&miscCommExec != 0
	if isExec {
		delete(r.listedCodeMapped, pid)
	}
	return &recording.Comm{Name: name, Exec: isExec}
}

func readThread(c *cursor.Cursor, out *recording.Record) {
	out.PID = int32(c.U32())
	out.TID = int32(c.U32())
}

// readFork puts the new thread into out, and returns its parent.
func readFork(c *cursor.Cursor, out *recording.Record) (fork recording.Fork) {
	out.PID = int32(c.U32())
	fork.ParentPID = int32(c.U32())
	out.TID = int32(c.U32())
	fork.ParentTID = int32(c.U32())
	return fork
}

func (r *Reader) decodeMapping(c *cursor.Cursor, h header, time int64) *recording.Mapping {
	if h.misc&miscMapsTimedOut != 0 {
		r.warn("perf gave up listing the mappings of a process, so some of its frames have no module: " +
			"record with a larger --proc-map-timeout")
	}
	m := &recording.Mapping{
		Start: c.U64(), Size: c.U64(), Offset: c.U64(),
		Code: h.misc&miscMmapData == 0, Kernel: h.misc&miscModeMask == miscKernel, Listed: time == 0,
	}
	if h.kind == recordMmap2 {
		readFileIdentity(c, h, m)
		if protection := c.U32(); protection != 0 {
			// Of what is not code, simpleperf lists only bytecode, and in some versions the stack.
			m.Code = protection&protExec != 0 || r.info.Simpleperf && protection&protWrite == 0
			m.Generated = protection&protectionGenerated != 0
		}
		c.Skip(4) // flags
	}
	m.Path = string(cursor.UntilNUL(c.Rest()))
	return m
}

func readFileIdentity(c *cursor.Cursor, h header, m *recording.Mapping) {
	if h.misc&miscMmapBuildID == 0 {
		major, minor := c.U32(), c.U32()
		m.Device = uint64(major)<<32 | uint64(minor)
		m.Inode = c.U64()
		m.Generation = c.U64()
		return
	}
	size := c.U8()
	c.Skip(3) // reserved
	if id := c.Bytes(MaxBuildID); id != nil && size > 0 {
		m.BuildID = bytes.Clone(id[:min(size, MaxBuildID)])
	}
}

// decodeKernelSymbol reads the coming or going of a BPF program or a trampoline.
func decodeKernelSymbol(c *cursor.Cursor) *recording.Mapping {
	const typeBPF, flagUnregister = 1, 1
	m := &recording.Mapping{Start: c.U64(), Size: uint64(c.U32()), Path: "[kernel.generated]", Kernel: true}
	if c.U16() == typeBPF {
		m.Path = "[bpf]"
	}
	m.Code = c.U16()&flagUnregister == 0
	if m.Code {
		m.Function = string(cursor.UntilNUL(c.Rest()))
	}
	return m
}

// decodeLost reads either kind of loss. A total is what perf appends for each event on finishing.
func (r *Reader) decodeLost(c *cursor.Cursor, h header, isTotal bool) recording.Change {
	switch {
	case h.kind == recordLost:
		c.Skip(8) // id
		count := c.U64()
		r.lostInRing += count
		return &recording.Lost{Count: count}
	case h.misc&miscLostByBPF != 0: // dropped by the user's own filter
		return nil
	case isTotal:
		r.lostInTotals += c.U64()
		return nil
	}
	return &recording.Lost{Count: c.U64()}
}
