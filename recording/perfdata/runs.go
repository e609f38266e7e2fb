package perfdata

import (
	"cmp"

	"github.com/stackloom/stackloom/recording"
)

// A recording of several runs marks them with records that name a thread which cannot exist.
// Every reader takes those in their order of time, and to others they mean nothing.
const (
	markThread     = -1
	markStart      = "stackloom:"
	markNextRun    = markStart + "run"
	markPartialRun = markStart + "cut"
)

func (w *Writer) addMark(mark string, time uint64) {
	w.Add(ThreadRecord(Origin{PID: markThread, TID: markThread, Time: time}, mark))
}

// A checkpoint is the state of a Writer between two runs.
type checkpoint struct {
	header     fileHeader
	hasSamples bool
}

// BeginRun starts a further run after a Flush, at a time between the records so far and those to come.
// The file's header leaves the run out until KeepRun, so that no reader meets a part of it, even after a kill.
func (w *Writer) BeginRun(time uint64) {
	w.beforeRun = &checkpoint{header: w.header, hasSamples: w.hasSamples}
	w.addMark(markNextRun, time)
}

// KeepRun makes the latest run a part of the file. It returns the Writer's first error.
func (w *Writer) KeepRun() error {
	if err := w.Flush(); err != nil {
		return err
	}
	w.beforeRun = nil
	w.writeHeader()
	return w.err
}

// DropRun removes all that was added since BeginRun.
func (w *Writer) DropRun() {
	w.header = w.beforeRun.header
	w.hasSamples = w.beforeRun.hasSamples
	w.beforeRun = nil
	w.pending = w.pending[:0]
	w.extensions = nil
	w.err = cmp.Or(w.err, w.file.Truncate(w.Size()))
}

// MarkPartial notes that the file's only run did not come to its end.
func (w *Writer) MarkPartial(time uint64) { w.addMark(markPartialRun, time) }

// decodeMark returns the change that a mark stands for, or nil.
func (r *Reader) decodeMark(mark string) recording.Change {
	switch mark {
	case markNextRun:
		return recording.NextRun{}
	case markPartialRun:
		r.info.CutShort = true
		r.warn("its first run failed or was interrupted, so it holds a part of one run: record it again")
	}
	return nil
}
