package export

import "fmt"

// writeSpans writes the spans as asynchronous events. Those have rows of their own in their process, and unlike
// a thread's slices they may overlap.
func (e *chromeEncoder) writeSpans() {
	for id, span := range e.profile.Spans {
		thread := e.profile.Threads[span.Thread]
		name := quoted(e.profile.SpanNames[span.Name])
		common := fmt.Sprintf(`"name":%s,"cat":"span","id2":{"local":"%#x"},"pid":%d,"tid":%d`,
			name, id+1, thread.PID, thread.TID)
		e.writeMoment("b", common, span.Start)
		e.writeMoment("e", common, span.End)
	}
}

// writeMarks writes the marks as instant events of their threads.
func (e *chromeEncoder) writeMarks() {
	for _, mark := range e.profile.Marks {
		thread := e.profile.Threads[mark.Thread]
		name := quoted(e.profile.SpanNames[mark.Name])
		fields := fmt.Sprintf(`"name":%s,"cat":"mark","s":"t","pid":%d,"tid":%d`, name, thread.PID, thread.TID)
		e.writeMoment("i", fields, mark.Time)
	}
}

func (e *chromeEncoder) writeMoment(phase, fields string, time int64) {
	fmt.Fprintf(e.out, `%s{"ph":"%s",%s,"ts":%s}`, e.separator, phase, fields, appendMicroseconds(nil, time-e.origin))
	e.separator = ",\n"
}
