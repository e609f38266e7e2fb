//go:build linux && (amd64 || arm64)

package recorder

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"github.com/stackloom/stackloom/internal/host"
	"github.com/stackloom/stackloom/internal/locate"
	"github.com/stackloom/stackloom/internal/mem"
	"github.com/stackloom/stackloom/internal/perfcache"
	"github.com/stackloom/stackloom/internal/resolve"
	"github.com/stackloom/stackloom/recording"
	"github.com/stackloom/stackloom/recording/perfdata"
	"github.com/stackloom/stackloom/unwind"
)

// A program is a file with code. It stays mapped, so that it can be named at the end even if it has vanished.
type program struct {
	key       programKey
	image     []byte
	file      fs.FileInfo // as it was when it was opened
	opened    *os.File    // kept only without a build id, to tell later whether it was overwritten
	id        []byte
	module    *unwind.Module
	region    *mem.Region
	resolver  *resolve.Resolver
	generated bool
	used      bool
}

func (p *program) Image() ([]byte, uint64) {
	p.used = true
	return p.image, 0
}

func (p *program) DebugFiles() [][]byte {
	if len(p.id) == 0 { // then only the very file may lead to its debug file
		if here, err := os.Stat(p.key.path); err != nil || !unchanged(p.file, here) {
			return nil
		}
	}
	binary := locate.Binary{Path: p.key.path, ID: p.id, Placement: locate.Part{}}
	return p.resolver.Register(resolve.UnwindOnly{Binary: binary}).DebugFiles()
}

func (p *program) Generated() bool { return p.generated }

// unchanged tells a file from one that was copied over it, which has the same inode.
func unchanged(before, now fs.FileInfo) bool {
	return os.SameFile(before, now) && before.ModTime().Equal(now.ModTime()) && before.Size() == now.Size()
}

type programKey struct {
	path          string
	device, inode uint64
}

type programs struct {
	current  map[programKey]*program
	all      []*program
	resolver *resolve.Resolver
}

func newPrograms() *programs {
	return &programs{current: map[programKey]*program{}, resolver: resolve.New(context.Background(), resolve.Options{})}
}

func (ps *programs) of(pid int32, m *recording.Mapping) *program {
	key := programKey{m.Path, m.Device, m.Inode}
	if m.IsVDSO() {
		key.inode = uint64(m.WordSize())
	}
	known := ps.current[key]
	if known != nil && (known.generated || m.IsVDSO()) {
		return known
	}
	file, info := openMapped(pid, m)
	if known != nil && (file == nil || unchanged(known.file, info)) {
		_ = file.Close()
		return known
	}
	p := &program{key: key, resolver: ps.resolver}
	if m.IsVDSO() {
		p.image = host.VDSO(m.WordSize())
	} else if file != nil {
		if region, err := mem.Map(file, 0, info.Size()); err == nil {
			p.file, p.region, p.image = info, region, region.Data
		}
	}
	id, isELF := host.BuildIDIn(p.image)
	switch {
	case isELF && len(id) <= perfdata.MaxBuildID:
		p.id = id
	case !isELF && (m.Inode == 0 || p.image != nil || strings.HasPrefix(m.Path, "/memfd:")):
		p.generated, p.image = true, nil
	}
	if isELF && len(p.id) == 0 {
		p.opened = file
	} else {
		_ = file.Close()
	}
	p.module = unwind.NewModule(p)
	ps.current[key] = p
	ps.all = append(ps.all, p)
	return p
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

// isIntact reports whether the mapped bytes are still those that ran. Writing to a file changes them, and deleting it does not.
func (p *program) isIntact() bool {
	if p.opened == nil {
		now, _ := host.BuildIDIn(p.image)
		return string(now) == string(p.id)
	}
	now, err := p.opened.Stat()
	return err == nil && unchanged(p.file, now)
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
		if len(p.id) > 0 { // which has taken the place of the inode
			key = recorded{programKey{path: p.key.path}, string(p.id)}
		}
		// The records cannot tell a file without a build id from what overwrote it, so the first decides.
		if first := byRecord[key]; p.region != nil && (first == nil || len(p.id) > 0 && !first.isIntact()) {
			byRecord[key] = p
		}
	}
	return func(m *recording.Mapping) []byte {
		p := byRecord[recorded{programKey{m.Path, m.Device, m.Inode}, string(m.BuildID)}]
		if p == nil || !p.isIntact() {
			return nil
		}
		return p.image
	}
}

// copyVanished puts the sampled programs that are not at their paths into perf's cache, and returns the bytes that added.
func (ps *programs) copyVanished(warn func(string)) (added int64) {
	for _, p := range ps.all {
		if !p.used || len(p.id) < 2 || host.HasBuildID(p.key.path, p.id) {
			continue
		}
		size, err := p.copyToCache()
		if err != nil {
			warn(fmt.Sprintf("%s is not kept (%v): copy it yourself, and pass its folder with --symbols", p.key.path, err))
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
		return perfcache.Keep(p.id, perfcache.VDSO, p.image)
	}
	return perfcache.Keep(p.id, perfcache.Binary, p.image)
}

func (ps *programs) close() {
	ps.resolver.Close()
	for _, p := range ps.all {
		p.region.Close()
		_ = p.opened.Close()
	}
}
