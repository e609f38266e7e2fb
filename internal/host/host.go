// Package host knows the machine that the analysis runs on, and judges whether
// its files are those that a recording saw.
package host

import (
	"cmp"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/stackloom/stackloom/internal/format/elf"
	"github.com/stackloom/stackloom/internal/mem"
	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/recording"
)

// PerfCache returns the folder in which perf record keeps copies of binaries by build id.
func PerfCache() string {
	home, _ := os.UserHomeDir()
	return cmp.Or(os.Getenv("PERF_BUILDID_DIR"), filepath.Join(home, ".debug"))
}

// BuildIDIn returns the build id of a mapped file, which may have shrunk, and whether it is an ELF file at all.
func BuildIDIn(data []byte) (id []byte, isELF bool) {
	err := workers.Guard(func() error {
		file, err := elf.Parse(data)
		if err == nil {
			id = file.BuildID()
		}
		return err
	})
	return id, err == nil
}

// BuildIDInNotes returns the build id in a file of notes under /sys, or nil.
func BuildIDInNotes(path string) []byte {
	notes, _ := os.ReadFile(path)
	return elf.BuildIDInNotes(notes)
}

type identity struct {
	name, release string
	boot          time.Time // when the monotonic clock was zero
	uptime        time.Duration
}

var machine = sync.OnceValue(readIdentity)

// A Recording is the facts that place a recording on a machine and in time.
type Recording struct {
	host, release string
	written       time.Time
	lastSample    int64
}

// Of takes the facts that info has now.
func Of(info *recording.Info) Recording {
	return Recording{info.Host, info.Release, info.Written, info.LastSample}
}

// Release returns the version of the recorded kernel, or "" if it is not known.
func (r Recording) Release() string { return r.release }

// SameKernel reports whether the recording names the kernel that is running.
func (r Recording) SameKernel() bool { return r.release != "" && r.release == machine().release }

// OtherKernel reports whether it is known to be of another one. For a cut recording neither holds.
func (r Recording) OtherKernel() bool {
	return machine().release == "" || r.release != "" && !r.SameKernel()
}

// Elsewhere reports whether the recording is known to come from another machine or kernel.
func (r Recording) Elsewhere() bool {
	return r.OtherKernel() || r.host != "" && r.host != machine().name
}

// ThisBoot reports whether the recording can have been made since this machine started.
func (r Recording) ThisBoot(at int64) bool {
	if r.Elsewhere() {
		return false
	}
	boot := machine().boot
	hasCome := time.Duration(at) <= time.Since(boot)+r.drift()
	return hasCome && (r.written.IsZero() || r.written.After(boot))
}

// drift bounds how far perf's clock and the system's may have moved apart.
func (r Recording) drift() time.Duration { return 50*time.Millisecond + machine().uptime/2000 }

// notAfter returns a moment by which a time on the recording's clock had surely come.
func (r Recording) notAfter(at int64, margin time.Duration) time.Time {
	bound := r.written
	if bound.IsZero() {
		bound = time.Now()
	}
	estimate := machine().boot.Add(time.Duration(at) + margin)
	if at > 0 && r.ThisBoot(at) && estimate.Before(bound) {
		return estimate
	}
	return bound
}

// Predates reports whether a moment is surely before a time on the recording's clock.
func (r Recording) Predates(moment time.Time, at int64) bool {
	earliest := machine().boot.Add(time.Duration(at) - time.Second - r.drift())
	return r.host != "" && r.ThisBoot(at) && moment.Before(earliest)
}

// HasBuildID reports whether the file at path is of that build.
func HasBuildID(path string, id []byte) bool {
	region, err := mem.MapPath(path)
	if err != nil {
		return false
	}
	defer region.Close()
	actual, _ := BuildIDIn(region.Data)
	return elf.SameBuildID(actual, id)
}
