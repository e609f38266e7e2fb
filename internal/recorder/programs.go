//go:build linux && (amd64 || arm64)

package recorder

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"github.com/stackloom/stackloom/internal/modules"

	"github.com/stackloom/stackloom/internal/host"
	"github.com/stackloom/stackloom/internal/mem"
	"github.com/stackloom/stackloom/internal/perfcache"
	"github.com/stackloom/stackloom/recording"
	"github.com/stackloom/stackloom/recording/perfdata"
)

// A program is a file with code. It stays mapped, so that it can be named at the end even if it has vanished.
type program struct {
	modules.OpenedFile
	key    programKey
	region *mem.Region // nil for the vDSO, and if the file could not be mapped
	info   fs.FileInfo // as it was when it was opened
	file   *os.File    // kept only without a build id, to tell later whether it was overwritten
}

// unchanged tells a file from one that was copied over it, which has the same inode.
func unchanged(before, now fs.FileInfo) bool {
	return os.SameFile(before, now) && before.ModTime().Equal(now.ModTime()) && before.Size() == now.Size()
}

type programKey struct {
	path          string
	device, inode uint64
}

// programs is all that the recorded processes have mapped as code.
type programs struct {
	current map[programKey]*program // the latest of those with one key
	all     []*program
}

func newPrograms() *programs { return &programs{current: map[programKey]*program{}} }

// of returns the program behind a mapping that a process has just made.
func (ps *programs) of(pid int32, m *recording.Mapping) *program {
	key := programKey{path: m.Path, device: m.Device, inode: m.Inode}
	if m.IsVDSO() {
		key.inode = uint64(m.WordSize())
	}
	known := ps.current[key]
	if known != nil && (known.Generated || m.IsVDSO()) {
		return known
	}
	file, info := openMapped(pid, m)
	if known != nil && (file == nil || unchanged(known.info, info)) {
		_ = file.Close()
		return known
	}
	p := &program{key: key, info: info}
	p.load(m, file)
	ps.current[key] = p
	ps.all = append(ps.all, p)
	return p
}

// load finds out what kind of code a mapping has. It takes over the file, which is nil if it could not be opened.
func (p *program) load(m *recording.Mapping, file *os.File) {
	var contents []byte
	if m.IsVDSO() {
		contents = host.VDSO(m.WordSize())
	} else if file != nil {
		if region, err := mem.Map(file, 0, p.info.Size()); err == nil {
			p.region = region
			contents = region.Data
		}
	}
	id, isELF := host.BuildIDIn(contents)
	if !isELF {
		hasNoFile := m.Inode == 0
		p.Generated = hasNoFile || contents != nil
		_ = file.Close()
		return
	}
	p.Image = contents
	if len(id) == 0 || len(id) > perfdata.MaxBuildID {
		p.file = file
		return
	}
	p.BuildID = id
	_ = file.Close()
}

// openMapped goes through the process's own root. Only the very file will do.
func openMapped(pid int32, m *recording.Mapping) (*os.File, fs.FileInfo) {
	folder := procFolder(int(pid))
	byAddress := fmt.Sprintf("%s/map_files/%x-%x", folder, m.Start, m.Start+m.Size)
	for _, path := range []string{folder + "/root" + m.Path, byAddress, folder + "/exe", m.Path} {
		if file, info, err := mem.Open(path); err == nil {
			if stat, ok := info.Sys().(*syscall.Stat_t); ok && stat.Ino == m.Inode {
				return file, info
			}
			_ = file.Close()
		}
	}
	return nil, nil
}

// isIntact reports whether the mapped bytes are still those that ran.
// Writing to a file changes them, and deleting it does not.
func (p *program) isIntact() bool {
	if p.file == nil {
		now, _ := host.BuildIDIn(p.Image)
		return string(now) == string(p.BuildID)
	}
	now, err := p.file.Stat()
	return err == nil && unchanged(p.info, now)
}

// imageFinder returns a function that gives the bytes of the file behind a mapping of the recording, or nil.
func (ps *programs) imageFinder() func(*recording.Mapping) []byte {
	type recorded struct {
		programKey
		id string
	}
	byRecord := map[recorded]*program{}
	for _, p := range ps.all {
		key := recorded{programKey: p.key}
		if len(p.BuildID) > 0 { // which has taken the place of the inode
			key = recorded{programKey{path: p.key.path}, string(p.BuildID)}
		}
		// The records cannot tell a file without a build id from what overwrote it, so the first decides.
		first := byRecord[key]
		replacesFirst := first == nil || len(p.BuildID) > 0 && !first.isIntact()
		if p.region != nil && replacesFirst {
			byRecord[key] = p
		}
	}
	return func(m *recording.Mapping) []byte {
		p := byRecord[recorded{programKey{m.Path, m.Device, m.Inode}, string(m.BuildID)}]
		if p == nil || !p.isIntact() {
			return nil
		}
		return p.Image
	}
}

// copyVanished puts the sampled programs that are not at their paths into perf's cache.
// It returns by how many bytes that has grown.
func (ps *programs) copyVanished(warn func(string)) (added int64) {
	for _, p := range ps.all {
		if !p.Used() || len(p.BuildID) < 2 || host.HasBuildID(p.key.path, p.BuildID) {
			continue
		}
		size, err := p.copyToCache()
		if err != nil {
			const remedy = "copy it yourself, and pass its folder with --symbols"
			warn(fmt.Sprintf("%s is not kept (%v): %s", p.key.path, err, remedy))
		}
		added += size
	}
	return added
}

func (p *program) copyToCache() (int64, error) {
	switch {
	case !p.isIntact():
		return 0, errors.New("it was overwritten")
	case p.region == nil:
		return perfcache.Keep(p.BuildID, perfcache.VDSO, p.Image)
	}
	return perfcache.Keep(p.BuildID, perfcache.Binary, p.Image)
}

func (ps *programs) close() {
	for _, p := range ps.all {
		p.region.Close()
		_ = p.file.Close()
	}
}
