package export

import (
	"io"
	"math"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/stackloom/stackloom/internal/timedpprof"
	"github.com/stackloom/stackloom/profile"
)

var pprofFormat = Format{
	Name:           "pprof",
	Extensions:     []string{".pprof", ".prof", ".pb", ".pb.gz", ".pprof.gz"},
	Write:          Pprof,
	WriteWithTimes: PprofWithTimes,
	Binary:         true,
	AllEvents:      true,
}

// Fields of the message Profile in profile.proto.
const (
	fieldSampleType        = 1
	fieldSample            = 2
	fieldMapping           = 3
	fieldLocation          = 4
	fieldFunction          = 5
	fieldString            = 6
	fieldDuration          = 10
	fieldComment           = 13
	fieldDefaultSampleType = 14
)

// Pprof writes gzipped profile.proto. Its sample types are "samples" and one for
// each event; the measure picks the default. Samples carry the labels "thread",
// "pid", "tid" and their own, and a stack that did not reach its root ends in a frame [incomplete].
// If there are several runs, a further label tells them apart.
func Pprof(w io.Writer, p *profile.Profile, measure profile.Measure) error {
	return writeGzip(w, newPprofEncoder(p, measure, withoutTimes).parts())
}

// PprofWithTimes is Pprof without merging samples. Further labels and a comment, which pprof
// ignores, let stackloom open the file again with its timeline and all that its quality rests on.
func PprofWithTimes(w io.Writer, p *profile.Profile, measure profile.Measure) error {
	e := newPprofEncoder(p, measure, withTimes)
	comment, err := timedpprof.Comment(p, e.mappedModules, e.functionSources())
	if err != nil {
		return err
	}
	e.header = e.header.number(fieldComment, e.addString(comment))
	return writeGzip(w, e.parts())
}

// A pprofVariant is one of the two kinds of pprof file.
type pprofVariant uint8

const (
	withoutTimes pprofVariant = iota
	withTimes
)

// A pprofEncoder has the tables of a pprof file. Once they are complete, its parts only read them.
type pprofEncoder struct {
	*profile.Profile
	header message
	order  []uint32 // of the samples, as indices

	strings   []string
	stringIDs map[string]uint64

	mappings      []pprofMapping     // by module
	mappedModules []profile.ModuleID // by mapping

	functions []pprofFunction
	// The locations are the frames and then [incomplete]. See functionsAt.
	lineFunctions []uint32 // the id of the function of each line, one location after another
	firstLines    []uint32 // where each location's lines start, and the last one's end

	threadLabels []message    // by thread
	ownLabels    []message    // by label set
	timed        *timedLabels // nil if samples are merged
}

func newPprofEncoder(p *profile.Profile, measure profile.Measure, variant pprofVariant) *pprofEncoder {
	e := &pprofEncoder{Profile: p, strings: []string{""}, stringIDs: map[string]uint64{"": 0}}
	var ordering sync.WaitGroup
	ordering.Go(func() { e.order = inTreeOrder(p) })
	e.addSampleTypes(measure)
	e.header = e.header.number(fieldDuration, duration(p))
	if runs := p.RunCount(); runs > 1 {
		e.header = e.header.number(fieldComment, e.addString(timedpprof.RunsComment(runs)))
	}
	e.addMappings()
	e.addLabels(variant)
	e.addFunctions()
	ordering.Wait()
	return e
}

// intern returns the index of a string in the file's table.
func (e *pprofEncoder) intern(s string) uint64 {
	id, known := e.stringIDs[s]
	if !known {
		id = e.addString(s)
		e.stringIDs[s] = id
	}
	return id
}

// addString is intern for a string that is unlikely to come again.
func (e *pprofEncoder) addString(s string) uint64 {
	e.strings = append(e.strings, s)
	return uint64(len(e.strings) - 1)
}

func (e *pprofEncoder) addSampleTypes(measure profile.Measure) {
	preferred := e.intern("samples")
	e.header = e.header.numbers(fieldSampleType, preferred, e.intern("count"))
	for id, event := range e.Events {
		e.header = e.header.numbers(fieldSampleType, e.intern(event.Name), e.intern(event.Unit))
		if profile.EventID(id) == measure.Event && !measure.Count {
			preferred = e.intern(event.Name)
		}
	}
	e.header = e.header.number(fieldDefaultSampleType, preferred)
}

// duration returns the time from the first sample to the last.
func duration(p *profile.Profile) uint64 {
	var first, last int64 = math.MaxInt64, 0
	for i := range p.Samples {
		first = min(first, p.Samples[i].Time)
		last = max(last, p.Samples[i].Time)
	}
	return uint64(max(last-first, 0))
}

// parts divides the file. Where it does so depends on the profile alone, as that shows in the compressed bytes.
func (e *pprofEncoder) parts() []part {
	const locationsPerPart, functionsPerPart, stringsPerPart = 2048, 16384, 1024
	parts := []part{func(out []byte) []byte { return append(out, e.header...) }}
	parts = append(parts, e.sampleParts()...)
	parts = append(parts, tableParts(len(e.Frames)+1, locationsPerPart, e.appendLocation)...)
	parts = append(parts, tableParts(len(e.functions), functionsPerPart, e.appendFunction)...)
	return append(parts, tableParts(len(e.strings), stringsPerPart, e.appendString)...)
}

func tableParts(entries, perPart int, appendEntry func(m message, index int) message) (parts []part) {
	for from := 0; from < entries; from += perPart {
		parts = append(parts, func(out []byte) []byte {
			for index := from; index < min(entries, from+perPart); index++ {
				out = appendEntry(out, index)
			}
			return out
		})
	}
	return parts
}

func (e *pprofEncoder) appendString(m message, index int) message {
	s := e.strings[index]
	if !utf8.ValidString(s) { // which is far quicker than ToValidUTF8 in finding nothing
		s = strings.ToValidUTF8(s, "\ufffd")
	}
	return m.text(fieldString, s)
}
