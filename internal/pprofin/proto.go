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
	profileSample, profileFunction, profileString = 2, 5, 6
	sampleLocations, sampleValues, sampleLabel    = 1, 2, 3
	labelKey, labelText, labelNumber, labelUnit   = 1, 2, 3, 4
)

var errDamaged = errors.New("a pprof file that is cut off or damaged, or not a recording in any known format")

// A file is a profile whose samples are still encoded: pprof's own parser makes three maps for each.
type file struct {
	*pprof.Profile
	data        []byte
	strings     []string
	sampleCount int
	identities  map[uint64]identity // by the id of a function
}

func parse(data []byte) (*file, error) {
	f, entries := &file{data: data, identities: map[uint64]identity{}}, 0
	var tables []byte
	for r := (fields{rest: data}); len(r.rest) > 0; entries++ {
		start := r.rest
		switch {
		case !r.next():
			return nil, errDamaged
		case entries == maxEntries:
			return nil, fmt.Errorf("a pprof file of more than %d million entries", maxEntries/1_000_000)
		case r.number == profileSample:
			f.sampleCount++
			continue
		case r.number == profileFunction:
			f.noteIdentity(r.bytes)
		case r.number == profileString:
			f.strings = append(f.strings, string(r.bytes))
		}
		tables = append(tables, start[:len(start)-len(r.rest)]...)
	}
	var err error
	switch f.Profile, err = pprof.ParseUncompressed(tables); {
	case err != nil || f.CheckValid() != nil || len(f.SampleType) == 0:
		return nil, errDamaged
	case len(f.SampleType) > maxSampleTypes:
		return nil, fmt.Errorf("a pprof file of more than %d sample types", maxSampleTypes)
	case f.DropFrames != "":
		return pruned(data)
	}
	return f, nil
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
	value, size := r.rest[tagSize:], -1
	if kind == protowire.BytesType {
		r.bytes, size = protowire.ConsumeBytes(value)
	} else if kind != protowire.StartGroupType {
		size = protowire.ConsumeFieldValue(number, kind, value)
		r.bytes = value[:max(size, 0)]
	}
	if size < 0 {
		return false
	}
	r.number, r.rest = number, value[size:]
	return true
}

// appendNumbers appends a repeated field, packed or not, and reports whether the message is sound.
func appendNumbers(dst []uint64, message []byte, field protowire.Number) ([]uint64, bool) {
	r := fields{rest: message}
	for r.next() {
		for list := r.bytes; r.number == field && len(list) > 0; {
			value, size := protowire.ConsumeVarint(list)
			if size < 0 {
				return dst, false
			}
			dst, list = append(dst, value), list[size:]
		}
	}
	return dst, len(r.rest) == 0
}

// label decodes a label, and reports whether it is sound.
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
