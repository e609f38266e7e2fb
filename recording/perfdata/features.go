package perfdata

import (
	"bytes"
	"time"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/internal/mem"
)

// The header features that we use, HEADER_* in perf.
const (
	featureBuildID    = 2
	featureHostname   = 3
	featureOSRelease  = 4
	featureArch       = 6
	featureEventDesc  = 12
	featureSampleTime = 21
	featureClockData  = 29
)

// clockDataVersion is that of the feature which ties the clock of the samples to the wall clock.
const clockDataVersion = 1

func (r *Reader) readFeatures(file *mem.Region, tableAt uint64, bitmap []byte) {
	table := cursor.At(file.Data, tableAt)
	for feature := range uint64(8 * len(bitmap)) {
		if bitmap[feature/8]>>(feature%8)&1 == 0 {
			continue
		}
		at := table.U64()
		data, ok := cursor.Slice(file.Data, at, table.U64())
		switch {
		case !ok || table.Failed():
			r.warn("the description at the end of the file is cut short, so that perhaps event names or %s",
				r.lostWithEnd())
		case feature == featureInitRecords:
			r.addPart(file, int(at), int(at)+len(data))
		default:
			r.readFeature(feature, data)
		}
	}
}

func readString(c *cursor.Cursor) string {
	return string(cursor.UntilNUL(c.Bytes(uint64(c.U32()))))
}

func (r *Reader) readFeature(feature uint64, data []byte) {
	c := cursor.New(data)
	switch feature {
	case featureBuildID:
		for c.Len() >= headerSize {
			record := c.Bytes(uint64(max(parseHeader(c.Rest()).size, headerSize)))
			r.readBuildID(record)
		}
	case featureHostname:
		r.info.Host = readString(&c)
	case featureOSRelease:
		r.info.Release = readString(&c)
	case featureArch:
		r.info.Arch = cpu.ParseArch(readString(&c))
	case featureEventDesc:
		count, attrSize := c.U32(), uint64(c.U32())
		for i := 0; i < int(count) && i < len(r.events.all) && c.More(); i++ {
			c.Skip(attrSize)
			ids := uint64(c.U32())
			r.events.all[i].setName(readString(&c))
			c.Array(ids, 8)
		}
	case featureSampleTime:
		c.Skip(8)
		r.info.LastSample = int64(c.U64())
	case featureClockData:
		version := c.U32()
		c.Skip(4) // which clock the samples are by
		if wall := int64(c.U64()); version == clockDataVersion && wall > 0 {
			r.info.Start = time.Unix(0, wall).UTC()
		}
	case featureNames:
		r.info.Names = data
	default:
		r.readAndroidFeature(feature, data)
	}
}

func (r *Reader) readBuildID(record []byte) {
	h := parseHeader(record)
	c := cursor.At(record, headerSize+4) // after the pid
	field := c.Bytes(uint64(len(fileIdentity{})))
	path := string(cursor.UntilNUL(c.Rest()))
	if c.Failed() || h.isGuest() {
		return
	}
	id := field[:MaxBuildID]
	if h.misc&miscBuildIDSize != 0 {
		id = id[:min(field[MaxBuildID], MaxBuildID)]
	}
	if len(bytes.Trim(id, "\x00")) == 0 {
		return
	}
	// With two builds at one path nothing says which mapping had which, so neither id is kept.
	_, seen := r.buildIDs.LoadOrStore(path, bytes.Clone(id))
	if seen && !bytes.Equal(r.info.BuildID(path), id) {
		r.buildIDs.Store(path, []byte(nil))
	}
}
