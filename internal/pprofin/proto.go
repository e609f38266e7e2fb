package pprofin

import (
	"bytes"
	"errors"
	"fmt"

	pprof "github.com/google/pprof/profile"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/stackloom/stackloom/profile"
)

const (
	maxEntries     = 20_000_000 // samples, locations and the like, most of which take over 100 bytes once parsed
	maxSampleTypes = 1 << 10
)

// Fields in profile.proto.
const (
	profileSample   = 2
	profileFunction = 5
	profileString   = 6

	sampleLocations = 1
	sampleValues    = 2
	sampleLabel     = 3

	labelKey    = 1
	labelText   = 2
	labelNumber = 3
	labelUnit   = 4
)

var errDamaged = errors.New("a pprof file that is cut off or damaged, or not a recording in any known format")

// A file is a profile whose tables pprof's own parser has read, and whose samples are still encoded.
//
// That parser makes three maps for each sample. In BenchmarkRead it allocates three times as much as all of Read,
// and takes about 1.5 times as long.
type file struct {
	*pprof.Profile
	data        []byte
	strings     []string
	sampleCount int
	identities  map[uint64]identity // by the id of a function
}

func parse(data []byte) (*file, error) {
	f := &file{data: data, identities: map[uint64]identity{}}
	tables, err := f.scan()
	if err != nil {
		return nil, err
	}
	f.Profile, err = pprof.ParseUncompressed(tables)
	switch {
	case err != nil || f.CheckValid() != nil || len(f.SampleType) == 0:
		return nil, errDamaged
	case len(f.SampleType) > maxSampleTypes:
		return nil, fmt.Errorf("a pprof file of more than %d sample types", maxSampleTypes)
	case f.DropFrames != "":
		return pruned(data)
	}
	return f, nil
}

// scan notes what pprof's parser does not tell, and returns the file without its samples.
func (f *file) scan() (tables []byte, err error) {
	r := fields{rest: f.data}
	for entries := 0; len(r.rest) > 0; entries++ {
		start := r.rest
		if !r.next() {
			return nil, errDamaged
		}
		if entries == maxEntries {
			return nil, fmt.Errorf("a pprof file of more than %d million entries", maxEntries/1_000_000)
		}
		switch r.number {
		case profileSample:
			f.sampleCount++
			continue
		case profileFunction:
			f.noteIdentity(r.bytes)
		case profileString:
			f.strings = append(f.strings, string(r.bytes))
		}
		tables = append(tables, start[:len(start)-len(r.rest)]...)
	}
	return tables, nil
}

// pruned leaves out the frames that the file itself asks to have dropped.
func pruned(data []byte) (*file, error) {
	whole, err := pprof.ParseUncompressed(data)
	if err != nil || whole.CheckValid() != nil {
		return nil, errDamaged
	}
	if err := whole.RemoveUninteresting(); err != nil {
		return nil, err
	}
	var out bytes.Buffer
	whole.DropFrames = ""
	if err := whole.WriteUncompressed(&out); err != nil {
		return nil, err
	}
	return parse(out.Bytes())
}

// samples yields each sample's encoding.
func (f *file) samples(yield func([]byte) bool) {
	for r := (fields{rest: f.data}); r.next(); {
		if r.number == profileSample && !yield(r.bytes) {
			return
		}
	}
}

// fields walks a message. If that is damaged, some of rest remains.
type fields struct {
	rest   []byte
	number protowire.Number
	bytes  []byte // of a text, message or packed list, or else those of the number
}

func (r *fields) next() bool {
	number, kind, tagSize := protowire.ConsumeTag(r.rest)
	if tagSize < 0 {
		return false
	}
	value := r.rest[tagSize:]
	var size int
	switch kind {
	case protowire.StartGroupType: // profile.proto has none
		return false
	case protowire.BytesType:
		r.bytes, size = protowire.ConsumeBytes(value)
	default:
		size = protowire.ConsumeFieldValue(number, kind, value)
		r.bytes = value[:max(size, 0)]
	}
	if size < 0 {
		return false
	}
	r.number = number
	r.rest = value[size:]
	return true
}

// appendNumbers appends a repeated field, packed or not, and reports whether the message is valid.
func appendNumbers(dst []uint64, message []byte, field protowire.Number) ([]uint64, bool) {
	r := fields{rest: message}
	for r.next() {
		if r.number != field {
			continue
		}
		for list := r.bytes; len(list) > 0; {
			value, size := protowire.ConsumeVarint(list)
			if size < 0 {
				return dst, false
			}
			dst = append(dst, value)
			list = list[size:]
		}
	}
	return dst, len(r.rest) == 0
}

// label decodes a label, and reports whether it is valid.
func (f *file) label(message []byte) (profile.Label, bool) {
	var values [labelUnit + 1]uint64
	r := fields{rest: message}
	for r.next() {
		if r.number <= labelUnit {
			values[r.number], _ = protowire.ConsumeVarint(r.bytes)
		}
	}
	if len(r.rest) > 0 || max(values[labelKey], values[labelText], values[labelUnit]) >= uint64(len(f.strings)) {
		return profile.Label{}, false
	}
	return profile.Label{
		Key:    f.strings[values[labelKey]],
		Text:   f.strings[values[labelText]],
		Number: int64(values[labelNumber]),
		Unit:   f.strings[values[labelUnit]],
	}, true
}
