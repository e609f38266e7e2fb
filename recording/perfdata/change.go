package perfdata

import (
	"bytes"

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
	c := cursor.At(record, headerSize)
	out := recording.Record{Time: time}
	switch h.kind {
	case recordMmap, recordMmap2:
		out.PID, out.TID = int32(c.U32()), int32(c.U32())
		out.Change = r.decodeMapping(&c, h, time)
		if h.misc&miscMapsTimedOut != 0 {
			r.warn("perf gave up listing the mappings of a process, so some of its frames have no module: record with a larger --proc-map-timeout")
		}
	case recordComm:
		out.PID, out.TID = int32(c.U32()), int32(c.U32())
		out.Change = &recording.Comm{Name: string(cursor.UntilNUL(c.Rest())), Exec: h.misc&miscCommExec != 0}
		if h.misc&miscCommExec != 0 {
			delete(r.announced, out.PID)
		}
	case recordFork:
		fork := &recording.Fork{}
		out.PID, fork.ParentPID, out.TID, fork.ParentTID = int32(c.U32()), int32(c.U32()), int32(c.U32()), int32(c.U32())
		// Before the flag existed, only the missing time told made-up forks apart.
		fork.Listed = h.misc&miscForkExec != 0 || c.U64() == 0 && time == 0 && a.trailerTimeAt != 0
		out.Change = fork
	case recordExit:
		out.PID = int32(c.U32())
		c.Skip(4) // the parent's
		out.TID = int32(c.U32())
		out.Change = recording.Exit{}
	case recordKsymbol:
		out.Change = decodeKernelSymbol(&c)
	case recordSwitch, recordSwitchWide:
		const miscSwitchOut = 1 << 13
		if c = cursor.At(record, uint64(len(record)-a.trailerSize)); a.tidAt != 0 && a.trailerSize > 0 {
			out.PID, out.TID, out.Change = int32(c.U32()), int32(c.U32()), recording.Switch{Out: h.misc&miscSwitchOut != 0}
		}
	case recordThrottle:
		out.Change = recording.Throttle{}
	default:
		out.Change = r.decodeLost(&c, h, a.readFormat&readLost != 0 && time == 0)
	}
	if c.Failed() {
		r.damaged++
	} else if out.Change != nil && (!h.isGuest() || h.kind == recordLost) {
		records = append(records, out)
	}
	return records
}

func (r *Reader) decodeMapping(c *cursor.Cursor, h header, time int64) *recording.Mapping {
	m := &recording.Mapping{
		Start: c.U64(), Size: c.U64(), Offset: c.U64(),
		Code: h.misc&miscMmapData == 0, Kernel: h.misc&miscModeMask == miscKernel, Listed: time == 0,
	}
	if h.kind == recordMmap2 {
		if h.misc&miscMmapBuildID == 0 {
			m.Device, m.Inode, m.Generation = uint64(c.U32())<<32|uint64(c.U32()), c.U64(), c.U64()
		} else if field := c.Bytes(24); field != nil && field[0] > 0 {
			m.BuildID = bytes.Clone(field[4:][:min(field[0], 20)])
		}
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

// decodeKernelSymbol reads the coming or going of a BPF program or a trampoline.
func decodeKernelSymbol(c *cursor.Cursor) *recording.Mapping {
	const typeBPF, flagUnregister = 1, 1
	m := &recording.Mapping{Start: c.U64(), Size: uint64(c.U32()), Path: "[kernel.generated]", Kernel: true}
	if c.U16() == typeBPF {
		m.Path = "[bpf]"
	}
	if m.Code = c.U16()&flagUnregister == 0; m.Code {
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
