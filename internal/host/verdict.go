package host

import (
	"time"

	"github.com/stackloom/stackloom/recording"
)

// A Verdict is what this machine's file system says of the file at a recorded path.
type Verdict struct {
	Same bool // it is the very file that was mapped
	// Differs says how it is known to be another one, or is empty.
	Differs string
	// WasThere is set if that other file was at the path by the end of the recording.
	// perf takes build ids from the paths when it finishes, so the recorded id is then the other file's too.
	WasThere bool
}

// fileFacts is what the kernel knows of a file.
type fileFacts struct {
	device, inode, generation uint64
	// made is when the file got its contents. Its change time will not do, as perf's link in its cache moves that.
	made, modified, changed time.Time
}

// Judge compares the file at path with a mapping made at a time on the recording's clock.
// Inodes mean nothing on another machine, so there the verdict is empty.
func (r Recording) Judge(path string, m *recording.Mapping, at int64) Verdict {
	if r.Elsewhere() || m.Inode == 0 {
		return Verdict{}
	}
	file, ok := readFileFacts(path, m.Inode)
	if !ok {
		return Verdict{}
	}
	sameInode := file.inode == m.Inode
	if r.host == "" && !sameInode && file.device != m.Device {
		return Verdict{} // a cut recording does not name its machine, and nothing suggests this one
	}
	v := Verdict{WasThere: file.made.Before(r.notAfter(max(at, r.lastSample), 0))}
	switch {
	case !sameInode && v.WasThere:
		v.Differs = "the process mapped another file than the one at this path " +
			"(another mount namespace, or replaced while recording)"
	case !sameInode, m.Generation != 0 && file.generation != 0 && file.generation != m.Generation:
		v.Differs = "the file was replaced after it was mapped"
	case file.modified.After(r.notAfter(at, r.drift())) && file.changed.After(r.notAfter(at, r.drift())):
		v.Differs = "the file was overwritten after it was mapped"
	default:
		return Verdict{Same: true}
	}
	return v
}
