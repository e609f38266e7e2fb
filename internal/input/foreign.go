package input

import (
	"bytes"
	"errors"
	"unicode/utf8"
)

// Files that people mistake for recordings, by how they start.
var foreign = []struct{ magic, refusal string }{
	{"2ELIFREP", "a perf.data from a big-endian machine, which is not supported"},
	{"PERFFILE", "a perf.data in the format from before 2012 (PERFFILE), which is not supported"},
	{"ELIFFREP", "a perf.data from a big-endian machine, which is not supported"},
	{"SIMPLEPERF", "a simpleperf report, not a recording: pass the perf.data that it was made from"},
	{"\x28\xb5\x2f\xfd", "a zstd file: unpack it, or pipe it in with zstdcat"},
	{"\xfd7zXZ", "an xz file: unpack it, or pipe it in with xzcat"},
	{"BZh", "a bzip2 file: unpack it, or pipe it in with bzcat"},
	{"PK\x03\x04", "a zip archive: unpack the recording from it"},
	{"\x7fELF", "an ELF binary or core dump, not a recording"},
	{"MZ", "a Windows binary, not a recording"},
	{"Microsoft C/C++", "a PDB, not a recording"},
	{"\xff\xfe", "UTF-16 text: save JSON Lines as UTF-8"},
	{"\xfe\xff", "UTF-16 text: save JSON Lines as UTF-8"},
	{"FLR\x00", "a Java Flight Recorder file, which is not supported"},
}

func refuse(start []byte) error {
	for _, f := range foreign {
		if bytes.HasPrefix(start, []byte(f.magic)) {
			return errors.New(f.refusal)
		}
	}
	switch {
	case len(start) == 0:
		return errors.New("empty, not a recording")
	case bytes.IndexByte(start, 0) < 0 && utf8.Valid(start[:len(start)*3/4]):
		return errors.New("text, not a recording: pass the file that perf record wrote")
	}
	return errors.New("not a recording in any known format")
}
